"""Files as people have them give the same results as clean ones, or a message with the cause."""

import gzip
import itertools
import json
import os
import random
import resource
import threading

from support import Case

JOB = "--time time --key key --tumbling 10s --agg count,sum:value --output-time s"
CLEAN = ("time,key,value\n"
         "2024-03-15T10:00:01Z,é,1.5\n"
         "2024-03-15T10:00:02Z,b,1200\n"
         "2024-03-15T10:00:17Z,é,-3\n")
EXPECTED = ["1710496800,1710496810,b,1,1200,on-time",
            "1710496800,1710496810,é,1,1.5,on-time",
            "1710496810,1710496820,é,1,-3,on-time"]
ROWS = [line.split(",") for line in CLEAN.splitlines()]
BODY = CLEAN.split("\n", 1)[1]
JSON = "".join(json.dumps({"time": time, "key": key, "value": json.loads(value)}) + "\n"
               for time, key, value in ROWS[1:])


def table(cell="{}", delimiter=",", rows=ROWS):
    return "".join(delimiter.join(map(cell.format, row)) + "\n" for row in rows)


SAME = {
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "bars": table(delimiter="|"),
    "decimal commas": table(delimiter=";").replace("1.5", "1,5"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"'),
    "thousands": table(delimiter=";").replace("1.5", "1,5").replace("1200", "1.200,0"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "title": "Sales, March\n\n" + CLEAN,
    "padded title": "Sales;;\n;;\n" + table(delimiter=";"),
    "notes": "# Exported: today\ntime,noon\nsep=,\n" + CLEAN,
    "header case and spaces": " Time ,KEY,Value \n" + BODY,
    "all quoted": table('"{}"'),
    "spaces around quotes": table(' "{}" '),
    "other order": table(rows=[row[::-1] for row in ROWS]),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter in the rows": "time,key,value\n" + BODY.replace("\n", ",\n"),
    "inch marks": table(rows=[[*row, '5" disk'] for row in ROWS]),
    "quotes between tabs": table(delimiter="\t", rows=[[*row, '"Weird" Al'] for row in ROWS]),
    "offsets": CLEAN.replace("T10", " 11").replace("Z", ".000+0100"),
    "epoch numbers": CLEAN.replace("2024-03-15T10:00:", "17104968").replace("Z", ".25"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in members": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "gzip padded with zeros": gzip.compress(CLEAN.encode()) + bytes(512),
    "joined files": ("\ufeff" + table(rows=ROWS[:2]) + "\ufeff" + table(rows=ROWS[:1] + ROWS[2:])
                     + "\x1a"),
    "no-break spaces in the header": "\xa0time,key\xa0 ,value\n" + BODY,
    "times from Go": CLEAN.replace("T10", " 11").replace("Z", " +0100 CET"),
    "JSON Lines": JSON,
    "joined JSON Lines": "\ufeff" + JSON.replace("\n", "\n\ufeff"),
    "JSON from Python": JSON.replace("}", f', "a": [NaN, -Infinity], "b": {10 ** 30}}}'),
    "JSON Lines from Windows": "\ufeff" + JSON.replace("\n", "\r\n\r\n"),
    "JSON numbers in quotes": JSON.replace("1200", '"1200"'),
    "JSON in another case": JSON.replace('"key"', '"Key"'),
}

REFUSED = {
    "in:3: column \"value\": \"12O0\" is not a number (--rejected-output":
        CLEAN.replace("1200", "12O0"),
    "in:3: column \"value\": \"1,200\" leaves the decimal mark in doubt (--decimal":
        CLEAN.replace("1200", '"1,200"'),
    "day or the month first (--time-format": CLEAN.replace("2024-03-15T", "15/03/2024 "),
    "in:2: column \"time\": \"01\" is a time in no evident unit (--time-unit":
        CLEAN.replace("2024-03-15T10:00:", "").replace("Z", ""),
    "in:5: column \"time\": \"Total\" is not a time": CLEAN + "Total,,1198.5\n",
    "in:5: column \"time\": \"\" is a missing value": CLEAN + ",b,1\n",
    "in:3: \"2024-03-15T10:00:02Z,b\" has 2 columns, not 3": CLEAN.replace(",1200", ""),
    "in:3: \"2024-03-15T10:00:02Z,b,1,200\" has 4 columns": CLEAN.replace("1200", "1,200"),
    "in:3: column 2: a quote is never closed": CLEAN.replace(",b", ',"b'),
    "in: no column \"value\"; did you mean \"valeu\"?": CLEAN.replace("value", "valeu"),
    "(--no-header or --columns": BODY,
    "(--delimiter": table(delimiter="~"),
    "two columns are called \"key\"": table(rows=[[*row, row[1]] for row in ROWS]),
    "in:2: \"\\xe9,1.5\" is not UTF-8 (--encoding": CLEAN.encode("latin-1"),
    "in: is not UTF-8 text (--encoding": CLEAN.encode("utf-16"),
    "the gzip data is cut short": gzip.compress(CLEAN.encode())[:-6],
    "a ZIP archive or a workbook": b"PK\x03\x04\x14\x00",
    "is a JSON array": json.dumps([{"time": 1}], indent=1),
    "(jq -c . puts": json.dumps({"time": 1}, indent=1),
    "columns (--delimiter": table('"{}"', delimiter=" "),
    "in:2: not a JSON object": JSON.replace("1200}", "1200,}"),
    "in:1: no member \"time\"; did you mean \"times\"?": JSON.replace("time", "times"),
    "no row has a member \"key\"; did you mean \"keys\"?": JSON.replace("key", "keys"),
}


class Oddities(Case):
    def test_ordinary_files_just_work(self):
        for name, content in SAME.items():
            with self.subTest(name):
                self.write("in", content)
                self.assertEqual(self.results(f"in {JOB}"), EXPECTED)
                piped = (self.folder / "in").read_bytes()
                self.assertEqual(self.results(f"- {JOB} --bound 1m", input=piped), EXPECTED)

    def test_the_rest_get_a_message_that_names_the_cause(self):
        for message, content in REFUSED.items():
            with self.subTest(message):
                self.write("in", content)
                self.assert_refused(f"in {JOB}", message)

    def test_the_flag_that_a_message_names_settles_it(self):
        for flags, content in {
            "--encoding latin1": CLEAN.encode("latin-1"),
            "--encoding utf-16": gzip.compress(CLEAN.encode("utf-16")),
            "--delimiter '~'": table(delimiter="~"),
            "--columns time,key,value": BODY,
            "--decimal .": CLEAN.replace("1200", '"1,200"'),
            "--time-format '%d/%m/%Y %H:%M:%SZ'": CLEAN.replace("2024-03-15T", "15/03/2024 "),
        }.items():
            with self.subTest(flags):
                self.write("in", content)
                self.assertEqual(self.results(f"in {JOB} {flags}"), EXPECTED)

    def test_columns_without_a_header_are_numbered_from_one(self):
        self.write("in", BODY)
        self.assertEqual(self.results("in --no-header --time 1 --key 2 --tumbling 10s "
                                      "--agg count,sum:3 --output-time s"), EXPECTED)

    def test_a_row_of_data_is_never_taken_for_the_header(self):
        self.write("in", "5,7\n1,2\n3,4\n")
        self.assert_refused("in --time 1 --time-unit s --tumbling 5s", "--no-header")
        self.write("in", "name,city\nann,Oslo\nbob,Rome\n")
        self.assert_refused("in --key ann --count-window 1", 'no column "ann" among "name"')

    def test_keys_stay_text_and_values_may_be_missing(self):
        self.write("in", 'time,key,value\n1,007,1\n1,7,NA\n1,NA,null\n1,,2\n1,"",\n')
        self.assertEqual(self.results(f"in {JOB} --time-unit s"),
                         ["0,10,,2,2,on-time", "0,10,007,1,1,on-time", "0,10,7,1,,on-time",
                          "0,10,NA,1,,on-time"])

    def test_ten_digits_that_may_be_a_date_are_not_taken_for_seconds(self):
        job = "in --time t --tumbling 1d"
        for content in ("t\n2024031510\n2024031523\n", "t\n2403151059\n",
                        '{"t": 2024031510}\n{"t": "2024031511"}'):
            self.write("in", content)
            self.assert_refused(job, "may be a date or seconds", "--time-format", "--time-unit")
        self.assertIn("\n2024-03-15T", self.run_weir(f"{job} --time-format %Y%m%d%H").stdout)
        self.assertIn("\n2034-02-20T", self.run_weir(f"{job} --time-unit s").stdout)
        self.write("in", "t\n2024031510\n2024031530\n")
        self.assertIn("\n2034-02-20T", self.run_weir(job).stdout)

    def test_a_decimal_may_first_come_far_down_a_column_of_integers(self):
        self.write("in", "time;key;value\n" + "1;a;1\n" * 100000 + "1;a;0,5\n")
        self.assertEqual(self.results(f"in {JOB} --time-unit s"),
                         ["0,10,a,100001,100000.5,on-time"])

    def test_a_file_is_not_read_with_both_decimal_marks(self):
        self.write("in", "time\tkey\tvalue\n1\ta\t1.234\n" + "1\ta\t1\n" * 100000 + "1\ta\t0,5\n")
        self.assert_refused(f"in {JOB} --time-unit s", "in:100003:", "--decimal")

    def test_stray_quotes_between_tabs_do_not_swallow_rows(self):
        self.write("in", 'time\tkey\tvalue\tnote\n1\ta\t1\t"two\nlines"\n'
                         '1\ta\t2\t"So\n1\ta\t4\tx\n1\ta\t8\t5"\n')
        self.assert_refused(f"in {JOB} --time-unit s", "in:4: a pair of quotes joins", "--format")
        self.assertEqual(self.results(f"in {JOB} --time-unit s --format csv"),
                         ["0,10,a,2,3,on-time"])

    def test_letter_case_does_not_count_in_any_alphabet(self):
        self.write("in", "ВРЕМЯ,TEMPÉRATURE\n1,2\n")
        self.assertEqual(self.results("in --time время --time-unit s --tumbling 5s "
                                      "--agg sum:température --output-time s"), ["0,5,2,on-time"])

    def test_a_name_may_hold_a_comma(self):
        self.write("in", "Site, name;Temp, C\na;1\na;2\n")
        done = self.run_weir(r"in --count-window 2 --key 'Site\, name' --agg 'sum:Temp\, C,count'")
        self.assertEqual(done.stdout, 'Site; name,"sum_Temp, C",count,firing\na,3,2,on-time\n')

    def test_missing_values_are_known_as_pandas_and_printf_write_them(self):
        self.write("in", "time,key,value\n1,a,<NA>\n1,a,-nan\n1,a,2\n")
        self.assertEqual(self.results(f"in {JOB} --time-unit s"), ["0,10,a,3,2,on-time"])

    def test_a_repeated_header_is_no_row_even_if_it_could_be(self):
        self.write("in", ("key,note\n" + "a,b\n" * 5000) * 3)
        self.assertEqual(self.results("in --key key --count-window 20000"), ["a,15000,cut-short"])

    def test_json_times_and_keys_keep_every_digit(self):
        row = '{"time":1710496809.999999999,"key":%s,"value":%s%s}\n'
        cells = [("1.10", "1.5"), ("1.1", "NaN"), ("89014103211118510720", "1"), ("1.10", "2")]
        for name, extra in {"one shape": "", "many shapes": ',"n%d":0'}.items():
            with self.subTest(name):
                self.write("in", "".join(row % (*cells[i % 4], extra and extra % i)
                                         for i in range(400)))
                self.assertEqual(self.results(f"in {JOB}"),
                                 ["1710496800,1710496810,1.1,100,,on-time",
                                  "1710496800,1710496810,1.10,200,350,on-time",
                                  "1710496800,1710496810,89014103211118510720,100,100,on-time"])

    def test_forwarded_rows_are_tidied(self):
        self.write("in", 'a,b\r\n1 2,x\r\n 1,x\r\n1 ,x\r\n1, x\r\n1,x \r\n5",x\r\n1,x,,\r\n')
        self.write("turned", "b,a\nx,1\n")
        self.assertEqual(self.results("in turned"), ['"5""",x', "1 2,x"] + ["1,x"] * 6)

    def test_a_selected_time_may_be_in_another_case(self):
        self.write("in", CLEAN)
        self.assertEqual(self.results("in --time Time --select time --output-time s"),
                         ["1710496801", "1710496802", "1710496817"])

    def test_json_paths_reach_into_objects_and_arrays(self):
        self.write("in.jsonl", '{"a":{"t":1,"k":5},"x":[{"t":99}],"v.w":[0,2]}\n'
                               '{"x":1,"a":{"k":null,"t":2.5},"v.w":[0,3]}\n'
                               '{"a":{"t":"3"}}\n')
        self.assertEqual(self.results("in.jsonl --time a.t --time-unit s --key a.k --tumbling 10s "
                                      "--agg count,sum:v.w.1 --output-time s"),
                         ["0,10,,2,3,on-time", "0,10,5,1,2,on-time"])

    def test_a_json_row_is_exactly_one_line(self):
        for before, bad in itertools.product(
                ['{"a":1}\n', '{"b":1}\n' + '{"a":1}\n' * 20],
                ['{"a":2} {"a":3}', '{"a":\n2}', '{"a":"2', '{"a":2},', "2", '{"a":[2}', "{"]):
            with self.subTest(before + bad):
                self.write("in.jsonl", f'{before}{bad}\n {{"a":4}} \n')
                done = self.run_weir("in.jsonl --rejected-output bad.jsonl")
                self.assertEqual(done.stdout, before + ' {"a":4} \n')
                rejected = map(json.loads, self.read("bad.jsonl").splitlines())
                self.assertEqual([row["text"] for row in rejected], bad.split("\n"))

    def test_cells_come_through_as_they_were_written(self):
        self.write("in.csv", 'a,b\r\n"x, ""y""","1\r\n2"\r\n007,""\r\n"{""k"": 1}",ʤ')
        lines = self.run_weir("in.csv --output-format jsonl").stdout.splitlines()
        self.assertEqual([json.loads(line) for line in lines],
                         [{"a": 'x, "y"', "b": "1\r\n2"}, {"a": "007", "b": ""},
                          {"a": '{"k": 1}', "b": "ʤ"}])

    def test_a_title_is_not_forwarded_as_the_header(self):
        self.write("in", SAME["padded title"])
        self.assertEqual(self.run_weir("in").stdout, CLEAN)

    def test_a_file_with_no_rows_gives_only_a_header(self):
        for content in "", "time,key,value":
            self.write("in", content)
            self.assertEqual(self.run_weir(f"in {JOB}").stdout,
                             "window_start,window_end,key,count,sum_value,firing\n")


class Inputs(Case):
    def test_what_cannot_be_opened_is_named(self):
        self.assert_refused(f"absent.csv {JOB}", "absent.csv: No such file")
        self.assert_refused(f"'*.csv' {JOB}", "*.csv: no file matches")
        self.assert_refused(f". {JOB}", "is a directory")

    def test_a_name_with_brackets_is_no_pattern(self):
        self.write("in[1].csv", CLEAN)
        self.assertEqual(self.results(f"'in[1].csv' {JOB}"), EXPECTED)

    def test_a_thousand_files_need_few_descriptors(self):
        for i in range(1000):
            text = ("time,key,value\n" + "1,a,1\n" * 3000 if i % 100 == 0
                    else "value;key;time\n1;a;2\n").encode()
            self.write(f"{i}.csv", gzip.compress(text) if i % 3 == 0 else text)
        self.assertEqual(
            self.results(f"'*.csv' {JOB} --time-unit s --bound 1s",
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))),
            ["0,10,a,30990,30990,on-time"])

    def test_a_fifo_and_redirected_input_are_replayed(self):
        os.mkfifo(self.folder / "fifo")
        threading.Thread(target=self.write, args=("fifo", CLEAN), daemon=True).start()
        self.assertEqual(self.results(f"fifo {JOB}"), EXPECTED)
        self.assertEqual(self.results(f"/dev/stdin {JOB}", input=CLEAN.encode()), EXPECTED)
        self.write("in", CLEAN)
        with open(self.folder / "in") as file:
            self.assertEqual(self.results(f"- {JOB}", stdin=file), EXPECTED)

    def test_a_large_file_gives_the_same_late_rows_on_any_number_of_workers(self):
        draw = random.Random(1).randrange
        rows = [(i - draw(300), f'"k\n{draw(5)}"' if draw(3) else "k") for i in range(60000)]
        self.write("in", "time,key\n" + "".join(f"{time},{key}\n" for time, key in rows))
        late, watermark = [], -1000
        for time, key in rows:
            if time // 100 * 100 + 100 <= watermark:
                late.append(f"{time},{key}\n")
            watermark = max(watermark, time - 200)
        for workers in 1, 2, 5:
            self.run_weir("in --time time --time-unit ms --tumbling 100ms --bound 200ms "
                          f"--late-output late.csv --workers {workers}")
            self.assertEqual(self.read("late.csv"), "time,key\n" + "".join(late))

    def test_line_numbers_count_the_breaks_inside_quotes(self):
        self.write("in", "Title\ntime,key,value\n" + '1,"a\nb",1\n' * 50000 + "1,a,x\n")
        self.assert_refused(f"in {JOB} --time-unit s", "in:100003:")
