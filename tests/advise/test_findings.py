"""What no bound can fix is named, and ordinary disorder is not."""

import re
from random import Random

from advising import EPOCH, AdviseCase, jittered, table, times

DAY = 86_400_000


class Findings(AdviseCase):
    def findings(self, content, options=""):
        self.write("a.csv", content)
        return self.advise(f"a.csv --time ts {options}")["findings"]

    def only(self, kind, content, options=""):
        findings = self.findings(content, options)
        self.assertEqual([finding["kind"] for finding in findings], [kind])
        return findings[0]

    def test_ordinary_inputs_have_none(self):
        random = Random(1)
        bursts = [i // 50 * DAY + i - random.randrange(20) for i in range(3000)]
        cases = {
            "in order": range(0, 10**8, 60_000),
            "jitter": jittered(random, 5000),
            "wide jitter": jittered(random, 5000, 1000, 90_000),
            "a heavy tail": [i * 100 - int(random.paretovariate(1.5) * 50) for i in range(9000)],
            "bursts with days between": bursts,
            "one ancient row": [*range(500), -3000 * DAY, *range(500, 1000)],
            "a future row that nothing follows": [*range(500), DAY],
            "one time": [5] * 100,
            "five rows": [10_000, 18_000, 13_000, 20_000, 13_000],
        }
        for name, offsets in cases.items():
            with self.subTest(name):
                self.assertEqual(self.findings(times(offsets)), [])

    def test_future_outliers_are_named_by_line_and_the_remedy_works(self):
        offsets = jittered(Random(2), 3000)
        for index, lead in (0, DAY), (224, 400 * DAY), (225, 3_600_000), (2990, 2 * DAY):
            offsets[index] += lead
        finding = self.only("future-outliers", times(offsets))
        self.assertEqual(finding["lines"], [226, 2992, 2, 227])
        remedy = re.search(r"--max-jump \w+", finding["message"])[0]
        advice = self.advise(f"a.csv --time ts {remedy}")
        self.assertEqual((advice["findings"], advice["future"]), ([], 4))
        self.assertLess(advice["recommended_bound_ms"], 100)

    def test_an_outlier_in_a_short_file(self):
        finding = self.only("future-outliers", times([0, 1000, 900 * DAY, 2000, 3000, 4000]))
        self.assertEqual(finding["lines"], [4])

    def test_a_long_run_of_future_rows(self):
        offsets = [i * 10 + (DAY if 1000 <= i < 1100 else 0) for i in range(5000)]
        self.assertIn("line 1002", self.only("future-run", times(offsets))["message"])

    def test_fast_clocks_are_named_with_their_keys_before_all_else(self):
        rows = [[EPOCH + i * 10 + (700 + i if i % 100 == 7 else 0), EPOCH + i * 10 + 50,
                 f"bus{i % 100}"] for i in range(4000)]
        finding = self.only("fast-clocks", table("ts,got,k", rows[:200]), "--arrival got")
        self.assertEqual((finding["rows"], finding["lines"]), (2, [109, 9]))
        self.write("a.csv", table("ts,got,k", rows))
        report = " ".join(self.call("a.csv --time ts --arrival got --key k").stdout.split())
        self.assertTrue(report.startswith("What no bound can fix Fast clocks: a.csv 40 of 4000"))
        self.assertIn("Lines 3909 (+4.557s, key bus7), 3809", report)

    def test_a_row_that_overtakes_a_backlog_is_cleared_by_its_arrival(self):
        rows = [[EPOCH + (DAY if i == 100 else i), EPOCH + DAY + i] for i in range(200)]
        self.only("future-outliers", table("ts,got", rows))
        self.assertEqual(self.findings(table("ts,got", rows), "--arrival got"), [])

    def test_a_wrong_unit(self):
        seconds = [[EPOCH // 1000 + i] for i in range(50)]
        finding = self.only("wrong-unit", table("ts", seconds), "--time-unit ms")
        self.assertIn("would be 2023-11-14T22:13:20Z. Use --time-unit s.", finding["message"])
        mixed = [[EPOCH // 1000 if i == 30 else EPOCH + i] for i in range(50)]
        finding = self.only("wrong-unit", table("ts", mixed), "--time-unit ms")
        self.assertEqual(finding["lines"], [32])
        self.assertEqual(self.findings("ts\n1000\n400000\n", "--time-unit ms"), [])
        self.write("a.csv", times([0]))
        refusal = self.call("a.csv --time ts --time-unit s", 1)
        self.assertIn("--time-unit may be wrong", refusal.stderr)

    def test_newest_first(self):
        for offsets in [3000, 2000, 1000], range(10**7, 0, -999), jittered(Random(3), 5000)[::-1]:
            self.only("newest-first", times(offsets))

    def test_sorted_by_key(self):
        for keys, length in (2, 500), (5, 4), (64, 65), (300, 20):
            content = table("ts,k", ([EPOCH + i * 60_000 + key, f"k{key}"]
                                     for key in range(keys) for i in range(length)))
            with self.subTest(keys=keys):
                finding = self.only("sorted-by-key", content, "--key k")
                self.assertIn(f"{keys} runs", finding["message"])
                self.only("sorted-by-key", content)

    def test_shuffled(self):
        self.only("unordered", times(Random(4).sample(range(10**7), 2000)))
