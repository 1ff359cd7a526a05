"""One process writes a topic."""

import json

from topics import JAVA, START, WINDOWS, Topics, event, events, needs_faults

NOT_AUTHORISED = 29
NOT_LEADER = 6


class Sink(Topics):
    def test_results_are_json_under_their_key(self):
        topic = self.topic(2)
        self.run_weir(f"{self.save([event(START, size=5)])} {WINDOWS} -o {self.url(topic)}")
        (message,) = self.messages(topic)
        self.assertEqual(message.key, "ann")
        self.assertEqual(json.loads(message.value),
                         {"window_start": START, "window_end": START + 10, "user": "ann",
                          "count": 1, "sum_size": 5, "firing": "on-time"})

    def test_results_may_be_csv(self):
        topic, rows = self.topic(3), events(500)
        self.run_weir(f"{self.save(rows)} {WINDOWS} -o {self.url(topic)} --output-format csv")
        self.assertEqual(sorted(each.value for each in self.messages(topic)), self.expected(rows))

    def test_keys_go_where_java_puts_them(self):
        # The hashes are those that the tests of Kafka's own Utils.murmur2 expect.
        hashes = {"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536,
                  "abc": 479470107}
        rows = self.save(event(START, user) for user in hashes)
        for options in ("", "--time time --bound 0s --output-watermarks"):
            topic = self.topic(7)
            self.run_weir(f"{rows} --key user -o {self.url(topic)} {options}")
            self.assertEqual({m.key: int(m.partition) for m in self.messages(topic) if m.value},
                             {key: (code & 0x7FFFFFFF) % 7 for key, code in hashes.items()})

    def test_a_small_queue_slows_the_job_and_keeps_the_order(self):
        ours, theirs, rows = self.topic(3), self.topic(3), events(2000)
        self.write("small", "queue.buffering.max.messages=50")
        self.run_weir(f"{self.save(rows)} --key user -o {self.url(ours)} --kafka-config small")
        self.feed(theirs, rows, *JAVA)

        def contents(topic):
            found = [(each.partition, each.key, each.value) for each in self.messages(topic)]
            return sorted(found, key=lambda each: each[0])

        self.assertEqual(contents(ours), contents(theirs))

    def test_rows_set_aside_may_go_to_a_topic(self):
        late, rows = self.topic(1), [event(START + 60), event(START, "bob")]
        self.run_weir(f"{self.save(rows)} {WINDOWS} --bound 0s --late-output {self.url(late)}")
        self.assertEqual(self.rows(late), rows[1:])

    def test_a_message_that_is_too_large_is_an_error(self):
        rows = self.save([event(START, "x" * 2_000_000)])
        self.assert_refused(f"{rows} -o {self.url(self.topic(1))}", "too large")

    @needs_faults
    def test_a_retry_repeats_nothing(self):
        topic, rows = self.topic(1), events(100)
        self.order("refuse", NOT_LEADER)
        self.run_weir(f"{self.save(rows)} -o {self.url(topic)}")
        self.assertEqual(self.rows(topic), rows)

    @needs_faults
    def test_a_refusal_is_named_even_while_the_job_is_still_sending(self):
        self.write("in.csv", "n\n" + "1\n" * 1_000_000)
        self.order("refuse", NOT_AUTHORISED)
        said = self.run_weir(f"in.csv -o {self.url(self.topic(1))}", code=1).stderr
        self.assertIn("authorization failed", said)

    @needs_faults
    def test_no_checkpoint_passes_a_failed_delivery(self):
        topic, rows = self.topic(1), events(100)
        arguments = (f"{self.save(rows)} -o {self.url(topic)} --checkpoint-dir state "
                     "--checkpoint-every 1ms")
        self.order("refuse", NOT_AUTHORISED)
        self.assertIn("authorization failed", self.run_weir(arguments, code=1).stderr)
        self.run_weir(arguments)
        self.assertEqual(self.rows(topic)[-len(rows):], rows)
