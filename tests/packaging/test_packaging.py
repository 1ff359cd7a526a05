"""What is installed, and each way of building a project outside the checkout against Weir."""

import itertools
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
BUILD, CMAKE, CPACK = (os.environ[name] for name in ("WEIR_BUILD", "CMAKE", "CPACK"))

COMPILERS = {
    "c": [os.environ["CC"], "-x", "c", "-std=c11"],
    "cxx": [os.environ["CXX"], "-x", "c++", "-std=c++17"],
}
STRICT = ["-Wall", "-Wextra", "-Werror"]
PACKAGES = {"core": "weir", "formats": "weir-formats"}
HAS_KAFKA = os.environ["WEIR_HAS_KAFKA"] == "1"
LIBRARIES = [*PACKAGES.values(), *["weir-kafka"] * HAS_KAFKA]
OUTPUTS = {"core": "a,3.5\n", "formats": "name,value\na,3.5\n"}


def run(*command, stdin="", **environment):
    done = subprocess.run(
        command, input=stdin, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def needed_libraries(path):
    return set(re.findall(r"NEEDED.*\[lib(.*?)\.so", run("readelf", "--dynamic", path)))


class Packaging(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.work = Path(folder.name)
        cls.consumer = shutil.copytree(HERE / "consumer", cls.work / "consumer")

        # Moving the tree shows that nothing in it depends on where it was installed.
        run(CMAKE, "--install", BUILD, "--prefix", cls.work / "first")
        cls.prefix = (cls.work / "first").rename(cls.work / "prefix")
        cls.lib = next(cls.prefix.rglob("libweir.a")).parent

    def check_program(self, path, program, **environment):
        printed = run(path, stdin='{"name": "a", "value": 3.5}\n', **environment)
        self.assertEqual(printed, OUTPUTS[program])

    def pkg_config(self, *arguments):
        return run("pkg-config", *arguments, PKG_CONFIG_PATH=self.lib / "pkgconfig").split()

    def compile(self, language, program, *libraries):
        path = self.work / "program"
        flags = self.pkg_config("--cflags", PACKAGES[program])
        source = self.consumer / f"{program}.c"
        run(*COMPILERS[language], *STRICT, *flags, source, "-o", path, *libraries)
        return path

    def build_with_cmake(self, name, *options):
        build = self.work / name
        run(CMAKE, "-S", self.consumer, "-B", build, *options)
        run(CMAKE, "--build", build, "--parallel", "2")
        for program, language, suffix in itertools.product(PACKAGES, COMPILERS, ("", "_static")):
            with self.subTest(program=program, language=language, suffix=suffix):
                self.check_program(build / f"{program}_{language}{suffix}", program)
        self.assertNotIn("weir", needed_libraries(build / "formats_c_static"))
        return build

    def test_the_libraries_export_the_declared_functions_and_nothing_else(self):
        headers = "".join(path.read_text() for path in self.prefix.glob("include/weir/*.h"))
        declared = re.findall(r"^WEIR_API [^(]*?(weir_\w+)\(", headers, re.MULTILINE)
        self.assertIn("weir_job_new", declared)
        for extension, table in (("so", "--dynamic"), ("a", "--extern-only")):
            with self.subTest(extension):
                libraries = [self.lib / f"lib{name}.{extension}" for name in LIBRARIES]
                symbols = run("nm", "--defined-only", table, *libraries)
                exported = re.findall(r"^\w+ \w (\S+)$", symbols, re.MULTILINE)
                self.assertCountEqual(exported, declared)

    def test_the_core_needs_only_the_c_library(self):
        self.assertLessEqual(needed_libraries(self.lib / "libweir.so"), {"c", "m", "pthread"})

    def test_each_header_stands_alone(self):
        headers = sorted(self.prefix.glob("include/weir/*.h"))
        self.assertEqual(len(headers) + (not HAS_KAFKA), len([*CHECKOUT.glob("include/weir/*.h")]))
        for compiler in COMPILERS.values():
            for header in headers:
                flags = [*STRICT, "-fsyntax-only", f"-I{self.prefix}/include"]
                run(*compiler, *flags, "-", stdin=f"#include <weir/{header.name}>\n")

    def test_the_command_and_its_manual_are_installed(self):
        version = self.pkg_config("--modversion", "weir")[0]
        self.assertIn(version, run(self.prefix / "bin/weir", "--version"))
        self.assertTrue((self.prefix / "share/man/man1/weir.1").is_file())

    def test_pkg_config_links_the_shared_libraries(self):
        for (program, package), language in itertools.product(PACKAGES.items(), COMPILERS):
            with self.subTest(program=program, language=language):
                path = self.compile(language, program, *self.pkg_config("--libs", package))
                self.assertIn(package, needed_libraries(path))
                self.check_program(path, program, LD_LIBRARY_PATH=self.lib)

    def test_pkg_config_links_the_static_libraries(self):
        for (program, package), language in itertools.product(PACKAGES.items(), COMPILERS):
            with self.subTest(program=program, language=language):
                flags = self.pkg_config("--static", "--libs", package)
                flags = [re.sub(r"^-l(weir.*)", r"-l:lib\1.a", flag) for flag in flags]
                self.check_program(self.compile(language, program, *flags), program)

    @unittest.skipUnless(HAS_KAFKA, "needs librdkafka")
    def test_only_the_kafka_library_needs_librdkafka(self):
        self.assertNotIn("rdkafka", needed_libraries(self.lib / "libweir-formats.so"))
        path = self.work / "program"
        shared = self.pkg_config("--cflags", "--libs", "weir-kafka")
        static = [re.sub(r"^-l(weir.*)", r"-l:lib\1.a", flag)
                  for flag in self.pkg_config("--static", "--cflags", "--libs", "weir-kafka")]
        for compiler, flags in itertools.product(COMPILERS.values(), (shared, static)):
            run(*compiler, *STRICT, self.consumer / "kafka.c", "-o", path, *flags)
            self.assertIn("kafka://HOST:PORT/TOPIC", run(path, LD_LIBRARY_PATH=self.lib))

    def test_find_package(self):
        build = self.build_with_cmake("found", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("weir", needed_libraries(build / "core_c"))
        for program in ("kafka_c", "kafka_c_static") * HAS_KAFKA:
            self.assertIn("kafka://HOST:PORT/TOPIC", run(build / program))

    def test_fetch_content(self):
        # A repository of the files as they are now, and of only those that a user's build needs.
        repository = self.work / "repository"
        for folder in ("include", "runtime", "operators", "tools/cmake"):
            shutil.copytree(CHECKOUT / folder, repository / folder)
        shutil.copy(CHECKOUT / "CMakeLists.txt", repository)
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Test"]):
            run(*git, *command, GIT_CONFIG_GLOBAL=os.devnull)
        self.build_with_cmake("fetched", f"-DWEIR_URL={repository.as_uri()}")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs Debian's packaging tools")
    def test_the_deb_names_its_dependencies_and_runs_the_first_job(self):
        run(CPACK, "--config", f"{BUILD}/CPackConfig.cmake", "-B", self.work / "deb")
        (deb,) = self.work.glob("deb/weir_*.deb")
        depends = run("dpkg-deb", "--field", deb, "Depends")
        for library in ("libc6", "libsimdjson", "libsqlite3", "libstdc++", "zlib1g"):
            self.assertIn(library, depends)
        self.assertEqual("librdkafka" in depends, HAS_KAFKA)

        root = self.work / "unpacked"
        run("dpkg-deb", "--extract", deb, root)
        self.assertIn("weir", run(root / "usr/bin/weir", "--version"))

        (library,) = root.rglob("libweir.so")
        program = self.work / "first_job"
        run(*COMPILERS["c"], CHECKOUT / "docs/examples/first_job.c", "-o", program,
            f"-I{root}/usr/include", f"-L{library.parent}", "-lweir-formats", "-lweir")
        for trades in CHECKOUT.glob("docs/examples/trades-*.csv"):
            shutil.copy(trades, self.work)
        bars = run("env", "-C", self.work, program, LD_LIBRARY_PATH=library.parent)
        self.assertRegex(bars, r"^window_start,window_end,symbol,trades,high.*\n.+")
