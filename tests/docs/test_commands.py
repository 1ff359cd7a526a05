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

    def test_the_query_finds_the_fast_clock(self):
        (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/advise.md").read_text(), re.S)
        self.run_command("advise orders.csv --time time --arrival received --key user "
                         "--sqlite delays.db".split())
        with contextlib.closing(sqlite3.connect(self.folder / "delays.db")) as database:
            self.assertEqual(database.execute(query).fetchall(), [("ann", 1, -1000)])
