"""--checkpoint-dir: stopping, resuming and refusing. tests/checkpoint kills jobs at random."""

import gzip
import json
import os
import resource
import shlex
import shutil
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from support import PATIENCE, WEIR, Case, deliver, deliver_signal, until

ROWS = 120_000
JOB = "--time t --time-unit ms --key k --tumbling 100ms --bound 0s"
SAVING = "--checkpoint-dir state --checkpoint-every 1h"
LIVE = f"--time t --time-unit s --key k --tumbling 10s --bound 0s --output-time s {SAVING}"
OUTPUTS = ["out.csv", "out.jsonl.gz", "out.sqlite"]


def events():
    """Every other row is late, and so long that a job stalls unless they are taken from it."""
    return "t,k,note\n" + "".join(f"{1000 + i},k{i % 7},\n" if i % 2 == 0 else f"0,k,{'x' * 99}\n"
                                  for i in range(ROWS))


class Checkpoints(Case):
    def sql(self, statement, name="out.sqlite"):
        with closing(sqlite3.connect(self.folder / name, PATIENCE)) as database, database:
            return database.execute(statement).fetchall()

    def rows(self, name):
        if name.endswith(".sqlite"):
            return sorted(self.sql("SELECT * FROM results", name))
        data = (self.folder / name).read_bytes()
        return sorted((gzip.decompress(data) if name.endswith(".gz") else data).splitlines())

    def everything(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def start_over(self):
        shutil.rmtree(self.folder / "state", ignore_errors=True)
        for path in [*self.folder.glob("*out.*"), *self.folder.glob(".out.*")]:
            path.unlink(missing_ok=True)

    def assert_refused_untouched(self, arguments, *parts, **options):
        before = self.everything()
        self.assert_refused(arguments, *parts, **options)
        self.assertTrue(self.everything() == before)


class Files(Checkpoints):
    def setUp(self):
        super().setUp()
        self.write("in.csv", events())

    def command(self, output="out.csv", source="in.csv"):
        return f"{source} {JOB} {SAVING} --output {output}"

    def interrupt(self, arguments, **options):
        """Sends Ctrl-C while the job waits for us to read its late rows. Gives the rest."""
        job = self.spawn([WEIR, "run", *shlex.split(arguments)], stderr=subprocess.PIPE, **options)
        with open(job.stderr.fileno(), closefd=False) as log, job.stderr:
            for _ in range(5000):
                log.readline()
            deliver_signal(job, signal.SIGINT)
            said = "".join(line for line in log if not line.startswith("late: "))
        self.assertEqual(job.wait(PATIENCE), 130, said)
        return said

    def expected(self, output="out.csv"):
        self.run_weir(f"in.csv {JOB} --drop-late --output whole-{output}")
        return self.rows(f"whole-{output}")

    def test_a_trace_says_what_came_before_the_checkpoint_and_outlasts_the_job(self):
        command = self.command() + " --trace trace.jsonl"
        self.interrupt(command)
        self.run_weir(command)
        trace = self.read("trace.jsonl")
        lines = [json.loads(line) for line in trace.splitlines()]
        self.assertGreater(lines[0]["resumed"], 0)
        self.assertEqual({line["cause"]["by"] for line in lines if line["type"] == "late"},
                         {"checkpoint"})
        self.run_weir(command)
        self.assertTrue(self.read("trace.jsonl") == trace)

    def test_ctrl_c_leaves_windows_open_and_the_same_command_goes_on(self):
        for output in OUTPUTS:
            with self.subTest(output):
                self.start_over()
                said = self.interrupt(self.command(output))
                self.assertIn("the same command goes on from checkpoint", said)
                part = self.rows(output)
                log = self.run_weir(self.command(output) + " --parallelism 5").stderr
                self.assertRegex(log, r"(?m)^weir: resuming from checkpoint \d+ in state$")
                self.assertIn(f"{ROWS} rows read: {ROWS // 2} aggregated, {ROWS // 2} late, "
                              f"0 rejected; {ROWS // 100 * 7} results", log)
                self.assertEqual(self.rows(output), self.expected(output))
                self.assertTrue(set() < set(part) < set(self.rows(output)))

    def test_the_summary_of_an_interrupted_run_accounts_for_every_row(self):
        self.write("more.csv", events())
        summary = self.interrupt(self.command(source="in.csv more.csv")).splitlines()[0]
        read, _, fates = summary.partition(";")[0].partition(" rows read: ")
        self.assertEqual(int(read.split()[1]), sum(int(f.split()[0]) for f in fates.split(", ")))

    def test_a_finished_job_changes_nothing(self):
        def stamped():
            return {path: (data, path.stat().st_mtime_ns)
                    for path, data in self.everything().items()}

        for output in OUTPUTS:
            with self.subTest(output):
                self.start_over()
                command = f"{self.command(output)} --drop-late --trace t.html --metrics m --dot d"
                self.run_weir(command)
                before = stamped()
                log = self.run_weir(command).stderr
                self.assertIn("already finished", log)
                self.assertIn(f"{ROWS} rows read", log)
                self.assertTrue(stamped() == before)

    def test_a_finished_job_leaves_the_draft_of_another_alone(self):
        self.write("head.csv", "\n".join(events().splitlines()[:101]))
        self.write("out.csv", "earlier\n")
        self.sql("CREATE TABLE results AS SELECT 'earlier'")
        for output in "out.csv", "out.sqlite":
            with self.subTest(output):
                shutil.rmtree(self.folder / "state", ignore_errors=True)
                finished = f"head.csv {JOB} --checkpoint-dir {output}.state -o {output} --workers 1"
                self.run_weir(finished)
                before = self.rows(output)
                self.interrupt(self.command(output) + " --workers 1")
                self.run_weir(finished)
                self.assertTrue(self.rows(output) == before)
                self.run_weir(self.command(output))
                self.assertEqual(self.rows(output), self.expected(output))

    def test_a_finished_job_prints_no_result_again(self):
        command = f"in.csv {JOB} {SAVING} --drop-late"
        self.assertEqual(len(self.results(command)), ROWS // 100 * 7)
        self.assertEqual(self.run_weir(command).stdout, "")

    def test_an_earlier_output_stays_until_the_job_has_finished(self):
        self.write("out.csv", "precious\n")
        self.interrupt(self.command())
        self.assertEqual(self.read("out.csv"), "precious\n")
        self.run_weir(self.command())
        self.assertEqual(self.names(), ["in.csv", "out.csv", "state"])
        self.assertEqual(self.rows("out.csv"), self.expected())

    def test_an_earlier_table_stays_until_the_job_has_finished(self):
        self.sql("CREATE TABLE results AS SELECT 'precious' AS count")
        self.sql("CREATE VIEW counts AS SELECT count FROM results")
        self.interrupt(self.command("out.sqlite"))
        self.assertEqual(self.rows("out.sqlite"), [("precious",)])
        self.run_weir(self.command("out.sqlite"))
        self.assertEqual(self.rows("out.sqlite"), self.expected("out.sqlite"))
        self.assertEqual(self.sql("SELECT sum(count) FROM counts"), [(ROWS // 2,)])
        self.assertEqual(len(self.sql("SELECT name FROM sqlite_master")), 2)

    def test_a_crash_just_before_the_earlier_output_is_replaced_is_made_good(self):
        self.write("out.csv", "precious\n")
        self.run_weir(self.command() + " --drop-late")
        (self.folder / "out.csv").rename(self.folder / ".out.csv.unfinished")
        self.write("out.csv", "precious\n")
        self.run_weir(self.command() + " --drop-late")
        self.assertEqual(self.rows("out.csv"), self.expected())

    def test_a_damaged_checkpoint_falls_back_and_says_so_even_when_quiet(self):
        for output in OUTPUTS:
            with self.subTest(output):
                self.start_over()
                self.interrupt(self.command(output))
                self.run_weir(self.command(output))
                earlier, latest = sorted((self.folder / "state").iterdir())
                os.truncate(latest, 100)
                log = self.run_weir(self.command(output) + " --quiet").stderr
                self.assertIn(f"weir: state/{latest.name} is cut short; state/{earlier.name} is "
                              "used instead\n", log)
                self.assertEqual(self.rows(output), self.expected(output))

    def test_a_full_disk_fails_the_run_and_loses_nothing(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
        command = f"in.csv {JOB} --drop-late -o out.csv --checkpoint-dir state"
        self.assert_refused(command + " --checkpoint-every 1ms", "out.csv", "too large",
                            preexec_fn=limit)
        self.run_weir(command)
        self.assertEqual(self.rows("out.csv"), self.expected())

    def test_a_different_job_is_refused(self):
        self.interrupt(self.command())
        self.write("other.csv", events())
        for command in (self.command().replace("100ms", "200ms"), self.command("other.jsonl"),
                        self.command(source="other.csv"), self.command() + " --agg max:t",
                        self.command().replace("unit ms", "unit s"),
                        self.command() + " --encoding latin1",
                        self.command() + " --output-time s"):
            with self.subTest(command):
                self.assert_refused_untouched(command, "different job")

    def test_an_input_that_was_replaced_or_cut_short_is_refused(self):
        self.interrupt(self.command())
        self.write("in.csv", events().replace("1002,k2", "1002,k3"))
        self.assert_refused_untouched(self.command(), "in.csv: was replaced")
        self.write("in.csv", events()[:-5])
        self.assert_refused_untouched(self.command(), "in.csv: was cut short")
        (self.folder / "in.csv").unlink()
        self.assert_refused_untouched(self.command(), "in.csv: No such file")

    def test_a_large_input_that_was_changed_in_place_is_refused(self):
        self.run_weir(self.command() + " --drop-late")
        times = (self.folder / "in.csv").stat()
        with open(self.folder / "in.csv", "r+b") as file:
            file.seek(3_000_000)
            file.write(b"y")
        os.utime(self.folder / "in.csv", ns=(times.st_atime_ns, times.st_mtime_ns))
        self.assert_refused_untouched(self.command() + " --drop-late", "in.csv: was replaced")

    def test_an_input_may_be_copied_and_grow_until_it_has_been_read_to_its_end(self):
        self.interrupt(self.command())
        (self.folder / "in.csv").unlink()
        self.write("in.csv", events() + "9000000,new,\n")
        self.run_weir(self.command())
        self.assertEqual(self.rows("out.csv"), self.expected())
        self.write("in.csv", self.read("in.csv") + "9000001,newer,\n")
        self.assert_refused_untouched(self.command(), "in.csv: has grown")

    def test_a_pipe_that_is_replayed_must_give_the_same_again(self):
        command = self.command(source="/dev/stdin")
        with open(self.folder / "in.csv", "rb") as file:
            feeder = self.spawn(["cat"], stdin=file, stdout=subprocess.PIPE)
        with feeder.stdout:
            self.interrupt(command, stdin=feeder.stdout)
        for other, fault in (events().replace("k2", "k3"), "replaced"), (events()[:99], "short"):
            self.assertIn(fault, self.run_weir(command, 1, input=other.encode()).stderr)
        self.run_weir(command, input=events().encode())
        self.assertEqual(self.rows("out.csv"), self.expected())

    def test_bad_rows_keep_their_line_numbers(self):
        self.write("in.csv.gz", gzip.compress((events() + "soon,k,\n").encode(), 1))
        self.write("in.csv", events() + "soon,k,\n")
        for source in ("in.csv", "in.csv.gz"):
            self.start_over()
            self.interrupt(self.command(source=source))
            log = self.run_weir(self.command(source=source), 1).stderr
            self.assertIn(f"{source}:{ROWS + 2}: ", log)

    def test_a_job_that_stopped_at_a_bad_row_can_set_it_aside_and_go_on(self):
        self.write("in.csv", events() + "soon,k,\n")
        for bad in "bad.csv", "bad.sqlite":
            self.start_over()
            self.interrupt(self.command())
            self.assertIn("--rejected-output FILE", self.run_weir(self.command(), 1).stderr)
            log = self.run_weir(f"{self.command()} --rejected-output {bad}").stderr
            self.assertIn("resuming from checkpoint", log)
            self.assertIn(f"{ROWS + 1} rows read: {ROWS // 2} aggregated", log)
        self.assertIn("soon", self.read("bad.csv"))
        self.assertEqual(self.sql("SELECT line FROM rejected", "bad.sqlite"), [(ROWS + 2,)])

    def test_rejected_rows_cannot_change_their_place_once_there_are_some(self):
        self.write("in.csv", events().replace("\n", "\nsoon,k,\n", 1))
        self.interrupt(f"{self.command()} --rejected-output bad.csv")
        for other in "", "--rejected-output other.csv":
            self.assert_refused_untouched(f"{self.command()} {other}", "different job")

    def test_a_json_member_that_only_early_rows_had_is_not_taken_for_a_typo(self):
        late = '{"t": 0, "note": "%s"}\n' % ("x" * 99)
        self.write("in.jsonl", '{"t": 1000, "k": "a"}\n' + late * (ROWS // 2))
        self.interrupt(self.command(source="in.jsonl"))
        self.run_weir(self.command(source="in.jsonl"))

    def test_an_output_that_is_not_as_it_was_is_refused_and_no_other_is_cut(self):
        command = self.command() + " --rejected-output bad.csv"
        self.interrupt(command)
        self.write("out.csv", self.read("out.csv") + "after the checkpoint\n")
        header = self.read("bad.csv")
        for content, fault in (header[:-1], "shorter"), (header.upper() * 2, "replaced"):
            self.write("bad.csv", content)
            self.assert_refused_untouched(command, "bad.csv", fault)
        (self.folder / "bad.csv").unlink()
        self.assert_refused_untouched(command, "bad.csv", "missing")
        self.write("bad.csv", header)
        self.run_weir(command)
        self.assertEqual(self.rows("out.csv"), self.expected())

    def test_a_table_that_is_not_as_it_was_is_refused(self):
        command = self.command("out.sqlite")
        self.interrupt(command)
        for change, fault in (("UPDATE results SET k = 'other'", "replaced"),
                              ("DELETE FROM results WHERE rowid = 2", "shorter"),
                              ("DROP TABLE results", "missing")):
            self.sql(change)
            self.assert_refused_untouched(command, '"results" of out.sqlite', fault)
        (self.folder / "out.sqlite").unlink()
        self.assert_refused_untouched(command, "missing")

    def test_the_options_are_checked(self):
        self.assert_refused("in.csv --checkpoint-every 1s", "needs --checkpoint-dir", code=2)
        self.assert_refused("in.csv --checkpoint-dir state --checkpoint-every 0s",
                            "--checkpoint-every", code=2)
        self.assertEqual(self.names(), ["in.csv"])


class Live(Checkpoints):
    def feed(self, text, arguments="--output out.csv", until="watermark"):
        job = self.start(f"- {LIVE} {arguments}")
        job.stdin.write(text.encode())
        job.err.until(until)
        return job

    def stop(self, job):
        job.send_signal(signal.SIGINT)
        self.assertEqual(job.wait(PATIENCE), 0)
        return "\n".join(job.err.rest())

    def test_windows_and_the_watermark_outlast_ctrl_c(self):
        self.assertIn("goes on from checkpoint", self.stop(self.feed("t,k\n1,a\n12,a\n")))
        self.assertEqual(self.read("out.csv").splitlines()[1:], ["0,10,a,1,on-time"])
        log = self.run_weir(f"- {LIVE} --output out.csv", input=b"k,t\na,2\na,13\n").stderr
        self.assertIn("late: a,2\n", log)
        self.assertIn("4 rows read: 3 aggregated, 1 late", log)
        self.assertEqual(self.read("out.csv").splitlines()[1:],
                         ["0,10,a,1,on-time", "10,20,a,2,on-time"])

    def test_ctrl_c_replaces_an_earlier_output_and_the_next_run_adds_to_it(self):
        self.write("out.csv", "earlier\n")
        self.sql("CREATE TABLE results AS SELECT 'earlier'")
        for output, header in ("out.csv", 1), ("out.sqlite", 0):
            shutil.rmtree(self.folder / "state", ignore_errors=True)
            for run in range(1, 4):
                self.stop(self.feed(f"t,k\n{run}1,a\n{run + 1}0,a\n", f"--output {output}"))
                self.assertEqual(len(self.rows(output)), header + run)
        self.assertEqual(self.names(), ["out.csv", "out.sqlite", "state"])

    def test_what_stands_in_place_of_an_empty_output_is_kept_until_the_job_succeeds(self):
        for output in "out.jsonl", "out.sqlite":
            self.start_over()
            self.stop(self.feed("t,k\n1,a\n", f"--output {output}"))
            if output == "out.jsonl":
                self.write(output, "precious\n")
            else:
                self.sql("INSERT INTO results (k) VALUES ('precious')")
            before = self.rows(output)
            job = self.feed("t,k\n12,a\n", f"--output {output}", "watermark 12")
            job.kill()
            job.wait()
            self.assertEqual(self.rows(output), before)
            said = self.run_weir(f"- {LIVE} --output {output}", input=b"t,k\n25,a\n").stderr
            self.assertRegex(said, rf"{output} is not empty, so this job writes to \S+\.partial")
            self.assertNotIn("precious", str(self.rows(output)))
            self.assertGreaterEqual(len(self.rows(output)), 2)

    def test_a_live_output_is_known_by_a_checkpoint_at_its_first_rows(self):
        for output in "out.jsonl", "out.sqlite":
            self.start_over()
            self.stop(self.feed("t,k\n1,a\n", f"--output {output}"))
            saved = set(self.folder.glob("state/checkpoint-*[0-9]"))
            job = self.feed("t,k\n12,a\n", f"--output {output}", "watermark 12")
            until(lambda: set(self.folder.glob("state/checkpoint-*[0-9]")) - saved)
            job.kill()
            job.wait()
            job = self.feed("t,k\n25,a\n", f"--output {output}", "watermark 25")
            until(lambda: len(self.rows(output)) == 2)
            self.assertIn("3 rows read", self.stop(job))

    def test_late_rows_keep_the_columns_of_the_first_run(self):
        outputs = "--output out.csv --late-output late.csv"
        self.stop(self.feed("t,k,note\n20,a,\n1,a,first\n", outputs))
        self.stop(self.feed("note,k,t\nsecond,b,2\n,a,30\n", outputs, "watermark 30"))
        self.assertEqual(self.read("late.csv"), "t,k,note\n1,a,first\n2,b,second\n")

    def test_a_second_process_is_refused(self):
        job = self.feed("t,k\n1,a\n")
        self.assert_refused(f"- {LIVE} --output out.csv", "another job", "state", input=b"")
        self.assert_refused(f"- {LIVE.replace('state', 'other')} --output out.csv",
                            "another job", "out.csv", input=b"")
        self.assertIn("1 row read", self.stop(job))

    def test_a_listener_keeps_its_windows_and_its_watermark(self):
        for rows, sign in ("1,a\n12,a\n", "watermark 12"), ("2,a\n13,a\n20,b\n", "watermark 20"):
            job = self.start(f"--listen 0 {LIVE} --output out.csv --late-output late.csv")
            port = int(job.err.until("listening").split()[-1])
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(f"t,k\n{rows}".encode())
                job.err.until(sign)
                self.stop(job)
        self.assertEqual(self.read("out.csv").splitlines()[1:],
                         ["0,10,a,1,on-time", "10,20,a,2,on-time"])
        self.assertEqual(self.read("late.csv"), "t,k\n2,a\n")

    def test_rows_that_wait_for_witnesses_outlast_their_connection(self):
        command = f"--listen 0 {LIVE} --max-jump 1h --output out.csv"
        for rows in "1,a\n2,a\n", "".join(f"{time},b\n" for time in range(10, 50)):
            job = self.start(command)
            port = int(job.err.until("listening").split()[-1])
            with socket.create_connection(("127.0.0.1", port)) as client:
                deliver(client, f"t,k\n{rows}".encode())
                said = self.stop(job)
        self.assertIn("42 rows read: 42 aggregated", said)
        self.assertIn("0,10,a,2,on-time", self.read("out.csv"))

    def test_a_finished_job_does_not_connect_again(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            command = f"--connect 127.0.0.1:{server.getsockname()[1]} {LIVE} --output out.csv"
            job = self.start(command)
            with server.accept()[0] as connection:
                connection.sendall(b"t,k\n1,a\n")
            self.assertEqual(job.wait(PATIENCE), 0)
        self.assertIn("already finished", self.run_weir(command).stderr)


class Version1(Checkpoints):
    """version-1/ is what the first release left of this job at Ctrl-C. It may never change."""

    COMMAND = f"- {LIVE} --agg count,sum:v --output out.csv --late-output late.csv"

    def test_the_command_goes_on_from_it(self):
        shutil.copytree(Path(__file__).parent / "version-1", self.folder, dirs_exist_ok=True)
        log = self.run_weir(self.COMMAND, input=b"v,k,t\n4,a,13\n5,a,3\n").stderr
        self.assertIn("5 rows read: 3 aggregated, 2 late, 0 rejected; 2 results", log)
        self.assertEqual(self.read("out.csv").splitlines()[1:],
                         ["0,10,a,1,1,on-time", "10,20,a,2,6,on-time"])
        self.assertEqual(self.read("late.csv"), "t,k,v\n2,b,3\n3,a,5\n")
