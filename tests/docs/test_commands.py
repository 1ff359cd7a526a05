"""Every command in the manual runs as it is written, on files that have the columns it names."""

import contextlib
import gzip
import json
import re
import socket
import sqlite3
import subprocess

from manual import commands, uses_kafka
from support import PATIENCE, ROOT, WEIR, Case

ROW = {"time": "2024-03-15T10:00:01Z", "ts": 1710496801, "received": "2024-03-15T10:00:00Z",
       "symbol": "ACME", "price": 31.07, "user": "ann", "host": "web1"}
TABLE = ",".join(ROW) + "\n" + ",".join(map(str, ROW.values())) + "\n"


class Commands(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "docs").symlink_to(ROOT / "docs")
        (self.folder / "logs").mkdir()
        for name in "trades.csv", "orders.csv", "events-1.csv", "logs/1.csv":
            self.write(name, TABLE)
        line = json.dumps(ROW | {"user": {"id": 1}}).encode()
        self.write("logs/1.jsonl", line)
        self.write("logs/1.jsonl.gz", gzip.compress(line))

    def run_command(self, arguments):
        """One that connects to a server is given ours."""
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(PATIENCE)
            if "--connect" in arguments:
                arguments[arguments.index("--connect") + 1] = "%s:%d" % server.getsockname()
            job = self.spawn([WEIR, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT)
            if "--connect" in arguments:
                with server.accept()[0] as connection:
                    rows = "alice:10\n" if "--columns" in arguments else TABLE
                    connection.sendall(rows.encode())
            typed = b"window tumbling 5s\nsource A\n" if arguments[0] == "study" else b""
            said = job.communicate(typed, PATIENCE)[0].decode()
        self.assertEqual(job.returncode, 0, said)
        self.assertNotIn("rejected: ", said)

    def test_each_succeeds(self):
        chosen = [arguments for arguments in commands() if not uses_kafka(arguments)]
        self.assertGreater(len(chosen), 15)
        for arguments in chosen:
            with self.subTest(" ".join(arguments)):
                self.run_command(arguments)

    def test_the_classic_socket_job_does_what_its_table_says(self):
        page = (ROOT / "docs/command.md").read_text().replace("\\\n", " ")
        ((server, arguments),) = re.findall(r"^(nc .*) 9000\nweir run (.*)", page, re.M)
        # On a free port of the loopback address, which it then names.
        nc = self.start("-nv 127.0.0.1 0", program=server.split())
        job = self.start(arguments.replace("9000", nc.err.until("Listening").split()[-1]))
        typed = re.findall(r"^\| `(alice:\d+)` \| (\d+ s) \|", page, re.M)
        for (_, before), (row, watermark) in zip([("", ""), *typed], typed):
            nc.stdin.write(f"{row}\n".encode())
            if watermark != before:
                self.assertEqual(job.err.next(), f"watermark {watermark}")
        self.assertEqual(job.err.next(), "late: alice:13")
        nc.kill()
        self.assertEqual(job.out.rest()[1:3], ["10,15,alice,1,on-time", "10,15,alice,2,late"])
        self.assertEqual(job.wait(PATIENCE), 0)

    def test_the_jq_filter_names_a_late_row_and_its_cause(self):
        (command,) = re.findall(r"^ +(jq .*)", (ROOT / "docs/tracing.md").read_text(), re.M)
        self.write("in.csv", "t\n1\n20\n21\n2\n")
        self.run_weir("in.csv --time t --time-unit s --tumbling 5s --bound 0s --trace run.jsonl")
        self.assertEqual(subprocess.check_output(command, shell=True, cwd=self.folder, text=True),
                         "in.csv:5 after line 3\n")

    def test_the_query_finds_the_fast_clock(self):
        (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/advise.md").read_text(), re.S)
        self.run_command("advise orders.csv --time time --arrival received --key user "
                         "--sqlite delays.db".split())
        with contextlib.closing(sqlite3.connect(self.folder / "delays.db")) as database:
            self.assertEqual(database.execute(query).fetchall(), [("ann", 1, -1000)])
