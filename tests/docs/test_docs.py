"""The manual agrees with the code that it quotes and describes."""

import os
import re
import shlex
import subprocess
import unittest

from manual import PAGES
from support import ROOT

EXAMPLES = ROOT / "docs" / "examples"

# What the fragments of C in the manual take for granted.
SETTING = """#include <weir/kafka.h>
#include <weir/weir.h>
extern const weir_type trade_type, click_type;
extern weir_job *job;
extern weir_stream *trades, *bars, *totals;
void fragment(void) { %s }
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def squeezed(text):
    return " ".join(text.split())


def anchors_of(page):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.M)]


def text_of(paths):
    return "\n".join(path.read_text() for path in paths)


class Manual(unittest.TestCase):
    def test_quoted_code_comes_from_an_example(self):
        examples = squeezed(text_of(EXAMPLES.glob("*.c")))
        quoted = blocks("README.md", "c") + blocks("docs/tutorial.md", "c")
        self.assertTrue(quoted)
        for code in quoted:
            self.assertTrue(squeezed(code) in examples, code)

    def test_fragments_of_c_compile(self):
        fragments = [code for page in PAGES if page.name not in ("README.md", "tutorial.md")
                     for code in blocks(page, "c")]
        self.assertTrue(fragments)
        for code in fragments:
            subprocess.run([os.environ["CC"], "-xc", "-std=c11", "-Werror", "-fsyntax-only",
                            f"-I{ROOT}/include", "-"],
                           input=SETTING % code.replace("...\n", ""), text=True, check=True)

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
            for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / (name or page.name)
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), f"{page.name}: {name}")
