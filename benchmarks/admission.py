"""Time the submit that gives a tester their place, with few and with many earlier participants.

    .venv/bin/python benchmarks/admission.py [--postgresql]

It uses a throw-away installation, and exits with 1 if the target is missed. The earlier participants are
copies of the first hundred. The time is the whole request, with its commit, without a network.
"""

import argparse
import json
import random
import statistics
import sys
import time
from contextlib import nullcontext
from datetime import timedelta
from typing import Any

import django

from benchmarks.harness import temporary_installation
from tests.support import services

SIZES, ARRIVALS, TARGET_MS = (500, 50_000), 300, 50


def measure() -> dict[int, dict[str, float]]:
    from django.db import connection

    from catalogues import builtin, storage
    from core import clock, commands
    from studies.enrolment import places
    from studies.models import Participant, Study
    from studyplatform import demo
    from tests.support.designs import publish
    from tests.support.visitor import Visitor

    commands.migrate()
    document = demo.published_study(storage.save("films", builtin.read())).draft
    recruitment = document["recruitment"]
    recruitment["stratify_by"] = ["gender", "age"]
    for capped in (recruitment, *recruitment["quotas"]):
        capped["target"] = 1_000_000
    study, rng = publish(document), random.Random(1)

    def admit() -> tuple[float, int]:
        """Return the milliseconds and the number of SQL statements of one admission."""
        visitor = Visitor(study.join_path).submit()
        form = visitor.fields(age=rng.randint(18, 70), gender=rng.choice(["woman", "man", "another"]))
        statements: list[str] = []

        def count(execute: Any, sql: str, *more: Any) -> Any:
            statements.append(sql)
            return execute(sql, *more)

        with connection.execute_wrapper(count):
            start = time.perf_counter()
            status = visitor.client.post(visitor.path, form).status_code
            elapsed = time.perf_counter() - start
        if status != 302 or Participant.objects.latest("pk").state != "active":
            raise SystemExit("A tester got no place, so the time means nothing.")
        return 1000 * elapsed, len(statements)

    def grow(study: Study, size: int, originals: list[Any]) -> None:
        # All complete, and nothing is vacuumed: the most that admission can have to count or pass over.
        names = (f"copy{number}" for number in range(study.participants.count(), size))
        rows = ({**rng.choice(originals), "id": None, "public_id": n, "token_digest": n} for n in names)
        Participant.objects.bulk_create((Participant(**row) for row in rows), batch_size=2_000)
        study.participants.update(state="completed")
        places.rebuild(study.pk)

    for _ in range(100):
        admit()
    past = {"hold_until": clock.now() - timedelta(days=1)}
    originals, results = [{**row, **past} for row in Participant.objects.values()], {}
    for size in SIZES:
        grow(study, size, originals)
        times, statements = zip(*(admit() for _ in range(ARRIVALS)), strict=True)
        p95 = statistics.quantiles(times, n=20)[-1]
        results[size] = {
            "median_ms": round(statistics.median(times), 1),
            "p95_ms": round(p95, 1),
            "statements": statistics.median_low(statements),
        }
    connection.close()
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="Start one to use instead of SQLite.")
    uses_postgresql = parser.parse_args().postgresql
    database = services.postgresql(durable=True) if uses_postgresql else nullcontext("")
    with database as url, temporary_installation(url):
        django.setup()
        results = measure()
    few, many = (results[size] for size in SIZES)
    is_met = many["p95_ms"] < TARGET_MS and many["statements"] <= few["statements"]
    print(json.dumps({"database": "postgresql" if uses_postgresql else "sqlite", **results, "met": is_met}))
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
