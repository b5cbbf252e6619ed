"""Simulated testers who all arrive at once, against `serve` on SQLite.

    .venv/bin/python -m benchmarks.load [--testers 1000]

A second crowd comes while a worker makes the first one's report. It fails if a request does, or if an
acknowledged answer is not in the export exactly once.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import django

from tests.support.installation import Installation
from tests.support.services import wait_for


def _done(site: Installation, token: str, job: dict[str, Any]) -> dict[str, Any]:
    ended: dict[str, Any] = wait_for(
        lambda: (now := site.fetch(job["url"], token))["status"] in ("done", "failed") and now, "a job", 600
    )
    if ended["status"] != "done":
        raise SystemExit(ended)
    return ended


def _crowd(site: Installation, token: str, slug: str, count: int) -> dict[str, float]:
    from tests.support.crowd import Crowd

    started, crowd = time.perf_counter(), Crowd(site.port, slug, count)
    outcomes, seconds = crowd.finish(), time.perf_counter() - started
    if crowd.failures or outcomes != {"completed": count}:
        raise SystemExit(f"Failures: {crowd.failures}. Outcomes: {outcomes}.")
    export = _done(site, token, site.fetch("/api/v1/exports/", token, {"study": slug}))
    crowd.check(site.fetch(export["files"]["export.zip"], token), count, count)
    waits = [wait for tester in crowd.testers for wait in tester.waits]
    return {"seconds": round(seconds, 1), "p95_seconds": round(statistics.quantiles(waits, n=20)[-1], 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--testers", type=int, default=1_000)
    count = parser.parse_args().testers
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # the designs' module imports models
    django.setup()
    from tests.support.crowd import crowded_design

    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder))
        try:
            for slug in ("first", "second"):
                site.publish(crowded_design(slug, count, count))
            site.serve()
            token = site.json("token", "create", "admin")["token"]
            print(json.dumps({"alone": _crowd(site, token, "first", count)}), flush=True)
            report = site.fetch("/api/v1/reports/", token, {"study": "first"})
            wait_for(lambda: site.fetch(report["url"], token)["status"] != "queued", "a worker")
            print(json.dumps({"beside_a_report": _crowd(site, token, "second", count)}))
            _done(site, token, report)
        finally:
            site.stop_all()


if __name__ == "__main__":
    main()
