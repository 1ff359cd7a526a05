"""weir-bench does the work that it claims to time."""

import json
import os
import subprocess
import unittest

# Results and checksum for seed 1 and a million events a source, as Flink or DuckDB gives them.
PEERS = {
    "tumble": (11_000, 4618414659955400924),
    "wide": (873_021, 6188230053232175717),
    "skew": (283_379, 14081222608867817546),
    "slide": (70_000, 14272754805951500271),
    "session": (127_278, 14024096792992065351),
    "keyed": (2_000_000, 15512047524540162105),
    "csv": (11_000, 4618414659955400924),
}


def run(*arguments):
    return subprocess.run([os.environ["WEIR_BENCH"], *arguments], capture_output=True, text=True)


def reports(*arguments):
    done = run(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return {report["workload"]: report for report in map(json.loads, done.stdout.splitlines())}


class Benchmarks(unittest.TestCase):
    def test_checksums_are_those_of_the_peers(self):
        found = reports("headline", "--events", "2M", "--repeat", "1")
        self.assertEqual({name: (r["results"], r["checksum"]) for name, r in found.items()}, PEERS)

    def test_every_workload_agrees_with_its_reference(self):
        names = [line.split()[0] for line in run("--list").stdout.splitlines() if line[0] == " "]
        self.assertLessEqual(set(PEERS), set(names))
        for settings in (
            ["--events", "120000", "--seed", "7"],
            ["--events", "5000", "--workers", "3", "--batch", "7", "--combining", "off"],
            ["--events", "1", "--workers", "1", "--combining", "always"],
        ):
            with self.subTest(settings):
                self.assertEqual(list(reports("--all", "--repeat", "1", *settings)), names)

    def test_a_report_counts_the_events_of_both_sources(self):
        report = reports("tumble", "--events", "40000", "--repeat", "3")["tumble"]
        self.assertEqual((report["engine"], report["events"]), ("weir", 40000))
        self.assertAlmostEqual(report["events_per_second"] * report["seconds"], 40000, delta=4000)

    def test_laps_and_checkpoints_change_no_result(self):
        names = ["tumble", "session", "keyed", "interval-join"]
        found = reports(*names, "--events", "30001", "--laps", "4", "--checkpoint-every", "1ms")
        self.assertEqual(list(found), names)
        for report in found.values():
            self.assertEqual(report["events"], 4 * 30001)
            self.assertGreater(report["checkpoints"], 0)
            self.assertIn("longest_pause_seconds", report)

    def test_a_workload_that_cannot_run_laps_says_so(self):
        for name in ("csv", "string-key"):
            done = run(name, "--events", "10", "--laps", "2")
            self.assertEqual(done.returncode, 2)
            self.assertIn("--laps", done.stderr)

    def test_without_json_it_prints_a_table(self):
        heading, row, *_ = run("slide", "--events", "1000").stdout.splitlines()
        self.assertIn("M events/s", heading)
        self.assertRegex(row, r"^slide +\d")

    def test_a_mistake_is_named(self):
        for arguments in (["tumbel"], ["--events", "1e6"], ["--combining", "on"], ["--seed", "-1"]):
            with self.subTest(arguments):
                done = run(*arguments)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(f'"{arguments[-1]}"', done.stderr)
