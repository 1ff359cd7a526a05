"""Sockets, standard input and signals. Each step waits for the output of the one before."""

import os
import resource
import signal
import socket
import subprocess
import time

from support import PATIENCE, WEIR, Case, Screen, deliver, until

CLASSIC = ("--delimiter : --columns name,time --time time --time-unit s --key name "
           "--tumbling 5s --bound 3s --output-time s")


class Live(Case):
    def serve(self, arguments, **options):
        """Starts a job that connects to us, and returns it and the connection."""
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(PATIENCE)
            job = self.start(arguments.format(f"localhost:{server.getsockname()[1]}"), **options)
            connection = server.accept()[0]
        self.addCleanup(connection.close)
        return job, connection

    def listen(self, arguments, **options):
        job = self.start(f"--listen 0 {arguments}", **options)
        job.port = int(job.err.until("listening").split()[-1])
        return job

    def connect(self, job, text):
        connection = socket.create_connection(("127.0.0.1", job.port))
        self.addCleanup(connection.close)
        deliver(connection, text)
        return connection

    def play_the_classic(self, job, connection, late_row):
        connection.sendall(b"alice:10\n")
        self.assertEqual(job.err.next(), "watermark 7 s")
        connection.sendall(b"alice:18\n")
        self.assertEqual(job.out.next(), "window_start,window_end,name,count,firing")
        self.assertEqual(job.out.next(), "10,15,alice,1,on-time")
        connection.sendall(b"alice:13\n")
        self.assertEqual(job.out.next(), "10,15,alice,2,late")
        connection.sendall(b"alice:1o\n")
        job.err.until("is not a time")
        connection.sendall(b"alice:20\nalice:13\n")
        job.err.until(late_row)
        connection.close()
        self.assertEqual(job.out.rest(), ["15,20,alice,1,on-time", "20,25,alice,1,on-time"])
        self.assertEqual(job.wait(PATIENCE), 0)

    def test_the_classic_socket_job_as_a_command(self):
        job, connection = self.serve(f"--connect {{}} {CLASSIC} --lateness 2s")
        self.play_the_classic(job, connection, "late: alice:13")
        job.err.until("6 rows read: 4 aggregated, 1 late, 1 rejected")

    def test_the_classic_socket_job_in_c(self):
        example = os.path.join(os.environ["WEIR_EXAMPLES"], "socket_windows")
        job, connection = self.serve("{}", program=[example])
        self.play_the_classic(job, connection, '{"name":"alice","time":13}')

    def test_a_server_that_is_not_there_is_named(self):
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{unheard.getsockname()[1]}"
            self.assert_refused(f"--connect {address} {CLASSIC}", f"cannot connect to {address}")
        self.assert_refused(f"--connect localhost {CLASSIC}", "not an address", code=2)

    def test_a_live_source_without_a_bound_is_refused_with_advice(self):
        job = CLASSIC.replace("--bound 3s", "")
        self.assert_refused(f"- {job}", "--bound 5s", code=2, input=b"")
        self.assertEqual(self.results(f"- {job} --bound none", input=b"a:99\na:1\n"),
                         ["0,5,a,1,on-time", "95,100,a,1,on-time"])

    def test_each_connection_has_its_own_watermark(self):
        job = self.listen(CLASSIC)
        slow = self.connect(job, b"bob:10\n")
        job.err.until("watermark 7 s")
        self.connect(job, b"alice:100\ntypo\n")
        job.err.until("typo")
        slow.sendall(b"bob:11\n")
        slow.close()
        self.assertEqual(job.out.until("bob"), "10,15,bob,2,on-time")
        job.send_signal(signal.SIGINT)
        self.assertEqual(job.out.rest(), ["100,105,alice,1,cut-short"])
        self.assertEqual(job.wait(PATIENCE), 0)

    def test_an_idle_connection_stops_holding_windows_back(self):
        job = self.listen(f"{CLASSIC} --idle-timeout 50ms")
        self.connect(job, b"bob:10\n")
        job.err.until("watermark 7 s")
        self.connect(job, b"alice:100\n")
        self.assertEqual(job.out.until("bob"), "10,15,bob,1,on-time")

    def test_a_client_with_the_wrong_header_does_not_stop_a_listener(self):
        job = self.listen("--time t --time-unit s --tumbling 5s --bound 0s --output-time s")
        self.connect(job, b"GET / HTTP/1.1\r\n").close()
        job.err.until('no column "t"')
        self.connect(job, b"t\n1\n7\n")
        self.assertEqual(job.out.until("on-time"), "0,5,1,on-time")

    def test_a_listener_with_few_descriptors_loses_no_client(self):
        job = self.listen("--columns n --ingestion-time --tumbling 1d", preexec_fn=lambda:
                          resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
        for _ in range(100):
            self.connect(job, b"1\n")
        job.send_signal(signal.SIGINT)
        job.err.until("100 rows read")

    def test_clients_that_must_wait_are_told_of_and_leave_the_job_its_descriptors(self):
        job = self.listen("--columns n --checkpoint-dir state --checkpoint-every 10ms -o out.gz",
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 64)))
        clients = [self.connect(job, b"1\n") for _ in range(100)]
        self.assertRegex(job.err.until("clients wait"), r"has \d\d connections.*ulimit -n")
        earlier = until(lambda: set(self.folder.glob("state/checkpoint-*")))
        until(lambda: not earlier & set(self.folder.glob("state/checkpoint-*")))
        for client in clients:
            client.close()
        job.send_signal(signal.SIGINT)
        job.err.until("100 rows read")
        self.assertEqual(job.wait(PATIENCE), 0)

    def test_a_listener_takes_its_port_on_one_loopback_address_only(self):
        job = self.listen("")
        with socket.socket() as neighbour:
            neighbour.bind(("127.0.0.2", job.port))
        self.assert_refused(f"--listen {job.port}", "cannot listen on", "in use")

    def test_a_stray_quote_does_not_swallow_the_rows_after_it(self):
        job = self.start(f"- {CLASSIC}")
        job.stdin.write(b'"alice:1\nbob:10\nbob:18\n')
        job.err.until("standard input:1: column 1: a quote is never closed")
        self.assertEqual(job.out.until("bob"), "10,15,bob,1,on-time")

    def test_json_may_be_joined_in_the_middle_of_a_line(self):
        done = self.run_weir("- --select a", input=b'":1}\n{"a":2}\n')
        self.assertEqual(done.stdout, "a\n2\n")
        self.assertIn("standard input:1: not a JSON object", done.stderr)

    def test_a_row_may_arrive_in_pieces(self):
        job = self.start(f"- {CLASSIC}")
        job.stdin.write(b"a:10\na:1")
        job.err.until("watermark 7 s")
        job.stdin.write(b"8\n")
        job.err.until("watermark 15 s")

    def test_max_lag_fires_the_last_window_in_silence(self):
        job = self.start(f"- {CLASSIC.replace('5s', '100ms')} --max-lag 0s --lateness 1h")
        job.stdin.write(f"a:{int(time.time())}\n".encode())
        self.assertRegex(job.out.until(",a,"), ",a,1,(on-time|late)$")

    def test_early_firing_shows_an_open_window(self):
        job = self.start(f"- {CLASSIC} --early 10ms")
        job.stdin.write(b"a:10\n")
        self.assertEqual(job.out.until(",a,"), "10,15,a,1,early")

    def test_windows_of_the_clock_fire_while_the_input_is_open(self):
        for clock in "--ingestion-time", "--processing-time":
            job = self.start(f"- --columns name --key name --tumbling 20ms {clock}")
            job.stdin.write(b"alice\n")
            self.assertRegex(job.out.until("alice"), r"^2\d{3}-.*,alice,1,on-time$")

    def test_a_live_job_keeps_the_earlier_file_until_it_ends(self):
        self.write("out.csv", "earlier")
        job = self.start(f"- {CLASSIC} --output out.csv")
        job.err.until("writes to out.csv.partial")
        job.stdin.write(b"a:10\n")
        job.err.until("watermark")
        self.assertEqual(self.read("out.csv"), "earlier")
        job.terminate()
        self.assertEqual(job.wait(PATIENCE), 0)
        self.assertIn("10,15,a,1,cut-short", self.read("out.csv"))
        self.assertEqual(self.names(), ["out.csv"])

    def test_interrupted_files_do_not_replace_an_earlier_output(self):
        self.write("out.csv", "earlier")
        os.mkfifo(self.folder / "fifo")
        job = self.start(f"fifo {CLASSIC} --output out.csv --late-output late.csv "
                         "--rejected-output /dev/stderr")
        with open(self.folder / "fifo", "wb", buffering=0) as fifo:
            fifo.write(b"a:20\na:1\ntypo\n")
            job.err.until("typo")
            job.send_signal(signal.SIGINT)
            self.assertEqual(job.wait(PATIENCE), 130)
        self.assertEqual((self.read("out.csv"), self.read("late.csv")), ("earlier", "a:1\n"))

    def test_a_hangup_drains_the_job_unless_it_is_ignored(self):
        for handling, count in (signal.SIG_DFL, 1), (signal.SIG_IGN, 2):
            job = self.start(f"- {CLASSIC}",
                             preexec_fn=lambda: signal.signal(signal.SIGHUP, handling))
            job.stdin.write(b"a:20\n")
            job.err.until("watermark 17 s")
            job.send_signal(signal.SIGHUP)
            if handling == signal.SIG_IGN:
                job.stdin.write(b"a:21\n")
                job.stdin.close()
            firing = "on-time" if handling == signal.SIG_IGN else "cut-short"
            job.out.until(f",a,{count},{firing}")
            self.assertEqual(job.wait(PATIENCE), 0)

    def test_a_second_interrupt_cancels_a_job_that_cannot_drain(self):
        self.write("in.csv", "a\n" + "x" * 4_000_000)
        job = self.spawn([WEIR, "run", "in.csv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        with job.stdout, job.stderr:
            job.stdout.readline()
            # The row has begun, and the rest of it is more than a pipe holds.
            self.assertEqual(job.stdout.read(1), b"x")
            # Two different signals, because two of one kind can merge while pending.
            job.send_signal(signal.SIGINT)
            job.send_signal(signal.SIGTERM)
            self.assertEqual(job.wait(PATIENCE), 130)
            self.assertIn(b"cancelled", job.stderr.read())

    def test_a_terminal_shows_progress(self):
        screen = Screen(self)
        job = self.spawn([WEIR, "run", "-", *CLASSIC.split()], stdin=subprocess.PIPE,
                         stdout=subprocess.DEVNULL, stderr=screen.terminal,
                         env={**os.environ, "TERM": "xterm"})
        job.stdin.write(b"a:20\na:1\n")
        screen.watch(r"2 rows  \d+ rows/s  1 late  watermark 17 s")
