"""Time and peak memory of the demo study's report, with 1,000 and with 10,000 participants.

    .venv/bin/python benchmarks/report.py

It uses a throw-away installation, and exits with 1 if a target is missed. The participants are copies of 125
simulated ones, with all their rows. Each figure is of the whole command, in a process of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ORIGINALS, SIZES = 125, (1_000, 10_000)
MOST_GROWTH, MOST_MB = 12, 1_000


def copy_rows(model: Any, rows: Any, copies: range, parents: dict[str, dict[tuple[int, int], int]]) -> None:
    """Copy the rows, and then whatever belongs to them. `parents` gives the new ids by copy and old id."""
    from django.db.models import CASCADE

    originals, made = list(rows.values()), {}
    unique = ("public_id", "token_digest") if not parents else ()
    for copy in copies:
        fresh = [
            model(
                **row
                | {"id": None}
                | dict.fromkeys(unique, f"{copy}c{row['id']}")
                | {column: ids[copy, row[column]] for column, ids in parents.items()}
            )
            for row in originals
        ]
        for row, new in zip(originals, model.objects.bulk_create(fresh), strict=True):
            made[copy, row["id"]] = new.pk
    for link in model._meta.related_objects:
        if link.on_delete is CASCADE and not link.one_to_one:  # places are numbered afresh
            own = link.related_model.objects.filter(**{f"{link.field.name}__in": rows})
            copy_rows(link.related_model, own, copies, {link.field.attname: made})


def measure(command: str, folder: str) -> dict[str, float]:
    arguments = [sys.executable, "-m", "studyplatform", command, "demo", "--mode", "simulated"]
    start = time.perf_counter()
    process = subprocess.Popen([*arguments, "--out", folder], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The {command} failed, so its time means nothing.")
    return {"seconds": round(time.perf_counter() - start, 1), "mb": round(usage.ru_maxrss / 1024)}


def grow(size: int) -> None:
    """Runs in a process of its own, since a child's peak memory starts from its parent's."""
    import django

    django.setup()
    from django.db import transaction

    from catalogues import builtin, storage
    from core import commands
    from studies import places
    from studies.models import Participant
    from studyplatform import demo
    from studyplatform.simulation.run import simulate

    commands.migrate()
    if not Participant.objects.exists():
        simulate(demo.published_study(storage.save("films", builtin.read())), ORIGINALS)
    done = Participant.objects.filter(state="completed")
    originals = list(done.exclude(public_id__regex=r"^\d+c\d+$").values_list("pk", flat=True))
    first, count = done.count(), len(originals)
    with transaction.atomic():
        whole, rest = divmod(size - first, count)
        copy_rows(Participant, done.filter(pk__in=originals), range(first, first + whole), {})
        copy_rows(Participant, done.filter(pk__in=originals[:rest]), range(size - 1, size), {})
        places.rebuild(done[0].study_id)


def main() -> None:
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            STUDYPLATFORM_DATA_DIR=folder, DATABASE_URL="", DJANGO_SETTINGS_MODULE="studyplatform.settings"
        )
        for size in SIZES:
            subprocess.run([sys.executable, __file__, str(size)], check=True, stdout=sys.stderr)
            results[size] = measure("report", f"{folder}/out")
            results[size]["analysed"] = json.loads(Path(folder, "out/results.json").read_text())["analysed"]
    few, many = (results[size] for size in SIZES)
    is_met = many["seconds"] <= MOST_GROWTH * few["seconds"] and many["mb"] <= MOST_MB
    print(json.dumps({**results, "met": is_met}))
    sys.exit(not is_met)


if __name__ == "__main__":
    grow(int(sys.argv[1])) if sys.argv[1:] else main()
