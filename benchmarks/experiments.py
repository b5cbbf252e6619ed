"""Measure online experiments on simulated users: false alarms, the intake of events and a large report.

    .venv/bin/python -m benchmarks.experiments looks|events|report

`events` and `report` start a PostgreSQL server of their own.
"""

import argparse
import http.client
import json
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import django
import numpy as np

from benchmarks.harness import measure_command
from tests.support import services
from tests.support.installation import Installation

METRICS = ("click_through", "conversion", "revenue", "retention_1", "lifetime_value")


def design(shares: tuple[float, ...], planned: int) -> dict[str, Any]:
    arms = [{"key": f"arm{n}", "weight": share} for n, share in enumerate(shares)]
    return {
        "title": "Simulated",
        "arms": arms,
        "primary": "click_through",
        "planned_users": planned,
        "is_simulated": True,
    }


def looks(site: Installation, runs: int = 1_000, users: int = 4_000, days: int = 28) -> None:
    """Print how often a daily look at an experiment without an effect raises a false alarm."""
    from experiments.design import Design
    from tests.support.traffic import daily_signals, simulated_events

    for shares in ((0.5, 0.5), (0.9, 0.1), (0.25,) * 4):
        plan = Design.model_validate(design(shares, users))
        signals = [
            daily_signals(simulated_events(seed, users, days, shares), plan, days, METRICS)
            for seed in range(runs)
        ]
        for metric in METRICS:
            sequential, naive = np.mean([each[metric] for each in signals], axis=0)
            print(f"{shares} {metric}: sequential {sequential:.1%}, a daily p value {naive:.1%}", flush=True)


def start_experiment(planned: int) -> Any:
    from core.background.jobs import no_progress
    from core.commands import migrate
    from experiments import lifecycle

    migrate()
    experiment = lifecycle.create("bench", design((1, 1), planned), None)
    lifecycle.start_job(no_progress, experiment.pk, 1, 100, 0)
    experiment.refresh_from_db()
    return experiment


def events(site: Installation, batches: int = 500, size: int = 1_000) -> None:
    """Print how many events a second the server stores. Every fifth batch is sent twice at once."""
    from experiments.models import SiteKey

    experiment, now = start_experiment(100_000), time.time()
    headers = {
        "Authorization": f"Bearer {SiteKey.issue(experiment, 'bench', None)[1]}",
        "Content-Type": "application/json",
    }
    site.start("web", "--port", site.port)
    services.wait_for(lambda: services.is_listening(site.port), "the web server")
    bodies = []
    for batch in range(batches):
        rows = [
            {
                "id": f"{batch}-{n}",
                "user": f"user-{random.randrange(100_000)}",
                "type": "click" if n % 8 == 0 else "exposure",
                "time": now + 1,
            }
            for n in range(size)
        ]
        body = json.dumps({"events": rows})
        bodies += [body, body] if batch % 5 == 0 else [body]

    def send(body: str) -> int:
        connection = http.client.HTTPConnection("127.0.0.1", site.port)
        connection.request("POST", "/api/v1/experiments/bench/events/", body, headers)
        return json.load(connection.getresponse())["stored"]

    started = time.perf_counter()
    with ThreadPoolExecutor(4) as pool:
        stored = sum(pool.map(send, bodies))
    seconds, rows_kept = time.perf_counter() - started, experiment.events.count()
    print(
        f"{stored / seconds:,.0f} new events a second; {batches * size:,} made, {stored:,} "
        f"acknowledged, {rows_kept:,} stored"
    )
    if not stored == rows_kept == batches * size:
        sys.exit("Events were lost or doubled.")


def report(site: Installation, users: int = 230_000) -> None:
    """Print the time and memory of the report on a large experiment."""
    from django.db import connection

    from tests.support.traffic import DAY, START, simulated_events

    experiment, log = start_experiment(users), simulated_events(0, users, 28)
    experiment.status = "stopped"
    experiment.stopped_at = datetime.fromtimestamp((START + 28 * DAY) / 1_000, UTC)
    experiment.save()
    columns = (log.person, np.arange(len(log.at)), log.kind, log.arm, log.at, log.value)
    statement = "COPY experiments_event (experiment_id, person, digest, kind, arm, at, value) FROM STDIN"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        for start in range(0, len(log.at), 100_000):
            for row in zip(*(column[start : start + 100_000].tolist() for column in columns), strict=True):
                copy.write_row((experiment.pk, *row))
    seconds, megabytes = measure_command("experiment", "report", "bench", "--out", site.folder)
    print(f"{len(log.at):,} events of {users:,} users: {seconds:.0f} s, {megabytes:.0f} MB")


def main() -> None:
    tasks = {task.__name__: task for task in (looks, events, report)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    task = tasks[parser.parse_args().task]
    with tempfile.TemporaryDirectory() as folder, services.postgresql(durable=True) as url:
        site = Installation(Path(folder))
        site.environment |= {"DATABASE_URL": url, "DJANGO_SETTINGS_MODULE": "studyplatform.settings"}
        os.environ |= site.environment
        django.setup()
        try:
            task(site)  # type: ignore[operator]
        finally:
            site.stop_all()


if __name__ == "__main__":
    main()
