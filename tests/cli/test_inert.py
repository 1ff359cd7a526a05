"""Users' text stays text: a terminal is never given a control character of theirs to obey.

Pages, drawings and metrics are checked in tests/trace, and SQL in test_outputs.py."""

import os
import re
import subprocess

from support import PATIENCE, WEIR, Case, Screen

# A title, an erasure, a C1 control sequence and a bell.
CODES = "\x1b]0;owned\x07\x1b[2J\x9b31m"
OWN_CODES = re.compile(r"\r\x1b\[K|\r|\n")
JOB = ["--time", f"t{CODES}", "--time-unit", "s", "--tumbling", "5s", "--key", f"k{CODES}"]


class Terminal(Case):
    def setUp(self):
        super().setUp()
        self.name = f"in{CODES}.csv"
        self.rows = f"t{CODES},k{CODES}\n" + "".join(
            f"{time},a{CODES}\n" for time in (1, *range(20, 30), 2, 99999, *range(30, 40)))
        self.write(self.name, self.rows)

    def assert_inert(self, *arguments, code=0, typed=""):
        screen = Screen(self)
        job = self.spawn([WEIR, *arguments], stdin=subprocess.PIPE, stdout=screen.terminal,
                         stderr=screen.terminal,
                         env={**os.environ, "TERM": "xterm", "NO_COLOR": "1"})
        with job.stdin:
            job.stdin.write(typed.encode())
        shown = screen.rest()
        self.assertEqual(job.wait(PATIENCE), code, shown)
        self.assertIn("owned", shown)
        self.assertNotRegex(OWN_CODES.sub("", shown), r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

    def test_results_and_rows_set_aside(self):
        for form in "table", "csv", "tsv", "jsonl":
            with self.subTest(form):
                self.assert_inert("run", self.name, *JOB, "--bound", "0s", "--max-jump", "1h",
                                  "--output-format", form)
        self.assert_inert("run", self.name)
        self.assert_inert("run", "-", *JOB, "--bound", "0s", typed=f"{self.rows}{CODES},b\n")

    def test_what_watches_a_job(self):
        for option in "--dot", "--metrics", "--trace":
            with self.subTest(option):
                self.assert_inert("run", self.name, *JOB, "-o", "/dev/null", option, "-")

    def test_errors(self):
        self.write("bad.csv", f"{self.rows}{CODES},b\n")
        for code, *arguments in (
            (1, "run", "bad.csv", *JOB),
            (1, "run", CODES),
            (1, "run", self.name, "--select", "other"),
            (1, "run", self.name, "-o", f"{CODES}/out.csv"),
            (1, "run", self.name, "--checkpoint-dir", f"{CODES}/state"),
            (2, "run", self.name, f"--{CODES}"),
            (2, "run", self.name, "--encoding", CODES),
            (2, "run", self.name, *JOB, "--agg", CODES),
            (2, "study", f"--{CODES}"),
            (1, "study", CODES),
            (2, CODES),
        ):
            with self.subTest(arguments):
                self.assert_inert(*arguments, code=code)

    def test_advice(self):
        self.write("other.csv", self.rows)
        for view in [], ["--json"]:
            self.assert_inert("advise", self.name, "other.csv", *JOB, *view)

    def test_a_lesson(self):
        scenario = f"window tumbling 5s\nsource A\nevent A {CODES} 1s # {CODES}\n"
        for view in [], ["--json"]:
            self.assert_inert("study", "-", *view, typed=scenario)
        self.assert_inert("study", "-", code=1, typed=f"{scenario}event {CODES} a 1s\n")
