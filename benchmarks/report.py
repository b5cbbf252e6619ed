"""Measure the demo study's report with 1,000 and 10,000 participants, and its export with many events.

    .venv/bin/python benchmarks/report.py [EXPORT FORMATS]

It uses a throw-away installation, and exits with 1 if a target is missed. The participants are copies of 125
simulated ones, with all their rows. Each figure is of the whole command, in a process of its own.
"""

import json
import sys
from pathlib import Path
from typing import Any

from benchmarks.harness import in_another_process, measure_command, temporary_installation

ORIGINALS, SIZES = 125, (1_000, 10_000)
EVENTS = (200_000, 2_000_000)
MOST_GROWTH, MOST_MB, MOST_EXPORT_GROWTH = 12, 1_000, 1.05


def copy_rows(model: Any, rows: Any, copies: range, parents: dict[str, dict[tuple[int, int], int]]) -> None:
    """Copy the rows, and then whatever belongs to them. `parents` gives the new ids by copy and old id."""
    from django.db.models import CASCADE

    originals, new_ids = list(rows.values()), {}
    unique = ("public_id", "token_digest") if not parents else ()
    for copy in copies:
        clones = [
            model(
                **row
                | {"id": None}
                | dict.fromkeys(unique, f"{copy}c{row['id']}")
                | {column: ids[copy, row[column]] for column, ids in parents.items()}
            )
            for row in originals
        ]
        for row, new in zip(originals, model.objects.bulk_create(clones), strict=True):
            new_ids[copy, row["id"]] = new.pk
    for link in model._meta.related_objects:
        if link.on_delete is CASCADE and not link.one_to_one:  # places are numbered afresh
            children = link.related_model.objects.filter(**{f"{link.field.name}__in": rows})
            copy_rows(link.related_model, children, copies, {link.field.attname: new_ids})


def measure(out: Path, command: str, *more: str) -> dict[str, float]:
    seconds, megabytes = measure_command(command, "demo", "--mode", "simulated", "--out", out, *more)
    return {"seconds": round(seconds, 1), "mb": round(megabytes)}


def grow(size: int) -> None:
    """Copy completed participants until there are `size` of them."""
    from django.db import transaction

    from analysis.models import Comment
    from catalogues import builtin, storage
    from core import commands
    from studies.enrolment import places
    from studies.models import Participant
    from studyplatform import demo
    from studyplatform.simulation.run import simulate

    commands.migrate()
    Comment.objects.all().delete()  # the next report copies them from the answers again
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


def add_events(total: int) -> None:
    """Add events to the tasks until there are `total`. Each names a new item, the worst case for memory."""
    from core import clock
    from studies.models import Event, Visit

    visits = list(Visit.objects.filter(step__in=["own_choice", "find_thriller"]).values_list("pk", flat=True))
    fields = {"page_load": 1, "kind": "seen", "list_number": 1, "milliseconds": 1, "received_at": clock.now()}
    for start in range(Event.objects.count(), total, 50_000):
        places = (divmod(number, len(visits)) for number in range(start, min(start + 50_000, total)))
        Event.objects.bulk_create(
            Event(visit_id=visits[at], sequence=n, item=str(n), **fields) for n, at in places
        )


def main() -> None:
    reports, exports = {}, {}
    with temporary_installation() as folder:
        out = folder / "out"
        for size in SIZES:
            in_another_process(grow, size)
            reports[size] = measure(out, "report")
            reports[size]["analysed"] = json.loads((out / "results.json").read_text())["analysed"]
        for total in EVENTS:
            in_another_process(add_events, total)
            exports[total] = measure(out, "export", "--format", (sys.argv[1:] or ["csv"])[0])
    (few, many), (light, heavy) = reports.values(), exports.values()
    is_met = many["seconds"] <= MOST_GROWTH * few["seconds"] and many["mb"] <= MOST_MB
    is_met &= heavy["mb"] <= MOST_EXPORT_GROWTH * light["mb"]
    print(json.dumps({"report by participants": reports, "export by events": exports, "met": is_met}))
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
