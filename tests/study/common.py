import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LESSONS = ROOT / "docs" / "lessons"
JOB = "window tumbling 5s\nsource A bound 0s\n"


def command(*arguments):
    return [os.environ["WEIR"], "study", *map(str, arguments)]


def run(*arguments, scenario=b"", **options):
    data = scenario.encode() if isinstance(scenario, str) else scenario
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(command(*arguments), input=data, **options)


def lesson(scenario, *arguments):
    done = run("-", *arguments, scenario=scenario)
    assert (done.returncode, done.stderr) == (0, b""), done.stderr
    return done.stdout.decode()


def play(scenario, *arguments):
    return [json.loads(line) for line in lesson(scenario, "--json", *arguments).splitlines()]


def pick(objects, kind, *fields):
    return [tuple(item[field] for field in fields) for item in objects if item["type"] == kind]


def watermarks(scenario):
    return dict(pick(play(scenario), "watermark", "line", "time"))


def rows_by_step(printed):
    """Each step's rows as (label, text), by its line number. Those at the end are under None."""
    steps = {}
    for line in printed.splitlines():
        number = line.partition(":")[0]
        if number.isdigit() or number == "At the end":
            rows = steps.setdefault(int(number) if number.isdigit() else None, [])
        elif line.startswith("   "):
            rows[-1] = (rows[-1][0], f"{rows[-1][1]} {line.strip()}")
        elif line.startswith("  "):
            rows.append(tuple(line.split(maxsplit=1)))
    return steps


def labelled(rows, label):
    return [text for name, text in rows if name == label]
