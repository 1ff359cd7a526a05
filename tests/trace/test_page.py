"""The page, in headless Chromium. A script that is added to it acts as a reader would."""

import html
import json
import os
import re
import shutil
import subprocess

from support import PATIENCE, ROOT, WEIR, Case

BROWSER = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), "chromium")
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--window-size=1280,1600", "--virtual-time-budget=60000", "--dump-dom",
         *(["--no-sandbox"] if os.geteuid() == 0 else [])]

WATCHER = """<script>
const problems = [];
addEventListener("error", (event) => problems.push(event.message));
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
</script>"""

READER = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const slideTo = (place) => {
  all("#slider")[0].value = place - 1;
  all("#slider")[0].dispatchEvent(new Event("input"));
};
(async () => { %s })().catch((error) => problems.push(String(error))).then((seen) => {
  if (all("svg").some((node) => /NaN|undefined/.test(node.outerHTML)) ||
      /NaN|undefined|Infinity/.test(document.body.innerText)) {
    problems.push("a value is missing");
  }
  document.body.replaceChildren(document.createElement("pre"));
  document.body.firstChild.textContent = JSON.stringify({seen, problems});
});
</script>"""


class Page(Case):
    def see(self, script):
        page = self.read("trace.html").replace("<title>", WATCHER + "<title>", 1)
        self.write("seen.html", page + READER % script)
        done = subprocess.run([BROWSER, *FLAGS, f"--user-data-dir={self.folder / 'profile'}",
                               (self.folder / "seen.html").as_uri()],
                              capture_output=True, text=True, timeout=PATIENCE, check=True)
        answer = json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", done.stdout, re.S)[1]))
        self.assertEqual(answer["problems"], [])
        return answer["seen"]

    def record(self, arguments):
        self.run_weir(f"{arguments} -o /dev/null --trace trace.html")

    def test_a_lesson_shows_a_watermark_in_flight_and_plays_to_its_end(self):
        subprocess.run([WEIR, "study", ROOT / "docs/lessons/in-flight.scenario", "--html",
                        self.folder / "trace.html"], stdout=subprocess.DEVNULL, check=True)
        seen = self.see("""
            slideTo(6);
            const seen = {moment: texts("#moment"), flights: texts(".flight text"),
                          holders: texts(".holds title"), delay: all("#firings .bar")[0].title};
            all("#play")[0].click();
            seen.playing = texts("#play");
            await new Promise((resolve) => setTimeout(resolve, 20000));
            return {...seen, after: texts("#play, #holdup"), firings: all(".firing").length};""")
        self.assertEqual(seen, {
            "moment": ["Step 6 · event B bob 17s"], "flights": ["16s →"],
            "holders": ["A: 16s", "A: 11s", "A: 16s", "map 0: 11s"],
            "delay": "bound 0 steps, slowest split 1 step, queueing 1 step",
            "playing": ["Pause"], "after": ["Play", "The input has ended"], "firings": 3})

    def test_keys_and_file_names_stay_text(self):
        key = "</script><b>x</b><!--<script>"
        name = "<img src=x onerror=alert(1)>.csv"
        self.write(name, f"t,k\n1,{key}\n20,{key}\n2,{key}\n")
        self.record(f"'{name}' --time t --time-unit s --key k --tumbling 5s --bound 0s")
        seen = self.see("""return {late: texts("#late td"), images: all("img").length,
                                   bold: texts("b").includes("x")};""")
        self.assertEqual(seen, {"images": 0, "bold": False, "late": [
            f"{name}, line 4Time 2s, key {key}2,{key}",
            "It met the watermark 20s, which is at or past the end of [0s, 5s).",
            f"{name}, line 3Its time, 20s, raised the watermark to 20s."]})

    def test_a_long_run_says_what_it_sampled_and_can_be_searched_and_zoomed(self):
        for part in range(40):
            self.write(f"{part}.csv", "t,k\n" + "".join(
                f"{1700000000 + row - (50 if row % 100 == 99 else 0)},{row % 7}\n"
                for row in range(1000)))
        self.record("*.csv --time t --key k --sliding 10s/5s --bound 1s --drop-late "
                    "--parallelism 12")
        seen = self.see("""
            all("#search")[0].value = "101";
            all("#search")[0].dispatchEvent(new Event("input"));
            const found = texts("#late td:first-child b");
            all("#late tbody tr")[0].click();
            return {found, sampling: texts("#sampling")[0], zoomed: !all("#unzoom")[0].hidden};""")
        self.assertRegex(seen["sampling"], r"of 40,000 records.* 32 of 40 splits.* tasks")
        self.assertRegex(seen["found"][0], r"^\d+\.csv, line 101$")
        self.assertTrue(seen["zoomed"])

    def test_jobs_with_no_rows_no_time_or_no_watermark_have_a_page_too(self):
        self.write("none.csv", "t,k\n")
        self.write("some.csv", "t,k\n1,a\n2,b\n")
        jobs = {"none.csv --time t --tumbling 1s --bound 1s": "0 records",
                "some.csv --count-window 1": "2 records",
                "some.csv --time t --time-unit s --session 1s": "2 records"}
        for job, total in jobs.items():
            with self.subTest(job):
                self.record(job)
                self.assertEqual(self.see('return texts("#totals span")[0];'), total)
