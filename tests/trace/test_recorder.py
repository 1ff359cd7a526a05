"""What a trace says, checked against the input that it was made from."""

import json
import os
import random
import re
import signal
import socket
import subprocess
import xml.etree.ElementTree as ElementTree

from support import PATIENCE, WEIR, Case, Screen, until

JOB = "--time t --time-unit s --key k --drop-late -o /dev/null"


def of_type(lines, name):
    return [line for line in lines if line["type"] == name]


def untidy_file(seed, rows, as_json):
    """Text with blank lines, bad rows and rows of two lines, and each good row's line and time."""
    dice = random.Random(seed)
    lines = [] if as_json else ["t,k,note"]
    records = []
    for row in range(rows):
        time = 1000 + row // 4 - (dice.randrange(40) if dice.random() < 0.03 else 0)
        if row > 50 and dice.random() < 0.01:
            lines.append(dice.choice(["", "{bad"]))
        records.append((len(lines) + 1, time))
        if as_json:
            lines.append(json.dumps({"t": time, "k": "a"}))
        else:
            lines += f'{time},a,"{dice.choice(["x"] * 30 + ["x|y"])}"'.split("|")
    return "\n".join(lines) + "\n", records


def late_and_raiser(records, bound, deadline_of):
    """For each late row's line, that of the first row to raise the watermark to its deadline."""
    raisers, pairs = [], {}
    for line, time in records:
        if raisers and raisers[-1][1] >= deadline_of(time):
            pairs[line] = next(at for at, watermark in raisers if watermark >= deadline_of(time))
        if not raisers or time - bound > raisers[-1][1]:
            raisers.append((line, time - bound))
    return pairs


class Recorder(Case):
    def lines(self, name="trace.jsonl"):
        return [json.loads(line) for line in self.read(name).splitlines()]

    def trace(self, arguments, **options):
        self.run_weir(f"{arguments} {JOB} --trace trace.jsonl", **options)
        return self.lines()

    def study(self, scenario):
        self.write("lesson", scenario)
        subprocess.run([WEIR, "study", "lesson", "--html", "trace.jsonl"], cwd=self.folder,
                       stdout=subprocess.DEVNULL, check=True, timeout=PATIENCE)
        return self.lines()

    def test_each_late_row_has_its_line_and_that_of_the_row_that_made_it_late(self):
        files = {"a.csv": untidy_file(1, 9000, False), "b.jsonl": untidy_file(2, 9000, True),
                 "c.csv": untidy_file(3, 4000, False)}
        for name, (text, _) in files.items():
            self.write(name, text)
        windows = {"--tumbling 10s": lambda time: time // 10 * 10 + 10,
                   "--tumbling 10s --offset 3s --lateness 4s": lambda t: (t - 3) // 10 * 10 + 17,
                   "--sliding 7s/3s": lambda time: time // 3 * 3 + 7}
        for window, deadline_of in windows.items():
            with self.subTest(window):
                lines = self.trace(f"{' '.join(files)} {window} --bound 2s --parallelism 2 "
                                   "--rejected-output /dev/null")
                expected = {(name, line, name, raiser) for name, (_, records) in files.items()
                            for line, raiser in late_and_raiser(records, 2, deadline_of).items()}
                self.assertGreater(len(expected), 200)
                self.assertEqual(expected, {
                    (late["origin"], late["line"], late["cause"]["origin"], late["cause"]["line"])
                    for late in of_type(lines, "late")})

    def test_lines_stay_right_after_a_far_future_row_is_set_aside(self):
        times = [*range(100, 112), 99999, *range(112, 125), 101]
        self.write("in.csv", "t,k\n" + "".join(f"{time},a\n" for time in times))
        (late,) = of_type(self.trace("in.csv --tumbling 20s --bound 0s --max-jump 1h"), "late")
        self.assertEqual((late["line"], late["text"]), (len(times) + 1, "101,a"))
        self.assertEqual(late["cause"]["line"], times.index(120) + 2)

    def test_a_late_session_record_is_traced_to_the_first_row_past_its_gap(self):
        self.write("in.csv", "t,k\n100,a\n104,a\n106,a\n109,a\n101,b\n")
        (late,) = of_type(self.trace("in.csv --session 5s --bound 0s"), "late")
        self.assertEqual((late["line"], late["cause"]["line"]), (6, 4))

    def test_live_the_last_source_to_pass_the_window_is_to_blame(self):
        lines = self.study("window tumbling 10s\nsource A bound 0s\nsource B bound 0s\n"
                           "event A k 5s\nevent A k 30s\nevent B k 6s\nevent B k 11s\n"
                           "event B k 12s\nevent A k 7s\n")
        (late,) = of_type(lines, "late")
        self.assertEqual((late["origin"], late["line"]), ("A", 9))
        self.assertEqual((late["cause"]["origin"], late["cause"]["line"]), ("B", 7))
        held = {split["name"]: split["held"]["count"] for split in of_type(lines, "split")}
        self.assertGreater(held["B"], held["A"])

    def test_a_source_that_went_idle_is_the_cause_even_after_it_catches_up(self):
        lines = self.study("window tumbling 10s\nsource A bound 0s\nsource B bound 0s\n"
                           "event A k 15s\nevent B k 1s\nidle B\nevent B k 16s\nevent A k 2s\n")
        cause = of_type(lines, "late")[0]["cause"]
        self.assertEqual((cause["origin"], cause["by"], cause["at"]["count"]), ("B", "idle", 3))

    def test_the_wait_for_a_bound_is_over_when_its_source_ends(self):
        lines = self.study("window tumbling 5s\nsource A bound 9s\nsource B\n"
                           "event A a 1s\nevent A a 6s\nend A\nevent B b 2s\nevent B b 5s\n")
        first = of_type(lines, "firing")[0]
        self.assertEqual([first[moment]["count"] for moment in ("reached", "bounded", "at")],
                         [2, 3, 5])

    def test_a_long_run_is_sampled_evenly_and_stays_small_whatever_its_text(self):
        key = "<" * 300
        rows = 40000
        self.write(key[:200], "t,k\n" + "".join(f"{i + 99},{key}\n1,{key}\n" for i in range(rows)))
        lines = self.trace(f"'{key[:200]}' --tumbling 1s --bound 0s")
        self.assertLess((self.folder / "trace.jsonl").stat().st_size, 10**7)
        self.assertEqual([lines[0][name]["of"] for name in ("points", "late", "firings")],
                         [2 * rows, rows, rows])
        for name, plural in ("point", "points"), ("late", "late"), ("firing", "firings"):
            self.assertEqual(len(of_type(lines, name)), lines[0][plural]["kept"])
            self.assertLess(lines[0][plural]["kept"], rows / 8)
        kept = [late["row"] for late in of_type(lines, "late")]
        self.assertEqual(len({b - a for a, b in zip(kept, kept[1:])}), 1)
        self.assertGreater(kept[-1], 1.99 * rows)

    def test_a_failed_job_leaves_a_trace_unless_it_read_nothing(self):
        self.write("in.csv", "t,k\n1,a\nsoon,a\n")
        self.assertIn("in.csv:3", self.trace("in.csv --tumbling 1s", code=1)[0]["error"])
        earlier = self.read("trace.jsonl")
        self.write("in.csv", "x,y\n1,a\n")
        self.trace("in.csv --tumbling 1s", code=1)
        self.assertEqual(self.read("trace.jsonl"), earlier)
        self.assertEqual(self.names(), ["in.csv", "trace.jsonl"])

    def test_a_path_that_is_read_or_cannot_be_written_is_refused(self):
        self.write("in.csv", "t,k\n1,a\n")
        for option in "--trace", "--metrics", "--dot":
            self.assert_refused(f"in.csv --tumbling 1s {JOB} {option} in.csv", "input", code=2)
            self.assert_refused(f"in.csv --tumbling 1s {JOB} {option} no/file", "no/file")
        self.assertEqual(self.read("in.csv"), "t,k\n1,a\n")


class Exports(Case):
    NAME = 'a"b\\N&amp;<i>.csv'

    def setUp(self):
        super().setUp()
        self.write(self.NAME, "t,k\n1,a\n20,a\n2,a\n")
        self.run_weir(f"'{self.NAME}' --tumbling 5s --bound 0s {JOB} --dot plan --metrics stats")

    def test_graphviz_draws_a_name_as_it_is(self):
        drawing = subprocess.check_output(["dot", "-Tsvg", self.folder / "plan"])
        texts = [node.text for node in ElementTree.fromstring(drawing).findall(".//{*}text")]
        self.assertLessEqual({self.NAME, "by key", "late"}, set(texts))

    def test_metrics_follow_the_text_format(self):
        value = r'"(?:[^"\\\n]|\\["\\n])*"'
        series = re.compile(rf"(\w+){{(\w+={value}(?:,\w+={value})*)}} (-?[\d.]+|[+-]Inf)")
        declared, figures = None, {}
        for line in self.read("stats").splitlines():
            if line.startswith("# TYPE"):
                declared = line.split()[2]
            elif not line.startswith("# HELP"):
                name, labels, figure = series.fullmatch(line).groups()
                self.assertEqual(name, declared)
                self.assertNotIn((name, labels), figures)
                figures[name, labels] = figure
        source = f'operator="0",kind="source",name={json.dumps(self.NAME)}'
        self.assertEqual(figures["weir_records_in_total", source], "3")
        self.assertEqual(figures["weir_records_late_total",
                                 'operator="1",kind="window",name="--tumbling 5s"'], "1")


class Progress(Case):
    def test_the_progress_line_and_the_metrics_name_the_slow_connection(self):
        screen = Screen(self)
        arguments = f"--listen 0 --tumbling 5s --bound 0s {JOB} --metrics stats --trace t.jsonl"
        job = self.spawn([WEIR, "run", *arguments.split()], stdin=subprocess.DEVNULL,
                         stderr=screen.terminal, env={**os.environ, "TERM": "xterm"})
        port = int(screen.watch(r"listening on port (\d+)\s")[1])
        slow, fast = (socket.create_connection(("127.0.0.1", port)) for _ in range(2))
        with slow, fast:
            name = "%s:%d" % slow.getsockname()
            slow.sendall(b"t,k\n3,a\n")
            screen.watch("1 rows")
            fast.sendall(b"t,k\n50,a\n")
            screen.watch(f"held by {name}  watermark 3 s")
            until(lambda: f'split="{name}"}} 3.0' in self.read("stats"))
            job.send_signal(signal.SIGINT)
            screen.rest()
            self.assertEqual(job.wait(PATIENCE), 0)
        self.assertIn(f'"name":"{name}"', self.read("t.jsonl"))
