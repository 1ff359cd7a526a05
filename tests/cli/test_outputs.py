"""Results, late rows and bad rows all arrive, and no earlier file is harmed."""

import contextlib
import csv
import gzip
import json
import os
import sqlite3
import subprocess

from support import PATIENCE, WEIR, Case, Screen

JOB = "--time time --time-unit s --key key --tumbling 10s --bound 0s"
EVENTS = 'time,key,note\n1,a,x\n12,a,y\n2,a,"late, \x1b[2J"\n'
RESULTS = ("window_start,window_end,key,count,firing\n"
           "1970-01-01T00:00:00Z,1970-01-01T00:00:10Z,a,1,on-time\n"
           "1970-01-01T00:00:10Z,1970-01-01T00:00:20Z,a,1,on-time\n")


class WithEvents(Case):
    def setUp(self):
        super().setUp()
        self.write("in.csv", EVENTS)

    def query(self, name, sql):
        with contextlib.closing(sqlite3.connect(self.folder / name)) as database:
            return database.execute(sql).fetchall()


class Formats(WithEvents):
    def test_the_extension_chooses_the_format(self):
        for name in "out.csv", "out.tsv", "out.csv.gz", "out.jsonl", "out.sqlite":
            self.assertEqual(self.run_weir(f"in.csv {JOB} --output {name}").stdout, "")
        self.assertEqual(self.read("out.csv"), RESULTS)
        self.assertEqual(self.read("out.tsv"), RESULTS.replace(",", "\t"))
        self.assertEqual(gzip.decompress((self.folder / "out.csv.gz").read_bytes()).decode(),
                         RESULTS)
        first = {"window_start": "1970-01-01T00:00:00Z", "window_end": "1970-01-01T00:00:10Z",
                 "key": "a", "count": 1, "firing": "on-time"}
        self.assertEqual(json.loads(self.read("out.jsonl").splitlines()[0]), first)
        self.assertEqual(self.query("out.sqlite", "SELECT * FROM results")[0],
                         tuple(first.values()))
        self.assert_refused(f"in.csv {JOB} --output out.xlsx", "out.xlsx", ".csv", code=2)

    def test_sqlite_takes_a_header_that_repeats_a_name(self):
        self.write("in.csv", "a,A,,\n1,2,3,4\n")
        self.run_weir("in.csv --output out.db")
        self.assertEqual(self.query("out.db", 'SELECT a, A_2, "", _4 FROM results'),
                         [("1", "2", "3", "4")])

    def test_sqlite_keeps_every_row_in_order_however_wide(self):
        for width in 1, 7, 256, 300:
            rows = [tuple(f'{row}"{i}' for i in range(width)) for row in range(777)]
            with open(self.folder / "in.csv", "w", newline="") as file:
                csv.writer(file).writerows([[f"c{i}" for i in range(width)], *rows])
            self.run_weir("in.csv --output out.db")
            self.assertTrue(self.query("out.db", "SELECT * FROM results") == rows, width)

    def test_sqlite_replaces_only_its_table_and_takes_names_as_text(self):
        self.query("out.db", "CREATE TABLE other (x)")
        self.write("in.csv", '"a""); DROP TABLE other; --"\n\');--\n')
        for _ in range(2):
            self.run_weir("in.csv --delimiter , --output out.db --table 'my \"rows'")
        self.assertEqual(self.query("out.db", 'SELECT * FROM "my ""rows"'), [("');--",)])
        self.assertEqual(self.query("out.db", "SELECT * FROM other"), [])

    def test_a_table_is_only_for_sqlite(self):
        self.assert_refused("in.csv --output out.csv --table rows", "--table", "out.csv", code=2)
        self.run_weir("in.csv --output out --output-format sqlite --table rows")
        self.assertEqual(self.names(), ["in.csv", "out"])

    def test_a_terminal_gets_an_aligned_table_that_it_cannot_obey(self):
        screen = Screen(self)
        self.run_weir("in.csv --select note,time --time time --time-unit s --output-time ms",
                      stdout=screen.terminal)
        self.assertEqual(screen.rest().splitlines(),
                         ["note              time",
                          "x                 1000",
                          "y                12000",
                          "late, \\x1b[2J     2000"])

    def test_json_is_forwarded_as_json_unless_columns_are_selected(self):
        self.write("in.jsonl", '{"a": {"b": [1, 2]}, "c": true}\n')
        self.assertEqual(self.run_weir("in.jsonl").stdout, self.read("in.jsonl"))
        self.assertEqual(self.run_weir("in.jsonl --select c,a.b").stdout, 'c,a.b\ntrue,"[1,2]"\n')

    def test_dev_stdout_is_written_in_place(self):
        with open(self.folder / "log", "a") as log:
            print("before", file=log, flush=True)
            self.run_weir(f"in.csv {JOB} --output /dev/stdout", stdout=log)
        self.assertEqual(self.read("log"), "before\n" + RESULTS)


class RowsSetAside(WithEvents):
    def test_late_rows_go_to_standard_error_whole(self):
        done = self.run_weir(f"in.csv {JOB}")
        self.assertEqual(done.stdout, RESULTS)
        late, summary = done.stderr.splitlines()
        self.assertEqual(late, 'late: 2,a,"late, \\x1b[2J"')
        self.assertIn("3 rows read: 2 aggregated, 1 late, 0 rejected; 2 results", summary)

    def test_dropped_rows_are_still_counted(self):
        message = self.run_weir(f"in.csv {JOB} --drop-late").stderr
        self.assertNotIn("late:", message)
        self.assertIn("1 late", message)

    def test_without_a_bound_nothing_is_late(self):
        self.run_weir(f"in.csv {JOB.replace('--bound 0s', '')} --late-output late.csv")
        self.assertEqual(self.read("late.csv"), "time,key,note\n")

    def test_late_rows_of_files_with_other_columns_lose_none(self):
        self.write("more.csv", "KEY;extra;time\nb;1;30\nb;2,5;3\n")
        self.run_weir(f"in.csv more.csv {JOB} --late-output late.csv")
        self.assertCountEqual(csv.DictReader(self.read("late.csv").splitlines()),
                              [{"time": "2", "key": "a", "note": "late, \x1b[2J", "extra": ""},
                               {"time": "3", "key": "b", "note": "", "extra": "2,5"}])

    def test_late_rows_can_be_written_in_any_format(self):
        self.run_weir(f"in.csv {JOB} --late-output late.jsonl")
        self.assertEqual(json.loads(self.read("late.jsonl")),
                         {"time": "2", "key": "a", "note": "late, \x1b[2J"})
        self.run_weir(f"in.csv {JOB} --late-output late.db")
        self.assertEqual(self.query("late.db", "SELECT time, key FROM late"), [("2", "a")])

    def test_results_and_rows_set_aside_can_share_a_database(self):
        rows = "time,key\n" + "".join(f"{i}0,a\n0,a\n" for i in range(1, 5001))
        outputs = f"{JOB} --output all.db --late-output ./all.db"
        counts = "SELECT (SELECT count(*) FROM results), (SELECT count(*) FROM late)"
        self.run_weir(f"- {outputs} --rejected-output all.db", input=f"{rows}x,a\n".encode())
        self.assertEqual(self.query("all.db", counts), [(5000, 5000)])
        self.assertEqual(self.query("all.db", "SELECT text FROM rejected"), [("x,a",)])
        self.run_weir(f"in.csv {outputs}")
        self.write("in.csv", f"{rows}x,a\n")
        self.assert_refused(f"in.csv {outputs}", "in.csv:10002")
        self.assert_refused(f"in.csv {outputs} --table LATE", "the same table", code=2)
        self.assert_refused(f"in.csv {outputs} --output-format csv", "the same file", code=2)
        self.assertEqual(self.query("all.db", counts), [(2, 1)])

    def test_bad_rows_are_collected_with_their_places(self):
        self.write("in.csv", 'time,key\nsoon,a\n1,"a\n2,a\n3\n')
        done = self.run_weir(f"in.csv {JOB} --rejected-output bad.csv")
        self.assertIn("4 rows read: 1 aggregated, 0 late, 3 rejected", done.stderr)
        bad = list(csv.DictReader(self.read("bad.csv").splitlines()))
        self.assertEqual([(row["origin"], row["line"], row["text"]) for row in bad],
                         [("in.csv", "2", "soon,a"), ("in.csv", "3", '1,"a'), ("in.csv", "5", "3")])
        self.assertIn('"soon" is not a time', bad[0]["reason"])


class Safety(WithEvents):
    def test_an_output_that_is_an_input_is_refused(self):
        os.symlink("in.csv", self.folder / "soft.csv")
        os.link(self.folder / "in.csv", self.folder / "hard.csv")
        for output in ("--output in.csv", "--late-output ./soft.csv", "--rejected-output hard.csv"):
            self.assert_refused(f"in.csv {JOB} {output}", "cannot also be an input", code=2)
        with open(self.folder / "in.csv", "a") as file:
            self.assert_refused("in.csv", "cannot also be an input", code=2, stdout=file)
        self.assertEqual(self.read("in.csv"), EVENTS)

    def test_two_outputs_to_one_file_are_refused(self):
        self.assert_refused(f"in.csv {JOB} --output a.csv --late-output ./a.csv", "same file",
                            code=2)

    def test_a_failed_run_leaves_things_as_they_were(self):
        self.run_weir(f"in.csv {JOB} --output out.csv --late-output late.db")
        self.write("in.csv", "time,key\n" + "".join(f"{i},a\n0,a\n" for i in range(50000)) + "x,a")
        self.assert_refused(f"in.csv {JOB} --output out.csv --late-output late.db", "in.csv:100002")
        self.assert_refused(f"in.csv {JOB} --output new.db --late-output new.csv", "in.csv:100002")
        self.assertEqual(self.read("out.csv"), RESULTS)
        self.assertEqual(self.query("late.db", "SELECT count(*) FROM late"), [(1,)])
        self.assertEqual(self.names(), ["in.csv", "late.db", "out.csv"])

    def test_a_file_that_is_no_database_is_left_alone(self):
        self.write("notes.db", EVENTS * 10)
        self.assert_refused("in.csv --output notes.db", "notes.db", "not a database")
        self.assertEqual(self.read("notes.db"), EVENTS * 10)

    def test_a_full_disk_or_a_missing_directory_is_an_error(self):
        self.assert_refused("in.csv --output /dev/full", "No space left")
        self.assert_refused("in.csv --output absent/out.csv", "absent/out.csv", "No such file")

    def test_late_rows_with_nowhere_to_go_fail_the_job(self):
        self.run_weir(f"in.csv {JOB} --output out.csv", code=1, preexec_fn=lambda: os.close(2))
        self.assertEqual(self.names(), ["in.csv"])

    def test_a_closed_pipe_ends_quietly(self):
        self.write("in.csv", "a\n" * 500000)
        process = self.spawn([WEIR, "run", "in.csv"], stdout=subprocess.PIPE,
                             stderr=subprocess.PIPE)
        process.stdout.readline()
        process.stdout.close()
        with process.stderr:
            self.assertEqual(process.stderr.read(), b"")
        self.assertEqual(process.wait(PATIENCE), 0)
