"""Testers over real HTTP, who do what people do when a page fails: wait a moment and reload."""

import csv
import html
import http.client
import io
import re
import threading
import time
import zipfile
from collections import Counter
from urllib.parse import urlencode

from tests.support.designs import CONSENT, OPINION, PICK, SCREENER, design, quota
from tests.support.services import wait_for


def crowded_design(slug, target, women, **sections):
    plan = {"target": target, "quotas": [quota("women", women, gender="woman")]}
    usual = {
        "recommenders": [{"key": "zz_crowd", "type": "popular"}],
        "steps": [CONSENT, SCREENER, PICK, OPINION],
    }
    return design(slug=slug, recruitment=plan, **usual | sections)


class Tester:
    __test__ = False

    def __init__(self, port, slug, number, pause):
        self._port, self._path, self._pause, self._cookies = port, f"/s/{slug}/", pause, {}
        self.answers = {
            "consent": "yes",
            "age": f"{20 + number / 1_000:g}",
            "gender": ["woman", "man"][number % 2],
        }
        self.answers |= {"easy": "4", "hard": "2", "comment": f"said by {number}"}
        self.acknowledged, self.waits, self.failures, self.outcome = {}, [], Counter(), None

    def _ask(self, data=None):
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        deadline = time.monotonic() + 150
        while time.monotonic() < deadline:
            headers["Cookie"] = "; ".join(map("=".join, self._cookies.items()))
            connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=120)
            try:
                connection.request("POST" if data else "GET", self._path, data and urlencode(data), headers)
                response = connection.getresponse()
                text = response.read().decode()
                if response.status < 500:
                    assert response.status == (302 if data else 200), text
                    self._cookies |= dict(
                        each.split(";")[0].strip().split("=", 1)
                        for each in response.headers.get_all("Set-Cookie", [])
                    )
                    return text
                self.failures[response.status] += 1
            except (OSError, http.client.HTTPException) as error:
                self.failures[type(error).__name__] += 1
            finally:
                connection.close()
            time.sleep(0.5)
        raise TimeoutError("The server did not come back.")

    def walk(self):
        page = self._ask()
        while not (end := re.search(r'data-outcome="(\w+)"', page)):
            hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page)
            answers = {name: value for name, value in self.answers.items() if f'name="{name}"' in page}
            answers |= dict(re.findall(r'name="(item)" value="([^"]*)"', page))
            time.sleep(self._pause)
            started = time.perf_counter()
            self._ask({name: html.unescape(value) for name, value in hidden} | answers)
            assert not answers.keys() & self.acknowledged.keys(), "An acknowledged page was asked again."
            self.acknowledged |= answers
            page = self._ask()
            self.waits.append(time.perf_counter() - started)
        self.outcome = end[1]


class Crowd:
    def __init__(self, port, slug, count, pause=0.0, gap=0.0):
        self.slug, self.testers = slug, [Tester(port, slug, number, pause) for number in range(count)]
        self._threads = [
            threading.Timer(number * gap, tester.walk) for number, tester in enumerate(self.testers)
        ]
        for thread in self._threads:
            thread.daemon = True
            thread.start()

    def until_busy(self):
        wait_for(
            lambda: sum(len(each.acknowledged) for each in self.testers) > len(self.testers), "the crowd"
        )
        assert not all(each.outcome for each in self.testers)

    def finish(self):
        for thread in self._threads:
            thread.join()
        return Counter(each.outcome for each in self.testers)

    @property
    def failures(self):
        return sum((each.failures for each in self.testers), Counter())

    def check(self, export, target, women):
        """Every acknowledged answer is in this export once, and nobody got in over a cap."""
        archive = zipfile.ZipFile(io.BytesIO(export))
        people, answers, shown = (
            list(csv.DictReader(io.StringIO(archive.read(f"{name}.csv").decode())))
            for name in ("participants", "answers", "impressions")
        )
        assert Counter(row["state"] for row in people) == Counter(each.outcome for each in self.testers)
        whose = {row["value"]: row["participant"] for row in answers if row["question"] == "age"}
        stored = Counter((row["participant"], row["question"], row["value"]) for row in answers)
        stored.update((row["participant"], "item", row["item"]) for row in shown if row["chosen"] == "1")
        assert stored == Counter(
            (whose[each.answers["age"]], *pair)
            for each in self.testers
            for pair in each.acknowledged.items()
            if pair[0] != "consent"
        )
        done = Counter(each.answers["gender"] for each in self.testers if each.outcome == "completed")
        assert done.total() == target
        assert done["woman"] <= women
