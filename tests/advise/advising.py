"""Runs weir advise, and weir run to check it."""

import json
import os
import re
import shlex
import subprocess

from support import PATIENCE, WEIR, Case

EPOCH = 1_700_000_000_000  # Milliseconds.


def table(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def times(offsets):
    return table("ts", ([EPOCH + offset] for offset in offsets))


def jittered(random, count, step=10, jitter=100):
    return [i * step - random.randrange(jitter) for i in range(count)]


def delays(values):
    latest = values[0]
    for value in values:
        yield max(latest - value, 0)
        latest = max(latest, value)


class AdviseCase(Case):
    def call(self, arguments, code=0, **options):
        arguments = shlex.split(arguments) if isinstance(arguments, str) else arguments
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([WEIR, "advise", *arguments], cwd=self.folder, capture_output=True,
                              timeout=PATIENCE, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, code, done.stderr)
        return done

    def advise(self, arguments, **options):
        arguments = shlex.split(arguments) if isinstance(arguments, str) else arguments
        return json.loads(self.call(["--json", *arguments], **options).stdout)

    def paste(self, command):
        """The late rows and re-firings of a command that is typed into a shell."""
        path = os.path.dirname(WEIR) + os.pathsep + os.environ["PATH"]
        done = subprocess.run(["sh", "-c", command], cwd=self.folder, capture_output=True,
                              timeout=PATIENCE, env={**os.environ, "PATH": path})
        self.assertEqual(done.returncode, 0, done.stderr)
        late = re.search(rb"^weir: .* (\d+) late,", done.stderr, re.MULTILINE)
        return int(late[1]), done.stdout.count(b",late\n")

    def at_bound(self, advice, milliseconds):
        command = advice["command"].rsplit(" --bound ", 1)[0]
        return self.paste(f"{command} --drop-late --bound {round(milliseconds * 1e6)}ns")

    def assert_holds(self, advice, resolution=1):
        """Every figure is weir run's, and a bound 1% smaller would not have done."""
        self.assertEqual(self.paste(advice["command"]),
                         (advice["late_at_recommended"], advice["refirings_at_recommended"]))
        for row in advice["bounds"]:
            self.assertEqual(self.at_bound(advice, row["bound_ms"]),
                             (row["late"], row["refirings"]), row)
        self.assertLessEqual(advice["late_at_recommended"], advice["late_allowed"])
        bound = advice["recommended_bound_ms"]
        if bound > 0:
            smaller = min(bound - resolution, bound / 1.01 // resolution * resolution)
            self.assertGreater(self.at_bound(advice, smaller)[0], advice["late_allowed"])
