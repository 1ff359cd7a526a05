"""--memory-limit ends a job that needs more, and leaves one that does not alone."""

from support import Case

KEYS = 300_000
JOB = "in.csv --time t --time-unit s --key k --bound 0s --drop-late --workers 2 --output out.csv"


class MemoryLimit(Case):
    def test_it_names_the_operator_and_keeps_the_earlier_output(self):
        self.write("in.csv", "t,k\n" + "".join(f"{i},{i}\n" for i in range(KEYS)))
        self.run_weir(f"{JOB} --tumbling 100s --memory-limit 0.0625G")
        earlier = self.read("out.csv")
        self.assertEqual(earlier.count("\n"), 1 + KEYS)
        self.assert_refused(f"{JOB} --tumbling 52w --memory-limit 8MB --quiet",
                            'window "--tumbling 52w": ', "memory limit of 8 MiB")
        self.assertEqual(self.read("out.csv"), earlier)
        self.assertEqual(self.names(), ["in.csv", "out.csv"])

    def test_a_size_needs_a_unit(self):
        self.write("in.csv", "t,k\n1,a\n")
        for size in "500", "0M", "-1G", "lots", "1e30T":
            with self.subTest(size):
                self.assert_refused(f"{JOB} --tumbling 1s --memory-limit={size}",
                                    "--memory-limit", "such as 500M", code=2)
