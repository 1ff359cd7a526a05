"""weir-bench does the work that it claims to time, and reports no wrong result."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

BENCH = Path(os.environ["WEIR_BENCH"])
COMPARE = Path(__file__).resolve().parents[2] / "benchmarks" / "compare"

# Results and checksum for seed 1 and two million events, as Flink or DuckDB gives them.
PEERS = {
    "tumble": (11_000, 4618414659955400924),
    "slide": (70_000, 14272754805951500271),
    "wide": (873_021, 6188230053232175717),
    "skew": (283_379, 14081222608867817546),
    "session": (127_278, 14024096792992065351),
    "keyed": (2_000_000, 15512047524540162105),
    "csv": (11_000, 4618414659955400924),
}


def run(arguments, *more, bench=BENCH):
    return subprocess.run([bench, *arguments.split(), *more], capture_output=True, text=True)


def rows(arguments, *more, bench=BENCH):
    done = run(f"--json {arguments}", *more, bench=bench)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def column(name, arguments, *more):
    return [row[name] for row in rows(f"{arguments} --repeat 1", *more)]


class Workloads(unittest.TestCase):
    """A run fails unless it agrees with its reference."""

    def test_checksums_are_those_of_the_peers(self):
        found = rows("headline --events 2M --repeat 1 --no-verify")
        self.assertEqual({r["workload"]: (r["results"], r["checksum"]) for r in found}, PEERS)

    def test_every_workload_agrees_with_its_reference(self):
        names = [line.split()[0] for line in run("--list").stdout.splitlines() if line[0] == " "]
        self.assertLessEqual(set(PEERS), set(names))
        for settings in (
            "--events 30k --keys 200 --seed 7 --window 40ms --slide 10ms --disorder 25ms",
            "--events 2k --keys 50 --skew 50 --sources 3 --workers 3 --disorder 0",
            "--events 1 --keys 1 --sources 1 --workers 1",
        ):
            with self.subTest(settings):
                self.assertEqual(column("workload", f"--all {settings}"), names)

    def test_late_workloads_fire_again(self):
        on_time, late = column("results", "tumble late --events 100k --keys 10 --window 100ms")
        self.assertGreater(late, 10 * on_time)

    def test_the_command_runs_what_it_has_the_features_for(self):
        names = column("workload", "--input csv --events 4k --keys 50 --window 5ms --slide 1ms")
        self.assertLessEqual({"session", "five-aggregates", "late-slide", "top"}, set(names))
        self.assertNotIn("keyed", names)

    def test_every_format_gives_the_same_results_through_the_library_and_the_command(self):
        checksums = column(
            "checksum",
            "five-aggregates --events 1k --input memory,jsonl "
            "--output default,csv,tsv,jsonl,table,gzip,sqlite",
        )
        self.assertEqual(checksums, checksums[:1] * 14)

    def test_the_baselines_agree_with_the_reference(self):
        engines = column(
            "engine",
            "headline --engine loop,read --events 60k --keys 5k --sources 3 --window 20ms "
            "--slide 5ms --disorder 12ms",
        )
        self.assertEqual(engines, ["loop", "read"] * len(PEERS))

    def test_laps_batches_and_checkpoints_change_no_result(self):
        found = rows(
            "tumble session keyed interval-join --events 30001 --laps 4 --batch 100 --repeat 1 "
            "--combining off --checkpoint-every 1ms"
        )
        self.assertEqual([row["events"] for row in found], [4 * 30001] * 4)
        self.assertTrue(all(row["checkpoints"] > 0 for row in found))

    def test_latency_has_a_percentile_only_with_enough_samples(self):
        found = rows("--latency=20ms")
        self.assertEqual([row["events_per_second"] for row in found], [None, 10**6, 10**7])
        for row in found:
            self.assertEqual((row["samples"], row["p99_us"]), (200, None))
            self.assertTrue(0 < row["p50_us"] <= row["max_us"])


class WithScratch(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)

    def script(self, name, text):
        path = self.scratch / name
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path


class WrongResults(WithScratch):
    def run_with_altered_output(self, workload, awk):
        """Runs a copy of weir-bench, beside which is a weir whose rows go through `awk`."""
        self.script("weir", f"\"{BENCH.with_name('weir')}\" \"$@\" | awk -F, -v OFS=, '{awk}'")
        bench = shutil.copy(BENCH, self.scratch)
        return run(f"{workload} --input csv --events 1k --json", bench=bench)

    def test_rows_that_are_left_alone_pass(self):
        self.assertEqual(self.run_with_altered_output("tumble mean", "1").returncode, 0)

    def test_one_wrong_row_is_caught_and_no_time_is_shown(self):
        for workload, awk in (
            ("tumble", "NR == 9 { $5 += 1 } 1"),
            ("tumble", "NR != 9"),
            ("tumble", "NR == 9; 1"),
            ("mean", "NR == 9 { $5 += 0.5 } 1"),
        ):
            with self.subTest(awk):
                done = self.run_with_altered_output(workload, awk)
                self.assertEqual((done.returncode, done.stdout), (1, ""))
                self.assertIn(f"{workload} on weir is wrong", done.stderr)

    def test_compare_shows_a_peer_only_if_it_agrees(self):
        (ours,) = rows("tumble --events 1k")
        for error in (0, 1):
            answer = {**ours, "seconds": 2, "checksum": ours["checksum"] ^ error}
            peers = self.script("measure", f"echo '{json.dumps(answer)}'")
            done = run("tumble --events 1k --json --peers", peers, bench=COMPARE)
            engines = [json.loads(line)["engine"] for line in done.stdout.splitlines()]
            agreeing = [] if error else ["duckdb", "flink"]
            self.assertEqual(engines, ["weir", *agreeing, "loop", "read"])
            self.assertEqual(done.returncode, error)


class Reports(WithScratch):
    def test_a_row_has_the_median_within_the_range_and_its_ratio_to_tumble(self):
        tumble, slide = rows("tumble slide --events 40k --repeat 2 --rounds 2")
        self.assertEqual((slide["events"], slide["runs"]), (40000, 4))
        self.assertTrue(0 < slide["least_seconds"] <= slide["seconds"] <= slide["most_seconds"])
        ratio = tumble["events_per_second"] / slide["events_per_second"]
        self.assertAlmostEqual(slide["times_tumble"], ratio, delta=0.01 * ratio + 0.001)

    def test_a_sweep_runs_every_combination(self):
        done = run("tumble --events 1k --keys 1,7 --workers 1,2 --csv")
        found = csv.DictReader(done.stdout.splitlines())
        self.assertEqual(
            [(row["keys"], row["workers"]) for row in found],
            [("1", "1"), ("1", "2"), ("7", "1"), ("7", "2")],
        )

    def test_the_table_has_a_column_for_what_is_swept(self):
        heading, first, second, *_ = run("slide --events 1k --keys 1,1k").stdout.splitlines()
        self.assertRegex(heading, r"^workload +keys .* M events/s .* peak MiB")
        self.assertEqual([first.split()[:2], second.split()[:2]], [["slide", "1"], ["slide", "1k"]])

    def test_the_chart_names_each_row(self):
        chart = self.scratch / "chart.svg"
        rows("tumble slide --events 1k --window 2s,1.5m --svg", chart)
        texts = [text.text for text in ElementTree.parse(chart).iterfind("{*}text")]
        self.assertEqual([texts.count(word) for word in ("slide", "window 1.5m")], [1, 2])

    def test_a_mistake_is_named_before_anything_runs(self):
        for arguments, words in (
            ("tumbel", '"tumbel"'),
            ("--events 1e6", '"1e6"'),
            ("--combining on", '"on"'),
            ("--seed -1", '"-1"'),
            ("--keys 1,<b>", '"<b>"'),
            ("--window 5", '"5"'),
            ("string-key --laps 2", "--laps"),
            ("keyed --input csv", "no such feature"),
            ("tumble --events 10M --laps 1000", "--no-verify"),
            ("tumble --engine flink", "compare"),
            ("tumble --latency", "--latency"),
        ):
            with self.subTest(arguments):
                done = run(arguments)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(words, done.stderr)
