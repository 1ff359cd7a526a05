"""The manual's commands run as they are written, on our brokers and up to each topic's end."""

import re
import shlex

from manual import commands, uses_kafka
from topics import JAVA, Topics, events


class Manual(Topics):
    def test_each_succeeds(self):
        topics = {name: self.topic(3) for name in ("clicks", "totals", "by-page")}
        self.feed(topics["clicks"], events(300), *JAVA)
        chosen = [shlex.join(arguments[1:]) for arguments in commands() if uses_kafka(arguments)]
        self.assertGreater(len(chosen), 3)
        for command in chosen:
            ours = re.sub(r"kafka://\S+/([\w-]+)", lambda url: self.url(topics[url[1]]), command)
            with self.subTest(command):
                self.assertNotRegex(self.run_weir(f"{ours} --until-end").stderr, r"\b0 rows read")
