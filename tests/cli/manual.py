"""The commands that the manual, the man page and the help show."""

import re
import shlex
import subprocess

from support import ROOT, WEIR

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"^ *(?:build/|timeout .* )?weir ((?:run|study|advise) .*)$", re.M)


def help_of(*command):
    text = subprocess.check_output([WEIR, *command, "--help"], text=True)
    return text.partition("xample")[2]


def man_page_examples():
    text = "".join(re.findall(r"^\.EX\n(.*?)^\.EE", (ROOT / "tools/weir/weir.1").read_text(),
                              re.M | re.S))
    return text.replace(r"\-", "-").replace(r"\(aq", "'").replace(r"\e", "\\")


def commands():
    """The arguments of each."""
    texts = [*(page.read_text() for page in PAGES), man_page_examples(),
             help_of(), *map(help_of, ("run", "advise", "study"))]
    return [shlex.split(command, comments=True)
            for text in texts for command in COMMAND.findall(text.replace("\\\n", " "))]


def uses_kafka(arguments):
    return any("kafka://" in each for each in arguments)
