"""Every window, aggregate and time option can be reached, and a wrong one is explained."""

import json
import re
import subprocess

from support import ROOT, WEIR, Case

EVENTS = "t,k,g,v,w,s\n1,a,x,4,1,on\n3,a,y,2,3,NA\n2,b,x,9,1,off\n8,a,x,6,0,off\n"
TIMED = "in.csv --time t --time-unit s --output-time s"


class Options(Case):
    def setUp(self):
        super().setUp()
        self.write("in.csv", EVENTS)

    def test_each_kind_of_window(self):
        for window, expected in {
            "--tumbling 5s": ["0,5,3", "5,10,1"],
            "--tumbling 5s --offset -2s": ["-2,3,2", "3,8,1", "8,13,1"],
            "--sliding 10s/5s": ["-5,5,3", "0,10,4", "5,15,1"],
            "--session 2s --key k": ["1,5,a,2", "2,4,b,1", "8,10,a,1"],
            "--tumbling 1m --key k --key g": ["0,60,a,x,2", "0,60,a,y,1", "0,60,b,x,1"],
            "--count-window 2 --agg sum:v": ["15", "6"],
            "--count-window 3/2 --agg sum:v": ["17", "6"],
            "--tumbling 5s --key k --agg count,sum:v --top 1:sum_v": ["0,5,b,1,9", "5,10,a,1,6"],
            "--tumbling 1s --bound 0s --lateness 5s --final": ["1,2,1", "3,4,1", "8,9,1"],
        }.items():
            with self.subTest(window):
                self.assertEqual(self.results(f"{TIMED} {window}"),
                                 [row + ",on-time" for row in expected])

    def test_each_aggregate(self):
        expected = {"count": 4, "count:s": 3, "sum:v": 21, "min:v": 2, "max:v": 9, "mean:v": 5.25,
                    "first:v": 4, "last:s": "off", "first:t": 1, "distinct:s": 2, "stddev:v": 2.986,
                    "median:v": 4, "p99.9:v": 9, "wmean:v:w": 3.8}
        row = json.loads(self.run_weir(
            f"{TIMED} --tumbling 1m --output-format jsonl --agg {','.join(expected)}").stdout)
        for aggregate, value in expected.items():
            found = row["_".join(aggregate.split(":")[:2])]
            self.assertAlmostEqual(found, value, delta=0.1, msg=aggregate)

    def test_results_can_be_grouped_by_a_column_that_has_the_name_of_a_result(self):
        self.run_weir(f"{TIMED} --tumbling 5s --key k --output first.csv")
        self.assertEqual(self.results("first.csv --time window_start --time-unit s --output-time s "
                                      "--tumbling 1m --key count"),
                         ["0,60,1,2,on-time", "0,60,2,1,on-time"])

    def test_the_summary_counts_rows_between_windows(self):
        self.assertIn("4 rows read: 1 aggregated, 0 late, 3 between windows",
                      self.run_weir(f"{TIMED} --sliding 2s/5s").stderr)

    def test_max_jump_sets_a_wrong_clock_aside(self):
        self.write("in.csv", "t\n1\n9999\n" + "2\n" * 10)
        done = self.run_weir(f"{TIMED} --tumbling 5s --bound 0s --max-jump 1m --arrival-order")
        self.assertEqual(done.stdout.splitlines()[1:], ["0,5,11,on-time"])
        self.assertIn("future: 9999\n", done.stderr)
        self.assertIn("1 far in the future", done.stderr)
        self.run_weir(f"{TIMED} --tumbling 5s --bound 0s --max-jump 1m --future-output future.csv")
        self.assertEqual(self.read("future.csv"), "t\n9999\n")

    def test_without_a_window_rows_are_forwarded(self):
        done = self.run_weir("in.csv --quiet")
        self.assertEqual((done.stdout, done.stderr), (EVENTS, ""))
        self.assertEqual(self.results("in.csv --select g --time t --time-unit s"), list("xxxy"))

    def test_a_sum_that_overflows_is_an_error(self):
        self.write("in.csv", "t,v\n" + "1,9223372036854775807\n" * 2)
        self.assert_refused(f"{TIMED} --tumbling 5s --agg sum:v", "sum_v", "overflow")

    def test_a_wrong_option_is_explained(self):
        for arguments, message in {
            "": "no input",
            f"{TIMED} --tumblng 5s": 'did you mean "--tumbling"?',
            f"{TIMED} --tumb 5s": 'did you mean "--tumbling"?',
            f"{TIMED} --xyzzy": "--help lists them",
            f"{TIMED} -key k": "options start with --",
            f"{TIMED} --tumbling": "--tumbling needs SIZE",
            f"{TIMED} --key --tumbling 5s": "--key needs COLUMN",
            f"{TIMED} --tumbling 5s --drop-late=yes": "takes no value",
            f"{TIMED} --tumbling 5s --tumbling 6s": "given twice",
            f"{TIMED} --tumbling 5": "not a duration with a unit",
            f"{TIMED} --tumbling 0s": "not longer than zero",
            f"{TIMED} --tumbling 5s --bound -1s": "--bound",
            f"{TIMED} --tumbling 5s --offset 5s": "offset",
            f"{TIMED} --sliding 5s": "a size and a slide",
            f"{TIMED} --tumbling 5s --session 5s": "cannot be used together",
            f"{TIMED} --tumbling 5s --agg summ:v": 'did you mean "sum"?',
            f"{TIMED} --tumbling 5s --agg sum": "needs a column",
            f"{TIMED} --tumbling 5s --agg p101:v": "p0 to p100",
            f"{TIMED} --tumbling 5s --key k --top 3:max_v": "none of the results",
            f"{TIMED} --tumbling 5s --idle-timeout 1s": "for a live source",
            f"{TIMED} --tumbling 5s --workers 0": "from 1 to",
            "in.csv --tumbling 5s": "--tumbling needs --time",
            "in.csv --agg count": "--agg needs a window",
            "in.csv --processing-time --tumbling 1s --lateness 1s": "--lateness needs event time",
            "in.csv --encoding klingon": "iconv -l",
            "in.csv --delimiter ab": "a single ASCII character",
            "in.csv --time t --time-format %s": "need a unit",
            "in.csv --time t --time-format '%F %H:%M %p'": "%I and %p together",
            "in.csv --time t --time-format '%F %-I:%M'": "%I and %p together",
            "in.csv --time t --time-format '%d/%m/%Y %H:%m'": "confuses %m",
            "in.csv --time t --time-format %Y-%M-%d": "confuses %m",
        }.items():
            with self.subTest(arguments):
                self.assert_refused(arguments, message, code=2)

    def test_a_mistyped_command_gets_a_suggestion(self):
        done = subprocess.run([WEIR, "rnu"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn('did you mean "run"?', done.stderr)

    def test_the_manual_and_the_man_page_describe_every_option(self):
        usage = self.run_weir("--help").stdout
        options = re.findall(r"^  (--[a-z-]+)", usage, re.MULTILINE)
        self.assertGreater(len(options), 40)
        for page in "docs/command.md", "tools/weir/weir.1":
            text = (ROOT / page).read_text().replace("\\-", "-")
            self.assertEqual([name for name in options if not re.search(name + r"\b", text)], [])
