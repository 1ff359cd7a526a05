"""One process reads a topic."""

import ctypes
import os
import shutil
import struct
import subprocess

from relay import Relay
from support import until
from topics import FAR, REAL_BROKERS, START, WINDOWS, Topics, event, events, needs_faults, window

UNKNOWN_TOPIC = 3


class Replays(Topics):
    def test_a_topic_gives_the_windows_of_a_file(self):
        topic, rows = self.topic(5), events(5000)
        self.feed(topic, rows)
        for options in ("", "--bound 3s --parallelism 3"):
            self.assertEqual(self.results(f"{self.url(topic)} --until-end {WINDOWS} {options}"),
                             self.expected(rows))

    def test_each_partition_has_its_own_watermark_as_a_file_does(self):
        topic = self.topic(3)
        parts = [events(300), events(300, first=200)]
        for number, rows in enumerate(parts):
            self.feed(topic, rows, partition=number)
            self.save(rows, f"{number}.jsonl")
        options = f"{WINDOWS} --bound 1s --late-output"
        self.assertEqual(self.results(f"{self.url(topic)} --until-end {options} late-a.jsonl"),
                         self.results(f"0.jsonl 1.jsonl {options} late-b.jsonl"))
        late = self.read("late-a.jsonl").splitlines()
        self.assertTrue(late)
        self.assertCountEqual(late, self.read("late-b.jsonl").splitlines())

    def test_an_empty_topic_ends_at_once(self):
        self.assertEqual(self.results(f"{self.url(self.topic(2))} --until-end {WINDOWS}"), [])

    def test_values_may_be_csv(self):
        topic = self.topic(1)
        self.send(topic, [f'\t{START};"a;b";1', f"\t{START + 1};a;1"])
        arguments = f"{self.url(topic)} --until-end {WINDOWS} --delimiter ';'"
        self.assertEqual(self.results(f"{arguments} --columns time,user,size"),
                         [window(START, "a"), window(START, "a;b")])
        self.assert_refused(arguments, "no header", "--columns", code=2)

    def test_time_may_be_the_timestamp_of_the_message(self):
        topic = self.topic(1)
        self.send(topic, ['\t{"user": "ann"}'])
        (message,) = self.messages(topic)
        self.assertEqual(
            self.results(f"{self.url(topic)} --until-end --time kafka:timestamp --output-time ms "
                         "--select user,kafka:timestamp"), [f"ann,{message.timestamp}"])

    def test_a_bad_message_is_named_by_its_offset_and_a_tombstone_is_passed_over(self):
        topic = self.topic(2)
        good = f'k\t{{"time": {START}, "user": "ann", "size": 1}}'
        self.send(topic, [good, "k\t", "k\t{oops", good], "-Z", "-p", "1")
        arguments = f"{self.url(topic)} --until-end {WINDOWS}"
        self.assert_refused(arguments, f"{topic}[1]:2: not a JSON object")
        self.assertEqual(self.results(f"{arguments} --rejected-output bad.csv"),
                         [window(START, count=2)])
        self.assertRegex(self.read("bad.csv").splitlines()[1], r"\[1\],2,.*,{oops$")

    def test_ten_digits_that_may_be_a_date_are_not_taken_for_seconds(self):
        topic = self.topic(1)
        self.feed(topic, [event(2024031510)])
        self.assert_refused(f"{self.url(topic)} --until-end {WINDOWS}", "may be a date")

    def test_a_mistyped_member_is_an_error(self):
        topic = self.topic(2)
        self.feed(topic, events(5))
        self.assert_refused(f"{self.url(topic)} --until-end --select usre -o out.csv",
                            'did you mean "user"')
        self.assertEqual(self.names(), [])

    def test_a_c_job_decodes_values_itself(self):
        source, sink = self.topic(1), self.topic(1)
        self.send(source, ["7\taA", "7\t", "8\ttoo long", "12\tbB"], "-Z")
        seconds = int(self.messages(source)[0].timestamp) // 1000
        command = [os.environ["WEIR_KAFKA_JOB"], self.url(source), self.url(sink)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        self.assertEqual(done.stdout.splitlines()[1:], [f"{source}[0],2,not two bytes,too long"])
        first, second = self.messages(sink)
        self.assertEqual((first.key, first.value), ("a,7", f"{seconds},7,a,65,0"))
        self.assertEqual((second.key, second.value.split(",", 1)[1]), ("b,12", "12,b,66,3"))

    @needs_faults
    def test_a_topic_that_does_not_exist_is_an_error(self):
        self.order("spoil", UNKNOWN_TOPIC, "absent")
        self.assert_refused(f"{self.url('absent')} --until-end", "/absent: ", "Unknown topic")


class Live(Topics):
    def test_from_end_skips_only_what_was_there_at_the_first_start(self):
        topic = self.topic(2)
        self.feed(topic, [event(START, "old")], partition=0)
        arguments = f"{self.url(topic)} --from-end {WINDOWS} --bound 0s --checkpoint-dir state"
        job = self.start(f"{arguments} --checkpoint-every 1h")
        until(self.checkpoint)
        job.kill()
        job.wait()
        self.feed(topic, [event(START)], partition=0)
        self.flush(topic, 2)
        job = self.start(arguments)
        self.assertEqual(self.take(job, 1), [window(START)])
        self.assertIn("3 rows read", self.drain(job))

    def test_an_empty_partition_can_be_idle(self):
        topic = self.topic(2)
        self.feed(topic, [event(START), event(FAR)], partition=0)
        job = self.start(f"{self.url(topic)} {WINDOWS} --bound 0s --idle-timeout 10ms")
        self.assertEqual(self.take(job, 1), [window(START)])
        self.drain(job)

    def check_partition_far_behind(self, guard, flushed):
        topic, ahead, behind = self.topic(2), events(10, first=50_000), events(20_000)
        self.feed(topic, ahead, partition=0)
        self.feed(topic, behind, partition=1)
        self.flush(topic, flushed)
        expected = self.expected(ahead + behind)
        if not REAL_BROKERS:
            self.order("slow", 100)
        job = self.start(f"{self.url(topic)} {WINDOWS} --bound 3s {guard}")
        self.assertEqual(self.take(job, len(expected)), expected)
        self.assertIn(" 0 late", self.drain(job))

    def test_a_partition_far_behind_is_not_idle(self):
        self.check_partition_far_behind("--idle-timeout 1ms", flushed=2)

    def test_a_partition_far_behind_does_not_follow_the_clock(self):
        self.check_partition_far_behind("--max-lag 1s", flushed=0)

    def growing_topic(self, partitions, visible):
        topic = self.topic(partitions)
        relay = Relay(self.brokers, visible)
        self.addCleanup(relay.close)
        self.write("often", "topic.metadata.refresh.interval.ms=100")
        return topic, relay, f"kafka://{relay.brokers}/{topic} --kafka-config often"

    @needs_faults
    def test_new_partitions_are_read_from_their_start_and_resumed(self):
        topic, relay, source = self.growing_topic(6, visible=2)

        def expect_from(job, read, fed=()):
            for partition in fed:
                self.feed(topic, [event(START, f"p{partition}")], partition=partition)
            self.assertEqual(self.take(job, len(read)), [f"p{each}" for each in read])

        arguments = f"{source} --select user --checkpoint-dir state --workers 2"
        job = self.start(arguments)
        self.feed(topic, [event(START, "first")], partition=0)
        job.out.until("first")
        expect_from(job, read=[0, 1], fed=range(6))
        relay.visible = 5
        expect_from(job, read=[2, 3, 4])
        self.drain(job)

        relay.visible = 6
        job = self.start(f"{arguments} --parallelism 3")
        job.out.until("user")
        expect_from(job, read=[3, 5], fed=[3])
        self.assertIn("8 rows read", self.drain(job))

    @needs_faults
    def test_a_new_partition_still_holds_the_watermark_after_a_restart(self):
        topic, relay, source = self.growing_topic(2, visible=1)
        arguments = f"{source} {WINDOWS} --bound 0s --checkpoint-dir state --parallelism 1"
        self.feed(topic, [event(START), event(START + 10)], partition=0)
        self.feed(topic, [event(START + 11), event(START)], partition=1)
        job = self.start(arguments)
        self.take(job, 1)
        relay.visible = 2
        job.err.until("late: ")
        self.drain(job)

        relay.visible = 1
        self.assertIn("gone from 2 to 1", self.run_weir(arguments, code=1).stderr)
        relay.visible = 2
        self.feed(topic, [event(FAR), event(START)], partition=0)
        job = self.start(arguments)
        job.err.until("late: ")
        self.feed(topic, [event(START + 12), event(FAR)], partition=1)
        self.assertEqual(self.take(job, 1), [window(START + 10, count=3)])
        self.drain(job)

    @needs_faults
    def test_a_resumed_replay_leaves_out_partitions_that_are_newer_than_it(self):
        topic, relay, source = self.growing_topic(2, visible=1)
        self.feed(topic, events(100), partition=0)
        self.feed(topic, events(10), partition=1)
        arguments = f"{source} --until-end {WINDOWS} --checkpoint-dir state -o out.csv"

        def leaves_an_earlier_checkpoint():
            """So short a job can end before its first checkpoint, and then takes only the last."""
            shutil.rmtree(self.folder / "state", ignore_errors=True)
            self.run_weir(arguments)
            return len(list(self.folder.glob("state/checkpoint-*"))) > 1

        until(leaves_an_earlier_checkpoint)
        relay.visible = 2
        self.assertIn("100 rows read", self.run_weir(arguments).stderr)
        max((self.folder / "state").iterdir()).write_bytes(b"torn")
        self.assertIn("100 rows read", self.run_weir(arguments).stderr)
        self.assertEqual(sorted(self.read("out.csv").splitlines()[1:]), self.expected(events(100)))

    def test_a_position_that_makes_no_sense_is_refused(self):
        topic = self.topic(1)
        self.feed(topic, events(77))
        command = f"{self.url(topic)} --until-end --checkpoint-dir state"
        self.run_weir(command)
        *earlier, latest = sorted(self.folder.glob("state/checkpoint-*"))
        for path in earlier:
            path.unlink()
        whole = latest.read_bytes()[:-8]
        position = struct.Struct("<qqqQ")  # Offset, watermark, activity and count of writers.
        self.assertEqual(whole.count(position.pack(77, -2**63, 0, 0)), 1)
        checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
        checksum.argtypes, checksum.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64
        for wrong in (-2, 0, 0, 0), (77, 0, 3, 0), (77, 0, 0, 1), (77, 0, 0, 2**60):
            changed = whole.replace(position.pack(77, -2**63, 0, 0), position.pack(*wrong))
            latest.write_bytes(changed + struct.pack("<Q", checksum(changed, len(changed))))
            self.assert_refused(command, topic, "damaged")

    @needs_faults
    def test_a_checkpoint_is_refused_on_another_cluster(self):
        self.order("create", 1, "twin")
        self.run_weir(f"{self.url('twin')} --until-end --checkpoint-dir state")
        self.replace_cluster()
        self.order("create", 1, "twin")
        self.assert_refused(f"{self.url('twin')} --until-end --checkpoint-dir state",
                            "different job", "in cluster")

    @needs_faults
    def test_an_instance_stops_when_the_partitions_change(self):
        topic, relay, source = self.growing_topic(3, visible=2)
        arguments = f"{source} {WINDOWS} --bound 0s --instance 1/2 --checkpoint-dir state"
        job = self.start(f"{arguments} --checkpoint-every 10ms")
        self.await_checkpoints(1)
        relay.visible = 3
        self.assertIn("gone from 2 to 3, which moves keys", self.finish(job, code=1))
        self.assert_refused(arguments, "gone from 2 to 3")
