"""Send simulated testers to `serve` on SQLite: a crowd at once, and a steady stream.

    .venv/bin/python -m benchmarks.load [--testers 1000]

Each comes alone, and then while a worker makes the first crowd's report over and over. It fails if a request
does, or if an acknowledged answer is not in the export exactly once.
"""

import argparse
import json
import os
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import django

from tests.support.installation import Installation

_STREAM = {"count": 200, "gap": 0.1, "pause": 1}


def _wait_for_job(site: Installation, token: str, job: dict[str, Any]) -> dict[str, Any]:
    while job["status"] in ("queued", "running"):
        time.sleep(0.25)
        job = site.fetch(job["url"], token)
    if job["status"] != "done":
        raise SystemExit(job)
    return job


def _run_crowd(
    site: Installation, token: str, slug: str, during_report: bool, **shape: Any
) -> dict[str, Any]:
    from tests.support.crowd import Crowd, crowded_design

    count, is_over = shape["count"], threading.Event()
    site.publish(crowded_design(slug, count, count))

    def make_reports() -> int:
        finished = 0
        while during_report and not is_over.is_set():
            _wait_for_job(site, token, site.fetch("/api/v1/reports/", token, {"study": "crowd"}))
            finished += 1
        return finished

    with ThreadPoolExecutor(1) as pool:
        reports, started = pool.submit(make_reports), time.perf_counter()
        crowd = Crowd(site.port, slug, **shape)
        try:
            outcomes, seconds = crowd.finish(), time.perf_counter() - started
        finally:
            is_over.set()
    if crowd.failures or outcomes != {"completed": count}:
        raise SystemExit(f"Failures: {crowd.failures}. Outcomes: {outcomes}.")
    export = _wait_for_job(site, token, site.fetch("/api/v1/exports/", token, {"study": slug}))
    crowd.check(site.fetch(export["files"]["export.zip"], token), count, count)
    p95 = statistics.quantiles([wait for tester in crowd.testers for wait in tester.waits], n=20)[-1]
    return {"seconds": round(seconds, 1), "p95_seconds": round(p95, 3), "reports": reports.result()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--testers", type=int, default=1_000)
    shapes: dict[str, dict[str, Any]] = {"crowd": {"count": parser.parse_args().testers}, "stream": _STREAM}
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # the designs' module imports models
    django.setup()
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder))
        try:
            site.serve()
            token = site.json("token", "create", "admin")["token"]
            for (name, shape), during_report in product(shapes.items(), (False, True)):
                slug = f"{name}-during-report" if during_report else name
                print(json.dumps({slug: _run_crowd(site, token, slug, during_report, **shape)}), flush=True)
        finally:
            site.stop_all()


if __name__ == "__main__":
    main()
