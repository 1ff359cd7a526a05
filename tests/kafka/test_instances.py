"""Several processes share a topic, and watermarks cross one."""

import os
import subprocess

from topics import FAR, JAVA, START, WINDOWS, Topics, event, events, window

REKEY = "--time time --bound 3s --key user --output-watermarks"


class Instances(Topics):
    def start_three(self, arguments):
        return [self.start(f"{arguments} --instance {number}/3") for number in (1, 2, 3)]

    def results_of(self, jobs):
        shares = [job.out.rest()[1:] for job in jobs]
        for job in jobs:
            self.assertIn(" 0 late", self.finish(job))
        self.assertTrue(all(shares))
        return sorted(sum(shares, []))

    def test_three_give_the_windows_of_one_under_either_partitioner(self):
        rows = events(6000)
        for partitioner in (JAVA, ()):
            topic = self.topic(7)
            self.feed(topic, rows, *partitioner)
            jobs = self.start_three(f"{self.url(topic)} --until-end {WINDOWS} --bound 3s")
            self.assertEqual(self.results_of(jobs), self.expected(rows))

    def test_three_give_the_windows_of_one_after_rekeying(self):
        by_page, by_user, rows = self.topic(5), self.topic(4), events(6000)
        self.feed(by_page, rows, key="page")
        readers = self.start_three(f"{self.url(by_user)} {WINDOWS} --bound writers")
        # One after another, so that each writer is as far behind the last as it can be.
        for number in (1, 2, 3):
            self.run_weir(f"{self.url(by_page)} --until-end {REKEY} -o {self.url(by_user)} "
                          f"--instance {number}/3")
        expected = self.expected(rows)
        self.assertEqual(self.results_of(readers), expected)

        stamped = WINDOWS.replace("--time time", "--time kafka:timestamp")
        replays = self.start_three(f"{self.url(by_user)} --until-end {stamped} --bound writers")
        self.assertEqual(self.results_of(replays), expected)

    def test_a_key_that_is_not_the_message_key_stops_the_job(self):
        topic = self.topic(2)
        self.feed(topic, events(200), key="page")
        self.assert_refused(f"{self.url(topic)} --until-end {WINDOWS} --instance 1/2",
                            "the record's key is \"user", "the message's is \"/")

    def test_a_key_in_the_wrong_partition_stops_the_job(self):
        topic = self.topic(2)
        self.feed(topic, events(200), partition=0)
        self.assert_refused(f"{self.url(topic)} --until-end {WINDOWS} --instance 1/2",
                            "partition 0, offset ", "could be split")

    def test_instances_that_would_each_trust_a_different_partitioner_stop(self):
        topic = self.topic(2)
        self.feed(topic, [event(START, "foobar")], *JAVA)
        self.feed(topic, [event(START, "foobar")])
        self.assertCountEqual([each.partition for each in self.messages(topic)], "01")
        for number in (1, 2):
            self.assert_refused(f"{self.url(topic)} --until-end {WINDOWS} --instance {number}/2",
                                "other keys by the other")

    def test_a_c_job_says_what_it_groups_by(self):
        source, sink = self.topic(2), self.topic(1)
        self.send(source, [f"{sensor}\taA" for sensor in range(20)], *JAVA)

        def complaint(*arguments):
            return subprocess.run(
                [os.environ["WEIR_KAFKA_JOB"], self.url(source), self.url(sink), *arguments],
                capture_output=True, text=True).stderr

        self.assertIn("need the job's `key`", complaint("1", "2"))
        self.assertIn("the record's key is \"a\"", complaint("1", "2", "kind"))
        self.assertEqual(complaint("1", "2", "sensor") + complaint("2", "2", "sensor"), "")
        self.assertCountEqual([each.key for each in self.messages(sink)],
                              [f"a,{sensor}" for sensor in range(20)])


class Watermarks(Topics):
    def setUp(self):
        super().setUp()
        self.first, self.second = self.topic(2), self.topic(2)
        self.reading = f"{self.url(self.second)} {WINDOWS}"

    def writer(self, number, options=""):
        return self.start(f"{self.url(self.first)} {REKEY} -o {self.url(self.second)} "
                          f"--instance {number}/2 {options}")

    def test_the_reader_waits_for_the_slowest_writer_even_while_that_is_stopped(self):
        reader = self.start(f"{self.reading} --bound writers")
        self.feed(self.first, [event(START), event(START + 10), event(FAR)], partition=0)
        self.feed(self.first, [event(START), event(START + 13)], partition=1)
        fast, slow = self.writer(1), self.writer(2, "--checkpoint-dir state")
        self.assertEqual(self.take(reader, 1), [window(START, count=2)])
        self.drain(slow)

        self.feed(self.first, [event(START + 11), event(FAR)], partition=1)
        slow = self.writer(2, "--checkpoint-dir state")
        self.assertEqual(self.take(reader, 1), [window(START + 10, count=3)])
        for job in (fast, slow, reader):
            self.drain(job)

    def test_an_idle_writer_holds_nothing_back(self):
        reader = self.start(f"{self.reading} --bound writers")
        self.feed(self.first, [event(START), event(FAR)], partition=0)
        writers = [self.writer(1), self.writer(2, "--idle-timeout 10ms")]
        self.assertEqual(self.take(reader, 1), [window(START)])
        for job in (*writers, reader):
            self.drain(job)

    def test_a_writer_that_had_finished_stays_finished_when_it_is_run_again(self):
        rows = self.save([event(START)])
        for _ in range(2):
            self.run_weir(f"{rows} {REKEY} -o {self.url(self.second)} --checkpoint-dir state")
        self.assertEqual(self.results(f"{self.reading} --bound writers"), [window(START)])

    def test_a_writer_that_has_finished_writes_nothing_more(self):
        self.feed(self.first, events(10), partition=0)
        self.finish(self.writer(1, "--until-end --checkpoint-dir state"))
        written = self.messages(self.second)
        self.finish(self.writer(1, "--until-end --checkpoint-dir state"))
        self.assertCountEqual(self.messages(self.second), written)
        self.finish(self.writer(2, "--until-end"))
        self.assertIn("10 rows read", self.run_weir(f"{self.reading} --bound writers").stderr)

    def test_a_bound_is_refused_where_there_are_watermarks_and_they_where_there_are_none(self):
        self.feed(self.first, events(10))
        self.finish(self.writer(1, "--until-end"))
        self.assert_refused(f"{self.reading} --bound 1m", "--bound writers")
        self.assert_refused(f"{self.url(self.first)} {WINDOWS} --bound writers", "is no watermark")

    def test_watermarks_of_two_jobs_are_refused(self):
        self.finish(self.writer(1, "--until-end"))
        self.run_weir(f"{self.save(events(1))} {REKEY} -o {self.url(self.second)}")
        self.assert_refused(f"{self.reading} --bound writers", "of 2 instances and from one of 1")

    def test_a_watermark_that_cannot_be_read_is_an_error(self):
        for text in ("3/2 active 5", "1/1 dozing 5", "1/9999 idle 5", "1", "9" * 200):
            topic = self.topic(1)
            self.send(topic, ["k\t"], "-Z", "-H", f"weir-watermark={text}")
            self.assert_refused(f"{self.url(topic)} {WINDOWS} --bound writers", "not a watermark")
