"""Delays, transport delays and the database, against their definitions."""

import contextlib
import gzip
import json
import math
import signal
import socket
import sqlite3
import time
from random import Random

from advising import EPOCH, AdviseCase, delays, jittered, table, times
from support import WEIR


class Measures(AdviseCase):
    def assert_spread(self, spread, values):
        values = sorted(values)
        for name, percent in ("min", 0), ("p50", 50), ("p90", 90), ("p99", 99):
            exact = values[max(math.ceil(len(values) * percent / 100), 1) - 1]
            self.assertAlmostEqual(spread[name], exact, delta=abs(exact) / 100, msg=name)
        self.assertEqual(spread["max"], values[-1])

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.folder / "a.db")) as database:
            return database.execute(sql).fetchall()

    def test_percentiles_are_within_one_percent_for_each_split_and_for_all(self):
        random = Random(1)
        splits = [[i * 50 - int(random.lognormvariate(scale, 2)) for i in range(4000)]
                  for scale in (2, 9)]
        for name, values in zip(["a.csv", "b.csv"], splits):
            self.write(name, times(values))
        advice = self.advise("a.csv b.csv --time ts")
        each = [list(delays(values)) for values in splits]
        for measured, expected in zip([*advice["splits"], advice], [*each, each[0] + each[1]]):
            behind = [delay for delay in expected if delay > 0]
            self.assertEqual((measured["rows"], measured["behind"]), (len(expected), len(behind)))
            self.assert_spread(measured["delay_ms"], expected)
            self.assert_spread(measured["behind_delay_ms"], behind)
        self.assertEqual(advice["splits"][1]["max_delay_line"], each[1].index(max(each[1])) + 2)

    def test_skew_ties_and_steady_transport_are_not_disorder(self):
        for name, start in ("a.csv", 0), ("b.csv", 3_600_000):
            self.write(name, table("ts,got", ([EPOCH + start + i // 2, EPOCH + start + i // 2 + 900]
                                              for i in range(100))))
        advice = self.advise("a.csv b.csv --time ts --arrival got --tumbling 5ms")
        self.assertEqual((advice["behind"], advice["recommended_bound_ms"], advice["findings"],
                          advice["transport_ms"]["p50"]), (0, 0, [], 900))

    def test_transport_delay_may_be_negative(self):
        random = Random(2)
        transport = [random.randrange(-40_000, 20_000) for _ in range(1000)]
        self.write("a.csv", table("ts,got", ([EPOCH + i, EPOCH + i + each]
                                             for i, each in enumerate(transport))))
        self.assert_spread(self.advise("a.csv --time ts --arrival got")["transport_ms"], transport)
        self.assertNotIn("transport_ms", self.advise("a.csv --time ts"))

    def test_an_input_with_no_rows_is_listed(self):
        self.write("a.csv", "ts\n")
        advice = self.advise("a.csv --time ts --session 1s --html a.html")
        self.assertEqual((advice["rows"], advice["splits"][0]["input"]), (0, "a.csv"))
        self.assertNotIn("nan", self.read("a.html"))
        self.assertIn("no evidence", self.read("a.html"))

    def test_the_database_has_every_row(self):
        self.write("a.csv", "ts,got,k\n1700000001,1700000001.5,'); drop table delays;--\n"
                            "1700000000.9995,NA,007\n")
        self.call("a.csv --time ts --arrival got --key k --tumbling 1s --sqlite a.db")
        self.assertEqual(
            self.query("select origin, line, event_time_ms, arrival_time_ms, delay_ms, "
                       "transport_ms, key from delays order by line"),
            [("a.csv", 2, EPOCH + 1000, EPOCH + 1500, 0, 500, "'); drop table delays;--"),
             ("a.csv", 3, EPOCH + 999.5, None, 0.5, None, "007")])

    def test_lines_allow_for_titles_blanks_bad_rows_and_line_breaks_in_cells(self):
        random = Random(3)
        for name, text in ("a.csv.gz", "A title\n\nts,note\n"), ("a.jsonl.gz", ""):
            parts, lines, line = [text], [], text.count("\n") + 1
            for i in range(30000):
                note = '"two\nlines"' if random.random() < 0.01 else "one"
                row = f"{EPOCH + i},{note}\n" if text else json.dumps({"ts": EPOCH + i}) + "\n"
                before = random.choice(["\n", "bad\n"]) if i and random.random() < 0.001 else ""
                parts += [before, row]
                lines.append(line + before.count("\n"))
                line = lines[-1] + row.count("\n")
            self.write(name, gzip.compress("".join(parts).encode()))
            self.call(f"{name} --time ts --sqlite a.db --rejected-output bad.csv")
            found = [row[0] for row in self.query("select line from delays order by event_time_ms")]
            self.assertTrue(found == lines, name)


class Live(AdviseCase):
    def test_a_pipe_gives_the_figures_of_the_file_and_is_stamped_on_arrival(self):
        text = times(jittered(Random(1), 9000, jitter=800))
        self.write("a.csv", text)
        for window in "--tumbling 100ms --lateness 30ms", "--session 15ms":
            before = time.time() * 1000 - EPOCH
            piped = self.advise(f"- --time ts {window}", input=text.encode())
            self.assertEqual(piped["bounds"], self.advise(f"a.csv --time ts {window}")["bounds"])
            self.assertAlmostEqual(piped["transport_ms"]["max"], before, delta=600_000)
            self.assertEqual(self.paste("cat a.csv | " + piped["command"])[0],
                             piped["late_at_recommended"])

    def test_a_server_is_measured_until_it_closes_and_a_bad_row_is_only_reported(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            address = f"127.0.0.1:{server.getsockname()[1]}"
            process = self.start(f"--connect {address} --time ts --json", (WEIR, "advise"))
            with server.accept()[0] as peer:
                peer.sendall((times([0, 50, 20]) + "soon\n").encode())
        advice = json.loads(process.out.next())
        self.assertEqual((process.wait(), advice["rejected"]), (0, 1))
        self.assertEqual(advice["command"],
                         f"weir run --connect {address} --time ts --tumbling 1ms --bound 30ms")
        self.assertIn(":5: ", process.err.until("rejected: "))

    def test_each_connection_is_a_split_and_an_interrupt_ends_the_measurement(self):
        process = self.start("--listen 0 --time ts --tumbling 10ms --max-late 0 --json",
                             (WEIR, "advise"))
        port = int(process.err.until("listening on port").split()[-1])
        for offsets in [9000, 9050, 9015], [0, 10, 20], [500, 495]:
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(times(offsets).encode())
                client.shutdown(socket.SHUT_WR)
                self.assertEqual(client.recv(1), b"")
        process.send_signal(signal.SIGINT)
        advice = json.loads(process.out.next())
        self.assertEqual(process.wait(), 0)
        self.assertEqual([split["delay_ms"]["max"] for split in advice["splits"]], [35, 0, 5])
        self.assertEqual(advice["recommended_bound_ms"], 31)
