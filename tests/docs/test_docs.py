"""The manual agrees with the code that it quotes and describes."""

import os
import re
import shlex
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = ROOT / "docs" / "examples"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def squeezed(text):
    return " ".join(text.split())


def text_of(paths):
    return "\n".join(path.read_text() for path in paths)


class Manual(unittest.TestCase):
    def test_quoted_code_comes_from_an_example(self):
        examples = squeezed(text_of(EXAMPLES.glob("*.c")))
        quoted = blocks("README.md", "c") + blocks("docs/tutorial.md", "c")
        self.assertTrue(quoted)
        for code in quoted:
            self.assertTrue(squeezed(code) in examples, code)

    def test_the_tutorial_shows_what_its_first_job_prints(self):
        (shown,) = blocks("docs/tutorial.md", "csv")
        expected = (EXAMPLES / "first_job.expected").read_text()
        self.assertCountEqual(shown.splitlines(), expected.splitlines())

    def test_the_readme_command_does_what_its_job_does(self):
        (command,) = [block for block in blocks("README.md", "sh") if "weir run" in block]
        arguments = shlex.split(command.replace("\\\n", " "))[1:]
        done = subprocess.run(
            [os.environ["WEIR"], *arguments], cwd=ROOT, capture_output=True, text=True, check=True
        )
        expected = (EXAMPLES / "first_job.expected").read_text()
        self.assertCountEqual(done.stdout.splitlines()[1:], expected.splitlines()[1:])

    def test_every_public_call_is_described_and_every_described_one_exists(self):
        headers = text_of((ROOT / "include" / "weir").glob("*.h"))
        described = set(re.findall(r"\bweir_\w+", text_of(PAGES)))
        calls = set(re.findall(r"WEIR_API [^;(]*?(weir_\w+)\(", headers))
        self.assertEqual(calls - described, set())
        quoted = set(re.findall(r"`(weir_\w+)[`(]", text_of(PAGES)))
        self.assertEqual(quoted - set(re.findall(r"\bweir_\w+", headers)), set())

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
