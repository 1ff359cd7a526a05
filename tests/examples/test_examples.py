"""The programs in docs/examples print what they should."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "docs" / "examples"
PROGRAMS = Path(os.environ["WEIR_EXAMPLES"])

# Those whose output varies, or that use files, have tests of their own, here or in tests/cli.
VARYING = {"demo", "first_job", "price_bars", "socket_windows"}


def output_of(name, *arguments, cwd=None):
    return subprocess.run(
        [PROGRAMS / name, *arguments], cwd=cwd, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


class Examples(unittest.TestCase):
    def test_each_prints_its_expected_lines(self):
        names = {path.stem for path in SOURCES.glob("*.c")} - VARYING
        self.assertTrue(names)
        for name in sorted(names):
            with self.subTest(name):
                expected = (SOURCES / f"{name}.expected").read_text()
                # Parallel tasks print in no fixed order.
                self.assertCountEqual(output_of(name).splitlines(), expected.splitlines())

    def test_the_first_job_writes_its_bars_and_its_late_trade(self):
        with tempfile.TemporaryDirectory() as folder:
            for path in SOURCES.glob("trades-*.csv"):
                shutil.copy(path, folder)
            output = output_of("first_job", cwd=folder)
            late = Path(folder, "late.csv").read_text()
        expected = (SOURCES / "first_job.expected").read_text()
        self.assertCountEqual(output.splitlines(), expected.splitlines())
        self.assertEqual(late, "time,symbol,price\n2024-03-15T10:00:02Z,ACME,30.99\n")

    def test_the_demo_accounts_for_every_event(self):
        output = output_of("demo", "50000")
        counts = [int(count) for count in re.findall(r"(\d+) views,", output)]
        late = re.findall(r"^late: ", output, re.MULTILINE)
        self.assertEqual((len(counts), len(late)), (6 * 3, 8))
        self.assertEqual(sum(counts) + len(late), 200000)
        self.assertRegex(output, r"\n200000 events, 8 late, .* million a second\n$")

    def test_price_bars_lose_no_trade_to_an_interrupt(self):
        with subprocess.Popen([PROGRAMS / "price_bars"], stdout=subprocess.PIPE, text=True) as run:
            first = run.stdout.readline()
            run.send_signal(signal.SIGINT)
            *lines, closing = [first, *run.stdout]
        self.assertEqual(run.returncode, 0)

        volume = 0
        firings = {}
        for line in lines:
            symbol, *words, firing = line.split()
            bar = dict(zip(words[::2], map(float, words[1::2])))
            for price in ("open", "close", "vwap"):
                self.assertTrue(bar["low"] <= bar[price] <= bar["high"], line)
            volume += int(bar["volume"])
            firings.setdefault(symbol, []).append(firing)
        self.assertEqual(closing, f"{volume} shares were traded\n")
        self.assertEqual(
            {symbol: (seen[0], seen[-1]) for symbol, seen in firings.items()},
            {"ACME": ("on-time", "cut-short"), "GLOBX": ("on-time", "cut-short")},
        )
