"""Runs the command as a user would, each test in an empty directory."""

import contextlib
import fcntl
import os
import queue
import re
import select
import shlex
import shutil
import subprocess
import tempfile
import termios
import threading
import time
import unittest
from pathlib import Path

WEIR = os.path.abspath(os.environ["WEIR"])
ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 180  # Seconds. Only a hang takes this long.


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def deliver(connection, data):
    """Returns once the other end's kernel has the data, so that a drain must find it."""
    connection.sendall(data)
    until(lambda: fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4)) == bytes(4))


def deliver_signal(process, number):
    """Returns once the main thread has taken it, and is back asleep after the handler."""
    process.send_signal(number)
    status = Path(f"/proc/{process.pid}/status")
    until(lambda: re.search(r"ShdPnd:\s+0+\n", status.read_text()))
    until(lambda: re.search(r"State:\s+[SZ]", status.read_text()))


class Screen:
    """A pseudo-terminal. Once a process has been given `terminal`, call `watch` or `rest`."""

    def __init__(self, case):
        self.screen, self.terminal = os.openpty()
        case.addCleanup(os.close, self.screen)
        self.shown = b""

    def let_go(self):
        if self.terminal is not None:
            os.close(self.terminal)
            self.terminal = None

    def watch(self, pattern):
        def look():
            if select.select([self.screen], [], [], 0)[0]:
                self.shown += os.read(self.screen, 4096)
            return re.search(pattern, self.shown.decode())
        self.let_go()
        return until(look)

    def rest(self):
        self.let_go()
        with contextlib.suppress(OSError):
            while data := os.read(self.screen, 4096):
                self.shown += data
        return self.shown.decode()


class Lines:
    """The lines of a pipe, as they come."""

    def __init__(self, pipe):
        self.lines = queue.Queue()
        threading.Thread(target=self.read, args=(pipe,), daemon=True).start()

    def read(self, pipe):
        with pipe:
            for line in pipe:
                self.lines.put(line.decode().rstrip("\n"))
        self.lines.put(None)

    def next(self):
        return self.lines.get(timeout=PATIENCE)

    def until(self, part):
        passed = []
        for line in iter(self.next, None):
            if part in line:
                return line
            passed.append(line)
        raise AssertionError(f"no line has {part!r} in {passed}")

    def rest(self):
        return list(iter(self.next, None))


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        # A browser's helpers may still be writing there.
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def run_weir(self, arguments, code=0, **options):
        options.setdefault("stdout", subprocess.PIPE)
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([WEIR, "run", *shlex.split(arguments)], cwd=self.folder,
                              stderr=subprocess.PIPE, timeout=PATIENCE, **options)
        done.stdout = (done.stdout or b"").decode()
        done.stderr = done.stderr.decode()
        self.assertEqual(done.returncode, code, done.stderr)
        return done

    def results(self, arguments, **options):
        """The lines of the output after its header, sorted."""
        return sorted(self.run_weir(arguments, **options).stdout.splitlines()[1:])

    def assert_refused(self, arguments, *parts, code=1, **options):
        message = self.run_weir(arguments, code, **options).stderr
        self.assertEqual(message.count("\n"), 1, message)
        for part in parts:
            self.assertIn(part, message)

    def spawn(self, command, **options):
        process = subprocess.Popen(command, cwd=self.folder, bufsize=0, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        if process.stdin:
            self.addCleanup(process.stdin.close)
        return process

    def start(self, arguments, program=(WEIR, "run"), **options):
        """A running process, with its output in `out` and `err`."""
        process = self.spawn([*program, *shlex.split(arguments)], stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        process.out = Lines(process.stdout)
        process.err = Lines(process.stderr)
        return process
