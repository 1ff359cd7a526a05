"""Maps, held channels, the clock and the guard, as --json shows them."""

import unittest

from common import JOB, pick, play, run, watermarks

TWO_SOURCES = JOB + "source B bound 0s\n"


class HeldChannels(unittest.TestCase):
    def test_nothing_arrives_before_the_release_and_then_all_does_in_order(self):
        objects = play(JOB + "hold A\nevent A a 1s\nevent A a 6s\nevent A a 2s\nrelease A\n")
        self.assertEqual(pick(objects, "result", "line", "start", "count")[0], (7, 0, 1))
        self.assertEqual(pick(objects, "late", "line", "time"), [(7, 2000)])
        self.assertEqual(min(item["line"] for item in objects), 7)

    def test_only_the_named_channel_is_held(self):
        objects = play(JOB + "parallelism 3\nhold A -> window1\nwatermark A 9s\nrelease A\n")
        marks = [mark for mark in pick(objects, "watermark", "line", "task", "time") if mark[2]]
        self.assertCountEqual(marks, [(5, 0, 9000), (5, 2, 9000), (6, 1, 9000)])

    def test_the_slowest_path_through_the_maps_sets_the_watermark(self):
        for channel in ("A -> map1", "map0 -> window", "A", "map1"):
            with self.subTest(channel):
                steps = f"watermark A 1s\nhold {channel}\nwatermark A 9s\nrelease {channel}\n"
                self.assertEqual(watermarks(JOB + "maps 2\n" + steps), {4: 1000, 7: 9000, 8: None})

    def test_the_end_of_the_file_releases_what_is_held(self):
        objects = play(JOB + "maps 2\nhold A\nhold map0\nhold map1\nevent A a 1s\nend A\n")
        self.assertEqual(pick(objects, "result", "line", "count"), [(9, 1)])

    def test_a_channel_takes_as_much_as_the_manual_says_and_no_more(self):
        script = JOB + "hold A\n" + "".join(f"event A {'k' * 9000} {n}s\n" for n in range(500))
        for view in ([], ["--json"]):
            self.assertEqual(run("-", *view, scenario=script).returncode, 0)
            done = run("-", *view, scenario=script + "watermark A 1h\n")
            self.assertEqual(done.returncode, 1)
            self.assertIn(b":504: a held channel takes at most 1000", done.stderr)


class Tasks(unittest.TestCase):
    def test_the_option_overrides_the_scenario(self):
        for arguments, tasks in (([], 3), (["--parallelism", "2"], 2)):
            objects = play(JOB + "parallelism 3\n", *arguments)
            self.assertCountEqual(pick(objects, "watermark", "task"), zip(range(tasks)))


class Clock(unittest.TestCase):
    def test_a_source_idles_exactly_at_its_timeout_and_each_event_starts_that_afresh(self):
        scenario = JOB + (
            "source B timeout 10s bound 0s\n"
            "event A a 9s\n"
            "wait 9s\n"
            "event B b 1s\n"
            "wait 9999ms\n"
            "wait 1ms\n"
        )
        self.assertEqual(watermarks(scenario), {6: 1000, 8: 9000, 9: None})

    def test_a_source_that_never_speaks_times_out_too(self):
        scenario = JOB + "source B timeout 10s\nevent A a 9s\nwait 10s\n"
        self.assertEqual(watermarks(scenario), {5: 9000, 6: None})

    def test_the_clock_alone_moves_no_watermark(self):
        self.assertEqual(watermarks(TWO_SOURCES + "event A a 9s\nwait 100d\nend A\n"), {7: None})


class Guard(unittest.TestCase):
    def test_a_far_future_event_is_reported_and_costs_nothing(self):
        times = ["1s", "9d", *["2s"] * 7]
        events = "".join(f"event A a {time}\n" for time in times)
        objects = play("window tumbling 5s\nsource A max-jump 1h\n" + events)
        self.assertEqual(pick(objects, "future", "line", "time"), [(11, 9 * 86_400_000)])
        self.assertEqual(pick(objects, "result", "count"), [(8,)])
