"""Input past a limit of docs/limits.md is refused before it has used up memory or time."""

import gzip
import os
import resource
import shlex
import subprocess

from support import Case

JOB = "--time t --time-unit s --tumbling 10s --output-time s --workers 2"
MIB = 1 << 20


def cap_memory():
    if not os.environ.get("WEIR_SANITIZE"):  # Sanitizers reserve terabytes.
        resource.setrlimit(resource.RLIMIT_DATA, (320 * MIB, 320 * MIB))


class Limits(Case):
    def run_weir(self, arguments, code=0, **options):
        return super().run_weir(f"{arguments} {JOB}", code, preexec_fn=cap_memory, **options)

    def assert_endless_input_refused(self, start, repeated, message):
        self.write("start", start)
        self.write("repeated", repeated * (MIB // len(repeated)))
        feeder = self.spawn(shlex.split("sh -c 'cat start; while cat repeated; do :; done'"),
                            stdout=subprocess.PIPE)
        with feeder.stdout:
            self.assert_refused("/dev/stdin", message, stdin=feeder.stdout)

    def test_a_row_that_never_ends(self):
        for start, repeated, message in (
            ("", "a", "the first row is longer than 16 MiB"),
            ("t\n", "1", ":2: the row is longer than 16 MiB"),
            ('{"t": 1}\n{"t": "', "a", ":2: the row is longer than 16 MiB"),
            ('t,k\n1,"', "a\n", ":2: column 2: a quote is never closed"),
            ('t,k\n1,"', "x" * 1000 + '\n","', ":2: the row is longer than 16 MiB"),
        ):
            with self.subTest(start):
                self.assert_endless_input_refused(start, repeated, message)

    def test_a_row_that_inflates_to_ten_gigabytes(self):
        self.write("in", gzip.compress(b"t\n") + gzip.compress(b"1" * 10 * MIB) * 1000)
        self.assert_refused("in", "in:2: the row is longer than 16 MiB")

    def test_a_row_may_be_long_and_one_that_is_too_long_can_be_set_aside(self):
        self.write("in", 't,note\n1,"' + "words\n" * 500_000 + '"\n1,' + "a" * 17 * MIB + "\n2,b\n")
        self.assertEqual(self.results("in --rejected-output /dev/null"), ["0,10,2,on-time"])

    def test_columns(self):
        def table(width):
            return "t" + ",c" * (width - 1) + "\n1" + ",x" * (width - 1) + "\n"

        self.write("in", table(16_384))
        self.assertEqual(self.results("in"), ["0,10,1,on-time"])
        self.write("in", table(16_385))
        self.assert_refused("in", "over 16384 columns")
        self.write("in", "t,k\n1" + ",x" * 2 * MIB)
        self.assert_refused("in", "in:2: the row has more than 16384 columns")

    def test_nesting(self):
        def nested(depth):
            return '{"t": 1, "a": ' + "[" * depth + "]" * depth + "}\n"

        self.write("in", nested(1000))
        self.assertEqual(self.results("in"), ["0,10,1,on-time"])
        self.write("in", nested(2 * MIB))
        self.assert_refused("in", "in:1: ", "too deep")

    def test_files(self):
        self.write("a", "t\n")
        self.assert_refused("a " * 65_537, "from 1 to 65536 files", code=2)

    def test_quotes_that_chain_many_lines_are_not_gone_over_again_for_each(self):
        self.write("in", "t,k\n" + 'a","b\n' * 1_000_000 + "1,k\n")
        self.assertEqual(self.results("in --rejected-output /dev/null"), ["0,10,1,on-time"])

    def test_the_rows_behind_a_stray_quote_come_a_few_at_a_time_and_keep_their_lines(self):
        self.write("in", 't,k\n1,"\n' + "1,a\n" * 200_000 + "soon,a\n")
        self.assertEqual(self.results("in --rejected-output bad.csv"), ["0,10,200000,on-time"])
        self.assertEqual([row.split(",")[1] for row in self.read("bad.csv").splitlines()],
                         ["line", "2", "200003"])


class Headers(Case):
    def test_the_widest_headers_merge(self):
        names = [f"c{i}" for i in range(24_576)]
        for path, own in ("a", names[:16_384]), ("b", names[:8191:-1]):
            self.write(path, ",".join(own) + "\n" + ",".join(own).upper() + "\n")
        header, *rows = [line.split(",") for line in self.run_weir("a b").stdout.splitlines()]
        self.assertEqual(sorted(header), sorted(names))
        placed = [sum(cell == name.upper() for cell, name in zip(row, header)) for row in rows]
        self.assertEqual(placed, [16_384, 16_384])

    def test_a_name_that_is_repeated_keeps_its_order(self):
        self.write("a", "x,y,x\n1,2,3\n")
        self.write("b", "z,X,x,x\n4,5,6,7\n")
        self.assertEqual(sorted(self.run_weir("a b").stdout.splitlines()),
                         ["1,2,3,,", "5,,6,4,7", "x,y,x,z,x"])
