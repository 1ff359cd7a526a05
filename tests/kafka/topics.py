"""A cluster for each test, in a process of its own, with kcat to feed and read it.

WEIR_TEST_KAFKA names the brokers of a real cluster to use instead. The tests make topics there
whose names start with weir-test-, and delete them. Those that need to break a broker are skipped.
"""

import collections
import contextlib
import json
import os
import random
import signal
import socket
import subprocess
import unittest
import uuid

from support import PATIENCE, Case, Lines, until

REAL_BROKERS = os.environ.get("WEIR_TEST_KAFKA")
needs_faults = unittest.skipIf(REAL_BROKERS, "only the built-in cluster takes orders to fail")

START = 1_700_000_000
FAR = START + 1_000_000
WINDOWS = "--time time --key user --tumbling 10s --agg count,sum:size --output-time s"
JAVA = ("-X", "topic.partitioner=murmur2_random")

Message = collections.namedtuple("Message", "partition timestamp key value")


def event(time, user="ann", size=1, **more):
    return {"time": time, "user": user, "size": size, **more}


def events(count, first=0):
    """Ten a second, up to three seconds out of order."""
    draw = random.Random(first).randrange
    return [event(START + i // 10 - draw(4), f"user{draw(40)}", draw(100), page=f"/{draw(30)}")
            for i in range(first, first + count)]


def window(start, user="ann", count=1):
    return f"{start},{start + 10},{user},{count},{count},on-time"


class Topics(Case):
    def setUp(self):
        super().setUp()
        self.start_cluster()

    def start_cluster(self):
        command = [os.environ["WEIR_KAFKA_CLUSTER"], *([REAL_BROKERS] if REAL_BROKERS else [])]
        self.cluster = self.spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.answers = Lines(self.cluster.stdout)
        self.brokers = self.answers.next()

    def replace_cluster(self):
        self.cluster.stdin.write(b"replace - 0\n")
        self.brokers = self.answers.next()

    def order(self, verb, number=0, topic="-"):
        self.cluster.stdin.write(f"{verb} {topic} {number}\n".encode())
        until(self.has_answered)
        self.assertEqual(self.answers.next(), "ok")

    def has_answered(self):
        """The built-in cluster can sleep for a second through an order, unless a client calls."""
        for broker in () if REAL_BROKERS else self.brokers.split(","):
            with contextlib.suppress(OSError):
                socket.create_connection(tuple(broker.split(":"))).close()
        return not self.answers.lines.empty()

    def topic(self, partitions):
        name = f"weir-test-{uuid.uuid4().hex[:12]}"
        self.order("create", partitions, name)
        self.addCleanup(self.order, "delete", topic=name)
        return name

    def url(self, topic):
        return f"kafka://{self.brokers}/{topic}"

    def kcat(self, topic, *arguments, text=""):
        done = subprocess.run(
            ["kcat", "-F", os.devnull, "-q", "-b", self.brokers, "-t", topic, *arguments],
            input=text.encode(), capture_output=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.decode()

    def send(self, topic, lines, *arguments):
        """Each line is a key, a tab and a value."""
        self.kcat(topic, "-P", "-K", "\t", *arguments, text="".join(f"{each}\n" for each in lines))

    def feed(self, topic, rows, *arguments, key="user", partition=None):
        placing = () if partition is None else ("-p", str(partition))
        self.send(topic, (f"{row[key]}\t{json.dumps(row)}" for row in rows), *placing, *arguments)

    def flush(self, topic, partitions):
        """Has every window of a live job fire."""
        for partition in range(partitions):
            self.feed(topic, [event(FAR)], partition=partition)

    def messages(self, topic):
        text = self.kcat(topic, "-C", "-e", "-o", "0", "-X", "fetch.wait.max.ms=10",
                         "-f", "%p\t%T\t%k\t%s\n")
        return [Message(*line.split("\t")) for line in text.splitlines()]

    def rows(self, topic):
        return [json.loads(each.value) for each in self.messages(topic) if each.value]

    def save(self, rows, name="events.jsonl"):
        self.write(name, "".join(json.dumps(row) + "\n" for row in rows))
        return name

    def expected(self, rows):
        """The windows that one process makes of these events in a file."""
        return self.results(f"{self.save(rows)} {WINDOWS}")

    def take(self, job, count):
        """The next results of a live job, sorted."""
        lines = []
        while len(lines) < count:
            line = job.out.next()
            self.assertIsNotNone(line, job.err.rest() if line is None else "")
            lines += [] if line.startswith("window_start") else [line]
        return sorted(lines)

    def finish(self, job, code=0):
        """What it went on to say on standard error."""
        said = "\n".join(job.err.rest())
        self.assertEqual(job.wait(PATIENCE), code, said)
        return said

    def drain(self, job):
        job.send_signal(signal.SIGINT)
        return self.finish(job)

    def checkpoint(self, folder="state"):
        return max((int(path.name.split("-")[1])
                    for path in self.folder.glob(f"{folder}/checkpoint-*")), default=0)

    def await_checkpoints(self, count, folder="state"):
        goal = self.checkpoint(folder) + count
        until(lambda: self.checkpoint(folder) >= goal)
