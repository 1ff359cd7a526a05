"""What a lesson says is true: it agrees with Flink, its sums hold, and its advice works."""

import json
import operator
import random
import re
import unittest
from decimal import Decimal

from common import JOB, ROOT, labelled, lesson, pick, play, rows_by_step

UNITS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
TIME = r"-?(?:[\d.]+(?:ms|[smhd]))+"
SPAN = rf"\[({TIME}), ({TIME})\)"
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
CASES = [
    case
    for case in map(json.loads, (ROOT / "tests/conformance/scenarios.jsonl").open().readlines())
    if "scenario" in case
]


def ms(text):
    terms = re.findall(r"([\d.]+)(ms|[smhd])", text)
    return int(sum(Decimal(n) * UNITS[unit] for n, unit in terms)) * (-1 if text[0] == "-" else 1)


def tangled_scenario(seed):
    """Has everything that Flink's cases lack."""
    draw = random.Random(seed)
    maps, tasks = draw.randrange(4), draw.randint(1, 3)
    lines = [
        "window " + draw.choice(["tumbling 5s", "sliding 6s 2s", "sliding 2s 5s", "session 3s"]),
        f"lateness {draw.choice([0, 4])}s",
        f"parallelism {tasks}",
        f"maps {maps}" if maps else "",
        "source A bound 1s\nsource B bound 0s timeout 9s\nsource C bound 3s",
    ]
    last = [f"map{i}" for i in range(maps)] or "ABC"
    channels = [f"{sender} -> window{i}" for sender in last for i in range(tasks)]
    channels += [f"{sender} -> map{i}" for sender in "ABC" for i in range(maps)]
    for now in range(50):
        source, time = draw.choice("ABC"), now + draw.randint(-9, 3)
        steps = {
            f"event {source} {draw.choice('xyz')} {time}s": 12,
            f"watermark {source} {time}s": 1,
            f"idle {source}": 2,
            f"hold {draw.choice(channels)}": 1,
            f"release {draw.choice(channels).split()[0]}": 4,
            "wait 5s": 2,
        }
        lines += draw.choices(list(steps), list(steps.values()))
    return "\n".join(lines) + "\n"


class Truth(unittest.TestCase):
    def check_sums(self, text):
        for left, sign, right in re.findall(
            rf"(?<= )(?=({TIME}) ([<>]=?) (?:[a-z]+ )?({TIME}))", " " + text
        ):
            self.assertTrue(SIGNS[sign](ms(left), ms(right)), text)
        for total, end, lateness in re.findall(rf"({TIME}) \(({TIME}) \+ lateness ({TIME})", text):
            self.assertEqual(ms(total), ms(end) + ms(lateness), text)
        for mark, latest, bound in re.findall(
            rf"({TIME}) = latest event ({TIME}) - bound ({TIME})", text
        ):
            self.assertEqual(ms(mark), ms(latest) - ms(bound), text)
        for mark, function, inputs in re.findall(rf"({TIME}) = (min|max)\((.*?)\)", text):
            marked = re.findall(rf"\*\S+ ({TIME})\*", inputs)
            times = re.findall(rf"\S ({TIME})", inputs)
            self.assertEqual(ms(mark), {"min": min, "max": max}[function](map(ms, times)), text)
            self.assertEqual(marked, [time for time in times if time == mark], text)

    def check_lesson(self, scenario, objects, *arguments):
        steps = rows_by_step(lesson(scenario, *arguments))
        fired, late, judged = [], [], 0
        for line, rows in steps.items():
            line = line or scenario.count("\n") + 1
            for label, text in rows:
                self.check_sums(text)
                if label == "fired":
                    start, end, key, firing, count = re.search(
                        rf"{SPAN} for (\S+), (.*): count (\d+)", text
                    ).groups()
                    fired += [(line, ms(start), ms(end), key, firing.replace(" ", "-"), int(count))]
                elif label == "verdict" and not text.startswith("none yet"):
                    judged += 1
                    key, time = text.split()[:2]
                    late += [(line, key, ms(time))] if " is late: " in text else []
                elif label == "waiting":
                    self.assertRegex(text, "waits for |later windows")
        fields = ("line", "start", "end", "key", "firing", "count")
        self.assertCountEqual(fired, pick(objects, "result", *fields))
        self.assertCountEqual(late, pick(objects, "late", "line", "key", "time"))
        self.assertEqual(judged, len(re.findall("^event", scenario, re.MULTILINE)))

    def test_it_agrees_with_flink(self):
        for number, case in enumerate(CASES):
            with self.subTest(case["name"]):
                tasks = 1 + number % 2
                self.check_lesson(case["scenario"], case["expected"], "--parallelism", tasks)

    def test_it_agrees_with_json_through_maps_held_channels_and_timeouts(self):
        for seed in range(60):
            with self.subTest(seed=seed):
                scenario = tangled_scenario(seed)
                self.check_lesson(scenario, play(scenario))

    def test_a_window_fires_on_the_events_that_it_is_said_to_need_and_no_sooner(self):
        tried = 0
        for case in CASES[::2]:
            steps = rows_by_step(lesson(case["scenario"]))
            lines = [line for line, rows in steps.items() if line and labelled(rows, "waiting")]
            if not lines:
                continue
            line = lines[len(lines) // 2]
            advice = labelled(steps[line], "waiting")[0]
            window = tuple(map(ms, re.search(SPAN, advice).groups()))
            needs = [
                (name, time)
                for names, time in re.findall(rf"for (.*?), which .*? an event at ({TIME})", advice)
                for name in re.split(", | and | or ", names)
            ]
            needs = needs[-1:] if re.search(" or (?!later)", advice) else needs
            so_far = "".join(case["scenario"].splitlines(keepends=True)[:line])
            for shortfall in (0,) if "idle" in so_far else (0, 1):
                events = [f"event {name} probe {ms(time) - shortfall}ms\n" for name, time in needs]
                results = pick(play(so_far + "".join(events)), "result", "line", "start", "end")
                fires = any(line < at <= line + len(needs) and (*span,) == window
                            for at, *span in results)
                self.assertEqual(fires, shortfall == 0, f"{case['name']}:{line}: {advice}")
                tried += 1
        self.assertGreater(tried, 100)


class Wording(unittest.TestCase):
    def last(self, scenario, label):
        return labelled(rows_by_step(lesson(scenario))[scenario.count("\n")], label)

    def test_a_window_that_is_first_made_after_its_end_does_not_fire_again(self):
        (verdict,) = self.last(JOB + "lateness 9s\nwatermark A 6s\nevent A a 1s\n", "verdict")
        self.assertIn("[0s, 5s) fires at once", verdict)

    def test_sliding_windows_that_an_event_misses_or_falls_between(self):
        cases = [
            ("10s 5s", "12s", "12s >= watermark 11s; it joins [5s, 15s) through [10s, 20s)"),
            ("10s 5s", "7s", "its earliest window, [0s, 10s), has closed without it"),
            ("10s 5s", "4s", "its last window, [0s, 10s), closed for good on line 3"),
            ("1s 5s", "13s", "falls between windows, so none counts it"),
            ("1s 5s", "3s", "falls between windows, and has been too old since line 3"),
        ]
        for shape, time, words in cases:
            scenario = f"window sliding {shape}\nsource A\nwatermark A 11s\nevent A a {time}\n"
            self.assertIn(words, self.last(scenario, "verdict")[0])

    def test_an_event_that_a_guard_would_hold_is_not_promised_to_fire_a_window(self):
        scenario = "window tumbling 5s\nsource A\nsource B max-jump 1h\nevent A a 1s\n"
        self.assertEqual(self.last(scenario, "waiting"), [
            "[0s, 5s) waits for A, which needs an event at 5s or later, "
            "and for B, which needs an event at 5s or later to get past the guard"])
        trusted = scenario + "event B b 1s\n" * 8
        self.assertNotIn("guard", self.last(trusted, "waiting")[0])

    def test_only_the_first_few_windows_are_listed(self):
        waiting = self.last("window sliding 100s 1s\nsource A\nevent A a 0s\n", "waiting")
        self.assertEqual(waiting[4:], ["and so do later windows"])

    def test_rows_line_up_whatever_the_sources_are_called(self):
        printed = lesson(JOB + "source sensor-north\nsource 東京\n")
        for label in ("A" + " " * 11, "sensor-north", "東京" + " " * 8):
            self.assertIn(f"\n  {label} has ended\n", printed)

    def test_times_are_written_as_a_scenario_would(self):
        for time in ("0s", "-250ms", "1.05s", "599s", "10m", "-1h0.001s", "365d1m"):
            (source,) = self.last(JOB + f"watermark A {time}\n", "A")
            self.assertEqual(source, f"watermark rises to {time}, set by a watermark step")
