"""Processes are killed, brokers go away, and messages expire."""

import json

from support import until
from topics import FAR, START, WINDOWS, Topics, event, events, needs_faults

SAVING = "--checkpoint-every 10ms --checkpoint-dir"
ROUNDS = [events(3000, first) for first in range(0, 12_000, 3000)]
ALL = sum(ROUNDS, [])


class Kills(Topics):
    maxDiff = 2000

    def written(self):
        return sorted(self.read("out.csv").splitlines()[1:]) if "out.csv" in self.names() else []

    def feed_and_kill(self, topic, *commands):
        """Kills the jobs as each round of events arrives, and returns them running once more."""
        def start(parallelism):
            return [self.start(f"{command} {SAVING} state{i} --parallelism {parallelism}")
                    for i, command in enumerate(commands)]

        for number, rows in enumerate(ROUNDS):
            jobs = start(parallelism=1 + number % 3)
            # A job that is killed before its first checkpoint does not know its output again.
            for i in range(len(jobs)):
                self.await_checkpoints(1, f"state{i}")
            self.feed(topic, rows)
            self.await_checkpoints(number, "state0")
            for job in jobs:
                self.assertIsNone(job.poll())
                job.kill()
                job.wait()
        self.flush(topic, 3)
        return start(parallelism=2)

    def test_a_killed_job_counts_each_message_once(self):
        topic, expected = self.topic(3), self.expected(ALL)
        (job,) = self.feed_and_kill(topic, f"{self.url(topic)} {WINDOWS} --bound 3s -o out.csv")
        until(lambda: len(self.written()) >= len(expected))
        self.assertIn(f"{len(ALL) + 3} rows read", self.drain(job))
        self.assertEqual(self.written(), expected)

    def test_a_killed_job_writes_each_result_at_least_once(self):
        source, sink, expected = self.topic(3), self.topic(2), self.expected(ALL)
        (job,) = self.feed_and_kill(
            source, f"{self.url(source)} {WINDOWS} --bound 3s -o {self.url(sink)} "
                    "--output-format csv")
        until(lambda: len({each.value for each in self.messages(sink)}) >= len(expected))
        self.drain(job)
        self.assertEqual(sorted({each.value for each in self.messages(sink)}), expected)

    def test_killed_jobs_lose_nothing_across_a_topic(self):
        source, middle = self.topic(3), self.topic(2)
        # A repeat would add to a count, but not to these.
        windows = "--time time --key page --tumbling 10s --agg distinct:user,max:size"
        expected = self.results(f"{self.save(ALL)} {windows}")
        jobs = self.feed_and_kill(
            source,
            f"{self.url(source)} --time time --bound 3s --key page --output-watermarks "
            f"-o {self.url(middle)}",
            f"{self.url(middle)} {windows} --bound writers --drop-late -o out.csv")
        until(lambda: len(self.written()) >= len(expected))
        for job in jobs:
            self.drain(job)
        self.assertEqual(self.written(), expected)

    @needs_faults
    def test_a_killed_replay_stops_where_it_first_meant_to(self):
        topic = self.topic(4)
        self.feed(topic, ALL)
        self.order("slow", 100)
        self.write("sips", "max.partition.fetch.bytes=1")
        arguments = f"{self.url(topic)} --until-end {WINDOWS} -o out.csv {SAVING} state"
        job = self.start(f"{arguments} --kafka-config sips")
        until(lambda: self.checkpoint() >= 2 or job.poll() is not None)
        job.kill()
        job.wait()
        self.order("slow", 0)
        self.feed(topic, events(100))
        for _ in range(2):
            self.run_weir(arguments)
            self.assertEqual(self.written(), self.expected(ALL))


@needs_faults
class Brokers(Topics):
    def switch(self, state):
        for broker in (1, 2):
            self.order(state, broker)

    def test_a_source_waits_out_an_outage_at_its_start_and_later(self):
        topic = self.topic(3)
        self.feed(topic, ROUNDS[0])
        self.switch("down")
        job = self.start(f"{self.url(topic)} {WINDOWS} --bound 3s")
        job.err.until("waiting for Kafka")
        self.switch("up")
        job.err.until("watermark")
        self.switch("down")
        job.err.until("waiting for Kafka")
        self.switch("up")
        self.feed(topic, ROUNDS[1])
        self.flush(topic, 3)
        expected = self.expected(ROUNDS[0] + ROUNDS[1])
        self.assertEqual(self.take(job, len(expected)), expected)
        self.assertIn("6003 rows read", self.drain(job))

    def test_a_sink_waits_out_an_outage(self):
        topic, rows = self.topic(1), events(500)
        job = self.start(f"- -o {self.url(topic)}")
        job.stdin.write(json.dumps(rows[0]).encode() + b"\n")
        until(lambda: self.rows(topic))
        self.switch("down")
        job.stdin.write("".join(json.dumps(row) + "\n" for row in rows[1:]).encode())
        job.stdin.close()
        job.err.until("Connection refused")
        self.assertIsNone(job.poll())
        self.switch("up")
        self.finish(job)
        self.assertEqual(self.rows(topic), rows)

    def test_brokers_that_never_answer_are_an_error(self):
        self.switch("down")
        self.write("hasty", "socket.connection.setup.timeout.ms=3000")
        said = self.run_weir(f"{self.url('any')} --kafka-config hasty", code=1).stderr
        self.assertRegex(said.splitlines()[-1], "/any: .*Connection refused")

    def test_an_offset_that_has_expired_is_an_error(self):
        topic = self.topic(1)
        self.write("lax", "auto.offset.reset=latest")
        arguments = f"{self.url(topic)} --select user --checkpoint-dir state --kafka-config lax"
        self.feed(topic, [event(START)])
        job = self.start(arguments)
        job.out.until("ann")
        self.drain(job)
        self.feed(topic, [event(FAR, filler="x" * 100_000)] * 80)  # A partition keeps 5 MiB.
        self.assertIn("partition 0 no longer has offset 1", self.run_weir(arguments, code=1).stderr)
