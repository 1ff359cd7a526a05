"""What is refused, and what is kept secret."""

from topics import WINDOWS, Topics, events, needs_faults

SECRET = "correct-horse"


class Options(Topics):
    def test_options_that_make_no_sense_are_refused(self):
        url, rows = self.url(self.topic(2)), self.save(events(1))
        windows = f"{url} --until-end --time time --tumbling 1m"
        for arguments, part in (
            (f"{rows} --until-end", "--until-end needs a kafka:// input"),
            (f"{rows} {WINDOWS} --bound writers", "needs a kafka:// input"),
            (f"{rows} --kafka-config file", "needs a kafka:// input or output"),
            (f"{rows} --time time --bound 1s --output-watermarks", "needs --output kafka://"),
            (f"{rows} -o {url} --output-watermarks", "needs --bound"),
            (f"{rows} -o {url} --output-format sqlite", "CSV, TSV or JSON"),
            (f"{rows} -o {url} --select size --key user", 'key "user" is no field'),
            (f"{url} {rows}", "the only input"),
            (f"{url} -o {url}", "both input and output"),
            (f"{url} --rejected-output {url.replace('127.0.0.1', 'localhost')}", "both input"),
            (f"{rows} -o {url} --table rows", "--table is for a SQLite file"),
            (f"{url} --from-end --until-end", "cannot be used together"),
            (f"{url} {WINDOWS}", "a live source needs --bound"),
            (f"{url} --instance 2", "such as 1/3"),
            (f"{url} --instance 0/2", '--instance: "0"'),
            (f"{url} --instance 3/2", '--instance: "3"'),
            (f"{url} --instance 1/3", "it has 2 partitions"),
            (f"{windows} --instance 1/2", "no --key"),
            (f"{windows} --instance 1/2 --key user --top 3", "--top would cover only some"),
            (f"kafka://{self.brokers}", "kafka://HOST:PORT/TOPIC"),
            ("kafka:///topic", "kafka://HOST:PORT/TOPIC"),
            (f"{url}/more", "a topic's name is"),
        ):
            with self.subTest(arguments):
                self.assert_refused(arguments, part, code=2)


class Properties(Topics):
    def test_a_mistake_is_placed_but_not_quoted(self):
        for line, part in (
            (f"sasl.pasword={SECRET}", "sasl.pasword is not a property"),
            (f"security.protocol={SECRET}", "security.protocol cannot have this value"),
            (f"sasl.jaas.config=Login required password={SECRET};", "for Java's client"),
            (SECRET, "not NAME=VALUE"),
            (f"{SECRET}==", "the name is not a property"),
        ):
            with self.subTest(line):
                self.write("client", f"# A comment\n{line}\n")
                said = self.run_weir(f"{self.url('any')} --kafka-config client", code=2).stderr
                self.assertRegex(said, f"client:2: .*{part}")
                self.assertNotIn(SECRET, said)

    def test_lines_may_end_in_any_way(self):
        for end in "\n", "\r\n", "\r":
            self.write("client", end.join(["# A comment", "", "linger.ms=soon", ""]))
            self.assert_refused(f"{self.url('any')} --kafka-config client", "client:3: ", code=2)

    def test_a_secret_in_place_of_the_file_is_not_repeated(self):
        for mistake, code, part in ((f"--kafka-config {SECRET}", 1, "No such file"),
                                    (f"--kafka-config=sasl.password={SECRET}", 1, "No such file"),
                                    (f"-Xsasl.password={SECRET}", 2, "unknown option")):
            said = self.run_weir(f"{self.url('any')} {mistake}", code).stderr
            self.assertIn(part, said)
            self.assertNotIn(SECRET, said)

    def test_a_password_in_a_url_is_refused_and_not_repeated(self):
        said = self.run_weir(f"kafka://ann:{SECRET}@{self.brokers}/any", code=2).stderr
        self.assertIn("file of properties", said)
        self.assertNotIn(SECRET, said)

    def test_secrets_are_in_no_log_trace_or_checkpoint(self):
        source, sink, rows = self.topic(1), self.topic(1), events(20)
        self.feed(source, rows)
        self.write("client", f"\ufeffsasl.password = {SECRET}\r\n\r\nssl.key.password={SECRET}\r\n"
                             "group.id=others\r\ndebug=all")
        done = self.run_weir(f"{self.url(source)} --until-end -o {self.url(sink)} --time time "
                             "--kafka-config client --checkpoint-dir state --trace trace.jsonl")
        self.assertEqual(self.rows(sink), rows)
        self.assertEqual(done.stderr.count("\n"), 1, done.stderr)
        kept = [self.folder / "trace.jsonl", *self.folder.glob("state/*")]
        self.assertGreater(len(kept), 1)
        self.assertEqual([path for path in kept if SECRET.encode() in path.read_bytes()], [])

    @needs_faults
    def test_sasl_and_tls_are_asked_for_and_their_failure_is_reported(self):
        # The built-in cluster speaks neither.
        for protocol in "sasl_plaintext", "ssl":
            self.write("client", f"security.protocol={protocol}\nsasl.mechanism=PLAIN\n"
                                 f"sasl.username=ann\nsasl.password={SECRET}\n"
                                 "socket.connection.setup.timeout.ms=3000")
            said = self.run_weir(f"{self.url('any')} --kafka-config client", code=1).stderr
            self.assertIn(f"{protocol}://", said.splitlines()[-1])
            self.assertNotIn(SECRET, said)
