"""`weir study`: its differences from Flink, its output, and what it says about bad scenarios."""

import itertools
import re
import tempfile
import unittest
from pathlib import Path

from common import JOB, LESSONS, lesson, pick, play, run, watermarks


class DifferencesFromFlink(unittest.TestCase):
    def test_an_idle_source_outlives_the_end_of_the_others(self):
        scenario = JOB + (
            "source B bound 0s\n"
            "event A a 1s\n"
            "event B b 2s\n"
            "idle B\n"
            "end A\n"
            "event B b 3s\n"
        )
        self.assertEqual(watermarks(scenario), {5: 1000, 7: 2000, 8: 3000, 9: None})
        for tasks in ("1", "3"):
            objects = play(scenario, "--parallelism", tasks)
            self.assertEqual(pick(objects, "late", "key"), [])
            self.assertCountEqual(
                pick(objects, "result", "line", "key", "count"), [(9, "a", 1), (9, "b", 2)]
            )

    def test_the_watermark_does_not_depend_on_the_order_of_idling(self):
        # B wakes behind the watermark, which is the state in which Flink's depends on the order.
        setup = JOB + (
            "source B bound 0s\n"
            "source C bound 0s\n"
            "watermark A 10s\n"
            "watermark C 30s\n"
            "idle B\n"
            "watermark B 1s\n"
        )
        for order in itertools.permutations("ABC"):
            with self.subTest(order=order):
                marks = watermarks(setup + "".join(f"idle {name}\n" for name in order))
                self.assertEqual(max(time for line, time in marks.items() if line <= 11), 30000)

    def test_a_waking_source_has_the_watermark_worked_out_again(self):
        # Only B is awake, and behind, when A wakes without raising its own watermark of 20 s.
        scenario = JOB + (
            "source B bound 0s\n"
            "source C bound 0s\n"
            "watermark A 20s\n"
            "watermark C 10s\n"
            "idle A\n"
            "idle B\n"
            "watermark B 1s\n"
            "idle C\n"
            "watermark A 15s\n"
        )
        marks = watermarks(scenario)
        self.assertEqual((marks[8], marks[11]), (10000, 20000))


class Output(unittest.TestCase):
    def test_keys_survive_json(self):
        keys = ['say"hi"', "back\\slash", "\x01\x1b[31m\x7f", "\x9b", "Zoë-東京", "k" * 100_000]
        objects = play(JOB + "".join(f"event A {key} 1s\n" for key in keys))
        self.assertCountEqual(pick(objects, "result", "key"), [(key,) for key in keys])

    def test_control_characters_do_not_reach_a_terminal(self):
        forms = ("event A {} 1s", "idle {}", "# {}", "idle A # {}", "source {0}\nhold {0}")
        for form in forms:
            done = run("-", scenario=JOB + form.format("\x1b[2J\x9b"))
            shown = (done.stdout + done.stderr).decode()
            self.assertIn("\\x1b[2J", shown)
            self.assertNotRegex(shown, "[\x1b\x9b]")

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "wb") as full:
            done = run("-", scenario=JOB, stdout=full)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"No space left", done.stderr)


class Page(unittest.TestCase):
    def test_the_page_has_the_steps_and_leaves_the_output_as_it_was(self):
        scenario = (LESSONS / "in-flight.scenario").read_text() + "event A </script><b> 30s\n"
        for view in ([], ["--json"]):
            with self.subTest(view), tempfile.TemporaryDirectory() as folder:
                page = Path(folder, "lesson.html")
                self.assertEqual(lesson(scenario, "--html", page, *view), lesson(scenario, *view))
                text = page.read_text()
                self.assertIn("event B bob 17s", text)
                self.assertNotIn("</script><b>", text)

    def test_a_page_that_cannot_be_written_is_an_error(self):
        with tempfile.TemporaryDirectory() as folder:
            done = run("-", "--html", "absent/lesson.html", scenario=JOB, cwd=folder)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"absent/lesson.html", done.stderr)

    def test_the_page_never_replaces_the_scenario(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "mine").write_text(JOB)
            done = run("mine", "--html", "./mine", cwd=folder)
            self.assertEqual(Path(folder, "mine").read_text(), JOB)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"is the scenario", done.stderr)

    def test_the_page_replaces_no_other_scenario_and_stays_out_of_the_lesson(self):
        with tempfile.TemporaryDirectory() as folder:
            for name in "first", "second":
                Path(folder, name).write_text(JOB)
            self.assertIn(b"write over first", run("--html", "first", "second", cwd=folder).stderr)
            self.assertEqual(Path(folder, "first").read_text(), JOB)
            done = run("first", "--json", "--html", "-", cwd=folder)
        self.assertEqual((done.returncode, done.stdout), (1, b""))


class FilesAsPeopleSaveThem(unittest.TestCase):
    def test_each_form_gives_the_same_output(self):
        clean = "# a comment\n" + JOB + "\nevent A Bob 1s 7\nevent A Bob 6s\n"
        forms = {
            "byte order mark": "\ufeff" + clean,
            "CRLF": clean.replace("\n", "\r\n"),
            "CR": clean.replace("\n", "\r"),
            "tabs": clean.replace(" ", "\t"),
            "stray spaces": clean.replace(" ", "  ").replace("\n", " \n ").rstrip(" "),
            "no-break spaces": clean.replace(" ", "\xa0"),
            "no last newline": clean.rstrip(),
            "capitals": clean.replace("event", "Event").replace("tumbling", "TUMBLING"),
            "Latin-1 in a comment": clean.replace("comment", "café").encode("latin-1"),
        }
        expected = play(clean)
        self.assertEqual(pick(expected, "result", "line", "sum"), [(6, 7), (7, 1)])
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual(play(text), expected)


class BadScenarios(unittest.TestCase):
    def refusal(self, scenario):
        with tempfile.TemporaryDirectory() as folder:
            data = scenario.encode() if isinstance(scenario, str) else scenario
            Path(folder, "bad.scenario").write_bytes(data)
            done = run("bad.scenario", "--json", cwd=folder)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertEqual(done.stderr.count(b"\n"), 1)
        return done.stderr.decode()

    def test_a_bad_line_is_named_with_its_cause(self):
        cases = [
            (JOB + "event A a 1s\nevnt A a 2s", 4, '"evnt"; did you mean "event"?'),
            (JOB + "maps 17", 3, "from 1 to 16"),
            (JOB + "idle A\nmaps 2", 4, "before the first step, which is on line 3"),
            (JOB + "parallelism 2\nparallelism 3", 4, "already set, on line 3"),
            (JOB + "parallelism 2\nhold A -> window2", 4, "the last goes to window1"),
            (JOB + "maps 2\nhold A -> window", 4, "the last goes to map1"),
            (JOB + "maps 2\nhold map2", 4, "neither a source nor a map"),
            (JOB + "maps 2\nsource map0\nhold map0", 5, "both a source and a map"),
            (JOB + "release A ->", 3, "the receiver is missing"),
            (JOB + "wait -1s", 3, "negative"),
            (JOB + "source B timeout 0s", 3, "more than zero"),
            (JOB + "source B bound 1s bound 2s", 3, '"bound" does not belong here'),
            (JOB + "source " + "B" * 256, 3, "at most 255 bytes"),
            (JOB + "#" * (2**20 + 1), 3, "at most 1048576 bytes"),
            (JOB + "event B a 1s", 3, 'no source "B"'),
            (JOB + "end A\nidle A", 4, "ended on line 3"),
            (JOB + "event A a", 3, "the time is missing"),
            (JOB + "event A a 10", 3, '"10" is not a number with a unit'),
            (JOB + "event A a 999999999d", 3, "292 years"),
            (JOB + "event A a 1500us", 3, "whole number of milliseconds"),
            (JOB + "event A a 1s 2.5", 3, '"2.5" is not a 64-bit integer'),
            (JOB + f"event A a 1s {2**63}", 3, "not a 64-bit integer"),
            (JOB + "event A a 1s 2 3", 3, '"3" does not belong here'),
            (JOB + "source A", 3, 'already a source "A"'),
            (JOB + "source B bound -1s", 3, "negative"),
            (JOB + "lateness 1s\nlateness 2s", 4, "already set, on line 3"),
            (JOB + "window session 1s", 3, "already a window, on line 1"),
            (JOB + "".join(f"source S{i}\n" for i in range(256)), 258, "at most 256 sources"),
            ((JOB + "event A café 1s").encode("latin-1"), 3, "not UTF-8"),
            ("window hopping 5s", 1, 'not "hopping"'),
            ("window tumbling 0s", 1, "more than zero"),
            ("window sliding 10s", 1, "the slide is missing"),
            ("window session 3s offset 1s", 1, '"offset" does not belong here'),
            ("source A\nwindow tumbling 5s offset 5s", 2, "offset"),
        ]
        for scenario, line, cause in cases:
            with self.subTest(cause):
                self.assertRegex(
                    self.refusal(scenario), rf"^weir: bad.scenario:{line}: .*{re.escape(cause)}"
                )

    def test_a_bad_file_is_named_with_its_cause(self):
        cases = [
            ("", "no window"),
            ("source A", "no window"),
            ("window tumbling 5s", "no source"),
            (JOB.encode("utf-16"), "UTF-16"),
        ]
        for scenario, cause in cases:
            with self.subTest(cause):
                self.assertRegex(self.refusal(scenario), f"^weir: bad.scenario: .*{cause}")

    def test_a_file_that_cannot_be_read_is_named(self):
        for path, cause in (("absent.scenario", "No such file"), (".", "Is a directory")):
            done = run(path)
            self.assertEqual(done.returncode, 1)
            self.assertIn(f"{path}: {cause}", done.stderr.decode())

    def test_an_overflowing_sum_fails_the_run(self):
        done = run("-", scenario=JOB + f"event A a 1s {2**63 - 1}\nevent A a 2s 1\n")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr.decode(), r"^weir: standard input:\d+: .*overflow")

    def test_a_crowd_of_open_windows_is_not_listed(self):
        events = "".join(f"event A k{number} 1s\n" for number in range(501))
        text = run("-", "--parallelism", "1", scenario=JOB + events).stdout.decode()
        self.assertEqual(text.count("waits for"), 500)
        self.assertEqual(text.count("too many to list"), 1)

    def test_misuse_has_its_own_exit_status(self):
        for arguments in ([], ["a", "b"], ["-", "--jsno"], ["-", "--parallelism", "0"]):
            with self.subTest(arguments):
                done = run(*arguments)
                self.assertEqual(done.returncode, 2)
                self.assertIn(b"--help", done.stderr)
