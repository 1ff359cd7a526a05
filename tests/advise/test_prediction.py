"""What weir advise predicts is what weir run does. WEIR_SEEDS says how many cases to try."""

import os
from random import Random

from advising import EPOCH, AdviseCase, jittered, table, times


def random_window(random):
    size = random.choice([7, 50, 300, 2000])
    slide = random.choice([size // 3, size // 7, size + 20])
    window, limit = random.choice([
        (f"--tumbling {size}ms", size), (f"--sliding {size}ms/{slide}ms", slide),
        (f"--session {size}ms", 0)])
    if limit and random.random() < 0.5:
        window += f" --offset {random.randrange(1 - limit, limit)}ms"
    if random.random() < 0.6:
        window += f" --lateness {random.choice([0, 3, 40, 900])}ms"
    return window + random.choice(["", " --key k", " --key k,j --agg sum:v"])


def random_rows(random):
    now = random.randrange(-5000, 5000)
    scale = random.choice([5, 200, 3000])
    for _ in range(random.choice([0, 3, 300, 300, 5000])):
        now += random.choice([0, 1, 10, 10, 400])
        delay = int(random.expovariate(1 / scale)) if random.random() < 0.7 else 0
        lead = 100_000 if random.random() < 0.0005 else 0
        yield now - delay + lead, random.choice(["a", "b", "ab", ""]), random.choice(["", "b"]), 1


class Prediction(AdviseCase):
    def test_random_files_and_windows(self):
        for seed in range(int(os.environ.get("WEIR_SEEDS", 30))):
            random = Random(seed)
            files = [f"{i}.csv" for i in range(random.randint(1, 4))]
            for name in files:
                self.write(name, table("ts,k,j,v", random_rows(random)))
            arguments = (f"{' '.join(files)} --time ts --time-unit ms {random_window(random)} "
                         f"--max-late {random.choice([0, 0.1, 2, 20])}% "
                         f"--workers {random.randint(1, 3)} --parallelism {random.randint(1, 5)} "
                         + random.choice(["", "", "--max-jump 20s"]))
            with self.subTest(seed=seed, arguments=arguments):
                self.assert_holds(self.advise(arguments))

    def test_without_a_window_every_row_behind_the_watermark_is_late(self):
        self.write("a.csv", times([0, 100, 50, 100, 93, 200, 199]))
        advice = self.advise("a.csv --time ts --max-late 15%")
        self.assertEqual((advice["recommended_bound_ms"], advice["late_at_recommended"]), (7, 1))
        self.assert_holds(advice)

    def test_a_row_that_is_behind_but_in_time_for_its_window_needs_no_bound(self):
        self.write("a.csv", times([0, 900, 100, 1500, 1001]))
        advice = self.advise("a.csv --time ts --tumbling 1s --max-late 0")
        self.assertEqual((advice["behind"], advice["recommended_bound_ms"]), (2, 0))

    def test_times_finer_than_a_millisecond_get_a_finer_bound(self):
        offsets = jittered(Random(1), 500, 20, 300)
        for scale in 1000, 1_000_000:
            self.write("a.csv", table("ts", ([EPOCH * scale + each] for each in offsets)))
            advice = self.advise("a.csv --time ts")
            self.assertLess(advice["recommended_bound_ms"], 0.3)
            self.assert_holds(advice, 1 / scale)

    def test_rows_that_outgrow_memory_go_through_a_file_that_leaves_no_trace(self):
        for name in "a.csv", "b.csv":
            self.write(name, times(jittered(Random(name), 20000, jitter=3000)))
        for window in "--tumbling 100ms", "--sliding 1s/250ms --lateness 100ms", "--session 5ms":
            self.assert_holds(self.advise(f"'*.csv' --time ts {window}",
                                          env={**os.environ, "TMPDIR": str(self.folder)}))
        self.assertEqual(self.names(), ["a.csv", "b.csv"])
        message = self.call("a.csv --time ts --tumbling 1ms", 1,
                            env={**os.environ, "TMPDIR": "nowhere"}).stderr
        self.assertIn("temporary file in nowhere: No such file or directory (TMPDIR", message)

    def test_the_same_rows_are_rejected_as_by_run(self):
        rows = [[EPOCH + time, "x" if i % 7 == 0 else 1, "soon" if i % 5 == 0 else EPOCH + 9000]
                for i, time in enumerate(jittered(Random(2), 700))]
        self.write("a.csv", table("ts,v,got", rows))
        arguments = "a.csv --time ts --arrival got --tumbling 20ms --agg sum:v --max-late 10%"
        self.assertIn('a.csv:2: column "v"', self.call(arguments, 1).stderr)
        advice = self.advise(arguments + " --rejected-output bad.csv")
        self.assertEqual((advice["rows"], advice["rejected"]), (600, 100))
        self.assertEqual([(each["kind"], each["rows"]) for each in advice["findings"]],
                         [("no-arrival", 120)])
        self.assert_holds(advice)

    def test_the_allowance_is_not_lost_to_rounding(self):
        self.write("a.csv", times(range(1000)))
        for share, rows in ("0.7%", 7), ("2.9%", 29), (".09%", 0), ("100%", 1000):
            advice = self.advise(f"a.csv --time ts --max-late {share}")
            self.assertEqual(advice["late_allowed"], rows)

    def test_a_delay_that_no_duration_can_span_is_reported_as_such(self):
        self.write("a.csv", "ts\n2261-01-01\n1679-01-01\n")
        for window in "", "--tumbling 1d", "--session 1d":
            report = self.call(f"a.csv --time ts {window} --html a.html").stdout
            self.assertIn("Even the largest bound there is does not meet", report)
            self.assertEqual(self.paste(report.splitlines()[-1]), (1, 0))
