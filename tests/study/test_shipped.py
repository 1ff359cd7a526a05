"""Each lesson in docs/lessons/ shows what its comments say, and the guide quotes real output."""

import re
import unittest

from common import LESSONS, ROOT, lesson, rows_by_step, run

GUIDE = (ROOT / "docs" / "study.md").read_text("utf-8")

# For each lesson: a step, and rows that it prints. Of steps that repeat, the last counts.
CLAIMS = {
    "allowed-lateness": {
        "event A alice 15s": ["[15s, 20s) fires again", "late: count 4"],
        "event A alice 18s": ["is late: watermark 22s >= 22s (20s + lateness 2s)"],
    },
    "allowed-lateness-limit-17": {
        "event A alice 19999ms": ["kept [10s, 15s) can fire again until watermark 17s"],
        "event A alice 13s": ["its window, [10s, 15s), closed for good on line 11"],
    },
    "backlog": {
        "event archive bob 3s": ["is on time", "= min(live 59s, *archive 1s*)"],
        "wait 4s": ["times out in 1s", "[60s, 70s) waits for archive, which needs an event at 72s"],
        "event archive bob 35s": ["is behind but accepted"],
        "event archive bob 84s": ["fired [30s, 40s)", "fired [60s, 70s)", "fired [70s, 80s)"],
    },
    "disorder-no-bound": {"event A k 5s 5": ["is late: watermark 7s >= 6s"]},
    "disorder-no-bound-aligned": {
        "event A k 5s 5": ["behind but accepted: 5s < watermark 7s < 10s, the end of [5s, 10s)"],
    },
    "far-future-guard": {
        "event A mallory 365d": ["none yet: mallory 365d is with the guard", "holds 3 events"],
        "event A alice 16s": ["alice 10s (line 6) is on time", "whose events are with the guard"],
        "event A alice 18s": ["365d (line 8) is set aside", "for alice, on time: count 5"],
    },
    "far-future-record": {
        "event A mallory 365d": ["fired [10s, 15s) for alice, on time: count 2"],
        "event A alice 18s": ["is late", "closed for good on line 7"],
    },
    "idle-source": {
        "event B bob 12s": ["waits for A and B, which each need an event at 18s or later"],
        "wait 20s": ["[10s, 15s) waits for B, which needs an event at 18s or later"],
        "wait 10s": ["idle by timeout", "= min(*A 21s*), leaving out B (idle)", "fired [10s, 15s)"],
        "event B bob 14s": ["is late", "leaving out B (woke behind, at 11s)"],
        "event B bob 27s": ["= min(*A 23s*, B 24s)"],
        "wait 1m": ["= max(*A 37s*, B 24s)", "[40s, 45s) waits for A or B, which needs"],
        "watermark A 45s": ["fired [40s, 45s)"],
    },
    "in-flight": {
        "event A alice 16s": [
            "held A -> map0 carries event 13s, watermark 13s, watermark 16s",
            "map0 watermark stays at 11s = min(*A 11s*, B 12s)",
            "map1 watermark stays at 12s = min(A 16s, *B 12s*)",
        ],
        "event B bob 17s": ["waits for the held channel A -> map0, which carries watermark 16s"],
        "release A -> map0": ["alice 13s (line 12) is on time", "for alice, on time: count 2"],
        "event B bob 22s": ["= min(*map0 16s*, map1 21s)", "the held channel map0 -> window"],
        "release map0 -> window": ["fired [15s, 20s) for alice"],
    },
    "parallel-minimum": {
        "event A alice 12s": ["window no watermark yet: min(A 12s, *B none*)"],
        "event B bob 33s": ["window watermark rises to 29s = min(*A 29s*, B 33s)"],
    },
    "parallel-windows": {
        "event A alice 16s": ["fired on window0, [10s, 15s)", "on window1, [10s, 15s) waits for"],
        "release A -> window1": ["fired on window1, [10s, 15s)"],
    },
    "sessions": {
        "event A alice 19s": ["alice's [10s, 15s) waits", "alice's [19s, 24s) waits"],
        "event A alice 14s": ["it joins [10s, 24s)"],
        "event A alice 12s": ["is late", "it touches no kept session"],
    },
    "size-20-bound-4": {"event A k 19s 19": ["is late: watermark 20s >= 20s"]},
    "size-20-bound-5": {"event A k 19s 19": ["is on time: 19s >= watermark 19s"]},
    "size-5-bound-1": {"event A k 5s 5": ["[0s, 5s) waits for A, which needs an event at 6s"]},
    "walk-10s-to-18s": {
        "event A alice 18s": ["= latest event 18s - bound 3s", "for alice, on time: count 5"],
    },
}


class Lessons(unittest.TestCase):
    def test_each_shows_what_it_sets_out_to(self):
        self.assertCountEqual(CLAIMS, [path.stem for path in LESSONS.iterdir()])
        for name, claims in CLAIMS.items():
            path = LESSONS / f"{name}.scenario"
            done = run(path)
            self.assertEqual((done.returncode, done.stderr), (0, b""))
            steps = rows_by_step(done.stdout.decode())
            lines = path.read_text().splitlines()
            numbers = {line.partition("#")[0].strip(): n for n, line in enumerate(lines, 1)}
            for step, phrases in claims.items():
                rows = "\n".join(" ".join(row) for row in steps[numbers[step]])
                for phrase in phrases:
                    with self.subTest(name=name, step=step):
                        self.assertIn(phrase, rows)

    def test_the_guide_lists_them_all(self):
        self.assertEqual(set(re.findall(r"\(lessons/(.*?)\.scenario\)", GUIDE)), set(CLAIMS))

    def test_the_guide_quotes_real_output(self):
        (scenario,) = re.findall(r"```scenario\n(.*?)```", GUIDE, re.DOTALL)
        first, second = re.findall(r"```text\n(.*?)```", GUIDE, re.DOTALL)
        self.assertIn(first, lesson(scenario))
        self.assertIn(second, run(LESSONS / "in-flight.scenario").stdout.decode())
