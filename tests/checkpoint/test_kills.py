"""Kills real processes at random moments, and compares what they write with an unbroken run.

WEIR_SEED picks other inputs, moments and parallelisms, and WEIR_KILLS the kills for each job.
"""

import gzip
import json
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from outputs import rows_of

WEIR = os.path.abspath(os.environ["WEIR"])
VICTIM = os.path.abspath(os.environ["WEIR_VICTIM"])
SEED = int(os.environ.get("WEIR_SEED", "1"))
KILLS_PER_JOB = int(os.environ.get("WEIR_KILLS", "24"))
ROWS_PER_FILE = 30_000
PATIENCE = 120  # Seconds. Only a hang takes this long.


def draw_events(rng):
    """Out of order, with some rows that are late, bad, far in the future or of two lines."""
    for i in range(ROWS_PER_FILE):
        delay = rng.randrange(600 if rng.random() < 0.03 else 40)
        yield {
            "time": 1_700_000_000_000 + i - delay + (10**9 if i % 3001 == 100 else 0),
            "key": rng.choice(["k", "a-key-that-is-too-long-to-be-kept-in-place-"])
            + str(rng.randrange(40)),
            "value": "x" if rng.random() < 0.002 else rng.randrange(1000),
            "note": "one\nand, two" if rng.random() < 0.2 else "",
        }


def as_csv(events):
    rows = ('{time},{key},{value},"{note}"\n'.format(**event) for event in events)
    return "time,key,value,note\n" + "".join(rows)


class Kills(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.inputs = Path(folder.name)
        rng = random.Random(SEED)
        for name in ("left-1.csv", "left-2.csv", "right-1.csv"):
            events = [event for event in draw_events(rng) if event["time"] < 1_700_100_000_000]
            (cls.inputs / name).write_text(as_csv(events))
        (cls.inputs / "wild.csv").write_text(as_csv(draw_events(rng)))
        (cls.inputs / "packed.csv.gz").write_bytes(gzip.compress(as_csv(events).encode(), 1))
        (cls.inputs / "wide.txt").write_text(as_csv(events), encoding="utf-16")
        (cls.inputs / "lines.jsonl").write_text("".join(json.dumps(e) + "\n" for e in events))

    def setUp(self):
        self.rng = random.Random(f"{SEED} {self.id()}")
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name) / "job"

    def clear(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        for path in self.inputs.iterdir():
            (self.folder / path.name).symlink_to(path)

    def outputs(self):
        return {path.name: rows_of(path) for path in self.folder.iterdir()
                if path.is_file() and not path.is_symlink()}

    def attempt(self, command, seconds):
        """Stops the process after this long, now and then with Ctrl-C. Gives its status and log."""
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True) as job:
            try:
                log = job.communicate(timeout=seconds)[1]
            except subprocess.TimeoutExpired:
                job.send_signal(signal.SIGINT if self.rng.random() < 0.15 else signal.SIGKILL)
                log = job.communicate(timeout=PATIENCE)[1]
        self.assertIn(job.returncode, (0, 130, -signal.SIGINT, -signal.SIGKILL), log)
        self.assertNotRegex(log, "corrupt|cut short")
        return job.returncode, re.findall(r"weir: (\d+ rows read.*) in ", log)

    def check(self, command_for):
        """`command_for` is given the parallelism, and whether to take checkpoints."""
        self.clear()
        started = time.monotonic()
        ending = self.attempt(command_for(2, False), PATIENCE)
        unbroken_seconds = time.monotonic() - started
        expected = self.outputs()
        self.assertEqual(ending[0], 0)

        kills = 0
        while kills < KILLS_PER_JOB:
            self.clear()
            # The runs grow longer until one ends, so no machine is too slow or too fast.
            longest = unbroken_seconds / 3
            while (ended := self.attempt(command_for(self.rng.randint(1, 5), True),
                                         self.rng.uniform(0, longest)))[0] != 0:
                kills += ended[0] == -signal.SIGKILL and any(self.folder.glob("state/*-0*"))
                longest *= 1.1
            found = self.outputs()
            self.assertEqual((ended, sorted(found)), (ending, sorted(expected)))
            for name in expected:
                self.assertTrue(found[name] == expected[name], f"{name} differs (seed {SEED})")

    def check_command(self, arguments):
        def command_for(tasks, with_checkpoints):
            extra = "--checkpoint-dir state --checkpoint-every 1ms" if with_checkpoints else ""
            workers = self.rng.randint(1, 3)
            return [WEIR, "run", *f"{arguments} {extra}".split(), "--time", "time",
                    "--workers", str(workers), "--parallelism", str(tasks)]
        self.check(command_for)

    def check_program(self, job):
        self.check(lambda tasks, with_checkpoints:
                   [VICTIM, job, str(tasks)] + ["state"] * with_checkpoints)

    def test_tumbling_windows_with_lateness(self):
        self.check_command("*-?.csv --key key --tumbling 100ms --bound 30ms --lateness 150ms "
                           "--agg count,sum:value,first:value,last:key --output out.csv "
                           "--late-output late.csv --rejected-output bad.csv")

    def test_sliding_windows_over_gzip(self):
        self.check_command("packed.csv.gz left-1.csv --key key --sliding 1s/250ms --bound 20ms "
                           "--agg max:value,p90:value,distinct:value --output out.jsonl.gz "
                           "--late-output late.csv.gz --rejected-output bad.tsv")

    def test_sessions_into_sqlite(self):
        self.check_command("left-?.csv --key key --session 100ms --bound 30ms --lateness 50ms "
                           "--agg count,min:value --output out.sqlite --late-output late.sqlite "
                           "--rejected-output bad.sqlite")

    def test_three_tables_of_one_database(self):
        self.check_command("left-1.csv --key key --tumbling 100ms --bound 30ms --agg sum:value "
                           "--output all.sqlite --late-output all.sqlite "
                           "--rejected-output all.sqlite")

    def test_count_windows_over_json(self):
        self.check_command("lines.jsonl --key key --count-window 7/3 --agg sum:value,last:value "
                           "--output out.tsv --rejected-output bad.jsonl")

    def test_top_keys_with_a_guard_against_jumps(self):
        self.check_command("wild.csv right-1.csv --key key --tumbling 500ms --bound 40ms --top 3 "
                           "--agg sum:value --max-jump 1h --output out.csv --drop-late "
                           "--future-output future.jsonl --rejected-output bad.csv")

    def test_windows_that_all_fire_at_the_end(self):
        self.check_command("*-?.csv --key key,note --tumbling 1s --output out.csv")

    def test_forwarding_another_encoding(self):
        self.check_command("wide.txt --encoding utf-16 --output out.jsonl")

    def test_interval_join(self):
        self.check_program("interval-join")

    def test_window_join(self):
        self.check_program("window-join")

    def test_timers(self):
        self.check_program("timers")
