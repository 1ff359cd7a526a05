"""`weir study -`: each line is answered before the next is written."""

import os
import pty
import subprocess
import unittest

from common import JOB, command, lesson, run


class Typing(unittest.TestCase):
    def test_a_step_is_answered_while_the_input_is_still_open(self):
        for view, answer in (([], "fired"), (["--json"], '"result"')):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            with self.subTest(view), subprocess.Popen(command("-", *view), **pipes) as study:
                study.stdin.write(JOB + "event A a 1s\nevent A a 5s\n")
                study.stdin.flush()
                self.assertTrue(any(answer in line for line in study.stdout))
                study.communicate()
                self.assertEqual(study.returncode, 0)

    def test_a_mistake_is_reported_and_changes_nothing(self):
        clean = ["window tumbling 5s", "source A", "lateness 1s", "event A a 1s", "event A a 5s"]
        mistakes = [
            (0, "event A a 1s", "no source"),
            (0, "window sliding 10s", "slide is missing"),
            (0, "window tumbling 9s oops", "does not belong"),
            (1, "source A bound 3", "not a number with a unit"),
            (2, "lateness 9s 9s", "does not belong"),
            (4, "evnt A a 2s", 'did you mean "event"'),
            (4, "end A now", "does not belong"),
            (4, "source B", "too late"),
        ]
        for place, mistake, cause in mistakes:
            with self.subTest(mistake):
                before, after = "".join(f"{x}\n" for x in clean[:place]), "\n".join(clean[place:])
                done = run("-", scenario=f"{before}{mistake}\n{after}")
                self.assertEqual(done.stdout.decode(), lesson(f"{before}\n{after}"))
                self.assertRegex(done.stderr.decode(), f"^weir: .*:{place + 1}: .*{cause}.*\n$")
                self.assertEqual(done.returncode, 1)

    def test_a_window_that_the_job_refuses_can_be_typed_again(self):
        typed = "source A\nwindow tumbling 5s offset 5s\nend A\nwindow tumbling 5s\nevent A a 1s\n"
        done = run("-", scenario=typed)
        self.assertRegex(done.stderr.decode(), "^weir: .*:2: .*offset.*\n.*:3: .*again\n$")
        self.assertIn(b"[0s, 5s) for a, on time", done.stdout)

    def test_a_terminal_has_a_prompt_and_help_and_forgives_mistakes(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, f"help\n{JOB}evnt\nevent A a 1s\nquit\n".encode())
        done = subprocess.run(command("-"), stdin=terminal, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0)
        self.assertIn('4> weir: standard input:4: unknown statement "evnt"', done.stderr)
        self.assertIn("First declare the job", done.stdout)
        self.assertIn("[0s, 5s) for a, on time", done.stdout)
