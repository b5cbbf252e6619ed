"""Compare the CPU for a tester, and the wait for the next page, with oTree's on the same six-page study.

    python3 -m venv VENV && VENV/bin/pip install otree==6.0.15 aiohttp psutil
    .venv/bin/python -m benchmarks.otree REFERENCE VENV [--rounds 5] [--testers 200]

REFERENCE is the folder of reference data, with the load driver and oTree's project in `peers/`. Both sides
start afresh for each round, on SQLite. It exits with 1 if a median is more than a quarter of oTree's.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.installation import Installation

TARGET = 0.25
_SECONDS_TO_START = 10  # of the worker and scheduler, which is no cost of testers; oTree's is left out too


class Cost(NamedTuple):
    cpu_seconds: float
    p95_seconds: float


class Peers(NamedTuple):
    reference: Path
    venv: Path

    def drive(self, script: str, testers: int, *arguments: object) -> Cost:
        sizes = ("--testers", testers, "--concurrency", testers)
        command = [self.venv / "bin/python", "-B", self.reference / "peers" / script, *arguments, *sizes]
        result = json.loads(subprocess.check_output(list(map(str, command))))
        if result["completed"] != testers:
            raise SystemExit(f"Not every tester finished: {result}")
        return Cost(result["cpu_s_per_tester"], round(result["submit_to_next_page_ms"]["p95"] / 1_000, 2))

    def otree(self, testers: int) -> Cost:
        return self.drive("bench_otree.py", testers, "load", "--venv", self.venv)

    def ours(self, testers: int) -> Cost:
        with tempfile.TemporaryDirectory() as folder:
            site = Installation(Path(folder))
            site.run("catalogue", "import", "movielens", self.reference / "data/ml-latest-small")
            study = site.json("study", "import", self.reference / "studies/reference-flow.yaml", "--publish")
            try:
                target = (site.url + study["join_path"], "--pid", site.serve().pid)
                time.sleep(_SECONDS_TO_START)
                self.drive("driver.py", 3, *target)  # the warm-up that oTree gets
                return self.drive("driver.py", testers, *target)
            finally:
                site.stop_all()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("venv", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--testers", type=int, default=200)
    options = parser.parse_args()
    peers, shares = Peers(options.reference.resolve(), options.venv.resolve()), []
    for _ in range(options.rounds):
        theirs, ours = peers.otree(options.testers), peers.ours(options.testers)
        print(json.dumps({"otree": theirs._asdict(), "ours": ours._asdict()}), flush=True)
        shares.append([our / their for our, their in zip(ours, theirs, strict=True)])
    medians = Cost(*(round(statistics.median(each), 3) for each in zip(*shares, strict=True)))
    print(json.dumps({"median_share": medians._asdict()}))
    raise SystemExit(max(medians) > TARGET)


if __name__ == "__main__":
    main()
