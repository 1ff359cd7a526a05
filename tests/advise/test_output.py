"""The report, the page and the command, and users' text in each."""

import os
import re
import subprocess
from html.parser import HTMLParser
from random import Random

from advising import EPOCH, AdviseCase, jittered, table, times
from support import PATIENCE, ROOT, WEIR


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


class Output(AdviseCase):
    def setUp(self):
        super().setUp()
        self.write("a.csv", times(jittered(Random(1), 1000)))

    def test_the_report_and_the_page_agree_with_the_json(self):
        arguments = "a.csv --time ts --tumbling 50ms --lateness 10ms"
        advice = self.advise(arguments)
        report = self.call(arguments + " --html a.html").stdout
        rows = re.findall(r"^([ >]) +\S+s +(\d+) +\S+% +(\d+) +\+", report, re.MULTILINE)
        best = advice["recommended_bound_ms"]
        self.assertEqual(rows, [(">" if row["bound_ms"] == best else " ", str(row["late"]),
                                 str(row["refirings"])) for row in advice["bounds"]])
        self.assertEqual(report.splitlines()[-1].strip(), advice["command"])
        page = Page(self.read("a.html"))
        self.assertIn(advice["command"], page.text)
        for row in advice["bounds"][1:]:
            self.assertIn(f"{row['late']} at {row['bound_ms']}ms", page.text)
            self.assertIn(f"{row['refirings']} at {row['bound_ms']}ms", page.text)
        self.assertFalse(page.attributes & {"src", "href"})

    def test_awkward_names_work_when_pasted_and_stay_text(self):
        names = ["it's $(touch x) `touch y` \"*\" \\.csv", "-x.csv", "<img src=x>&amp;.csv", "~",
                 "\x1b[2J\x9b%s\n.csv", "tab\t\n", "é ü.csv", os.fsdecode(b"\xff.csv")]
        column = "the <time> 'é' $HOME"
        rows = [[EPOCH + time + 50, EPOCH + time, "</p><script>\x1b[0m"]
                for time in jittered(Random(2), 50)]
        for name in names:
            self.write(name, table(f"{column},got,k", rows).replace(",", "\t"))
        arguments = ["--time", column, "--delimiter", "\t", "--arrival", "got", "--key", "k",
                     "--tumbling", "10ms", "--max-late", "30%", "--html", "a.html", "--", *names]
        advice = self.advise(arguments)
        self.assertEqual([split["input"] for split in advice["splits"]][:-1], names[:-1])
        self.assert_holds(advice)
        self.assertEqual(self.names(), sorted([*names, "a.csv", "a.html"]))
        self.assertNotRegex(self.call(arguments).stdout, "[\x1b\x9b]")
        page = Page(self.read("a.html"))
        self.assertFalse({"img", "script", "time"} & set(page.tags))
        for text in names[2], "key </p><script>\\x1b[0m", advice["command"]:
            self.assertIn(text, page.text)

    def test_of_many_inputs_people_see_the_worst_and_programs_all(self):
        for i in range(50):
            self.write(f"part{i:02}.csv", times([100, 100 - i]))
        report = self.call("part*.csv --time ts").stdout
        self.assertEqual(re.findall(r"part(\d+)", report), [str(i) for i in range(30, 50)])
        self.assertEqual(len(self.advise("part*.csv --time ts")["splits"]), 50)

    def test_no_output_replaces_an_input_or_another_output(self):
        before = self.read("a.csv")
        (self.folder / "a.html").symlink_to("a.csv")
        self.assertIn("also an input", self.call("a.csv --time ts --html a.html", 2).stderr)
        with open(self.folder / "a.csv") as redirected:
            self.call("- --time ts --html a.html", 2, stdin=redirected)
        self.call("a.csv --time ts --sqlite a.html", 2)
        self.assertEqual(self.read("a.csv"), before)
        clash = self.call("a.csv --time ts --sqlite o --html ./o", 1)
        self.assertIn("another output", clash.stderr)
        self.assertTrue((self.folder / "o").read_bytes().startswith(b"SQLite"))

    def test_an_option_taken_for_a_flag_does_not_write_over_the_first_file(self):
        before = self.read("a.csv")
        self.write("b.csv", before)
        self.assertIn("write over a.csv", self.call("--html a.csv b.csv --time ts", 2).stderr)
        for option in "--trace", "--metrics", "--dot":
            job = "b.csv --time ts --tumbling 1s"
            self.assert_refused(f"{option} a.csv {job}", "write over a.csv", code=2)
            for _ in range(2):
                self.run_weir(f"{option} own{option}.jsonl.gz {job}")
        self.assertEqual(self.read("a.csv"), before)

    def test_standard_output_is_neither_an_input_nor_the_page(self):
        self.write("log", "earlier\n")
        for name, options in ("a.csv", []), ("log", ["--html", "/dev/stdout"]):
            before = self.read(name)
            with open(self.folder / name, "a") as output:
                done = subprocess.run([WEIR, "advise", "a.csv", "--time", "ts", *options],
                                      cwd=self.folder, stdout=output, stderr=subprocess.PIPE,
                                      timeout=PATIENCE)
            self.assertEqual((done.returncode, self.read(name)), (2, before))

    def test_a_page_that_cannot_be_written_fails_but_loses_no_advice(self):
        for path, reason in ("no/a.html", "No such file"), ("/dev/full", "No space"):
            done = self.call(f"a.csv --time ts --html {path}", 1)
            self.assertIn("Recommended bound", done.stdout)
            self.assertIn(f"{path}: {reason}", done.stderr)

    def test_wrong_options_are_named_before_anything_is_read(self):
        for arguments, message in [
            ("", "needs event time"),
            ("--time ts --bound 1s", "--bound is for weir run, not weir advise"),
            ("--time ts --max-lat 1%", 'did you mean "--max-late"'),
            ("--time ts --max-late 0.1", "not a percentage"),
            ("--time ts --max-late 101%", "not a percentage"),
            ("--time ts --max-late -1%", "not a percentage"),
            ("--time ts --session 5", "not a duration"),
            ("--time ts --tumbling 1s --lateness soon", "not a duration"),
            ("--time ts --sliding 2s/1s --offset 1s --lateness 1s", "offset must be smaller"),
            ("--time ts --lateness 1s", "needs a window"),
            ("--time ts --json --html -", "both go to standard output"),
        ]:
            self.assertIn(message, self.call("absent.csv " + arguments, 2).stderr)
        self.assertIn('"gto"', self.call("a.csv --time ts --arrival gto", 1).stderr)
        self.assert_refused("a.csv --max-late 1%", "is for weir advise", code=2)

    def test_every_option_is_documented(self):
        options = re.findall(r"^  (--[a-z-]+)", self.call("--help").stdout, re.MULTILINE)
        self.assertIn("--max-late", options)
        for page in "docs/advise.md", "tools/weir/weir.1":
            text = (ROOT / page).read_text().replace("\\-", "-")
            self.assertEqual([name for name in options if not re.search(name + r"\b", text)], [])
