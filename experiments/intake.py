"""Check and store batches of events from the site under test."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Annotated, Any, Literal

from django.db import connection, transaction
from pydantic import AwareDatetime, BaseModel, Field, WithJsonSchema

from core import clock
from core.errors import ConflictError
from core.schema.problems import DocumentError
from core.schema.request_bodies import Body
from core.schema.specs import Problem, suggestion
from experiments import forgetting, hashing
from experiments.models import Event, Experiment, milliseconds
from experiments.serving import Id

MAX_EVENTS = 1_000
KINDS = {str(kind.label): kind.value for kind in Event.Kind}

EARLIEST, _MAX_AHEAD = datetime(2000, 1, 1, tzinfo=UTC), timedelta(days=1)
_TIME = {
    "oneOf": [{"type": "string", "format": "date-time"}, {"type": "number", "minimum": EARLIEST.timestamp()}]
}


class SiteEvent(Body):
    id: Id = Field(
        description="Unique among this user’s events of this type. One that is sent again is stored once."
    )
    user: Id
    type: Literal["exposure", "click", "conversion", "revenue"]
    time: Annotated[AwareDatetime, WithJsonSchema(_TIME)] = Field(
        strict=False, description="When it happened: ISO 8601 with a zone, or Unix time."
    )
    arm: str | None = Field(
        None, max_length=64, description="For an exposure: the arm that was shown. By default, the user’s."
    )
    value: float | None = Field(
        None, ge=-1e12, le=1e12, description="For revenue: the amount. A refund is negative."
    )


class Batch(Body):
    events: list[SiteEvent] = Field(max_length=MAX_EVENTS)


class Receipt(BaseModel):
    stored: int
    repeated: int = Field(description="Events that were there already, or whose user was forgotten.")
    outside: int = Field(
        description="Exposures of users who were not in the experiment at that time. "
        "They put nobody in an arm."
    )


def _problems(batch: Batch, arms: dict[str, int]) -> Iterator[Problem]:
    latest = clock.now() + _MAX_AHEAD
    for index, event in enumerate(batch.events):
        if not EARLIEST <= event.time <= latest:
            yield Problem(("events", index, "time"), "this is before the year 2000, or more than a day ahead")
        if event.arm is not None and event.arm not in arms:
            message = f"there is no arm called {event.arm!r}; {suggestion(event.arm, arms)}"
            yield Problem(("events", index, "arm"), message)
        if (event.value is None) == (event.type == "revenue"):
            yield Problem(("events", index, "value"), "revenue needs a value, and no other event has one")


def store(experiment: Experiment, batch: Batch) -> Receipt:
    """Store a whole batch, or none of it. Events before the start are kept too, as earlier data."""
    if experiment.log:
        raise ConflictError("This experiment is an uploaded log, and takes no events.")
    design, hasher = experiment.design, hashing.Hasher(experiment)
    arms = {arm.key: index for index, arm in enumerate(design.arms)}
    weights = [arm.weight for arm in design.arms]
    if problems := list(_problems(batch, arms)):
        raise DocumentError(problems)
    if not experiment.key_check:
        Experiment.objects.filter(pk=experiment.pk).update(key_check=hasher.check)
    schedule = [[0, 0], *experiment.schedule]  # no traffic before the start, nor after the stop
    if experiment.stopped_at:
        schedule.append([milliseconds(experiment.stopped_at), 0])
    moments, rows, outside = [moment for moment, _ in schedule], [], 0
    for event in batch.events:
        person, at, arm = hasher.person(event.user), milliseconds(event.time), Event.NO_ARM
        if event.type == "exposure":
            if hashing.is_let_in(person, schedule[bisect_right(moments, at) - 1][1]):
                arm = hashing.arm_of(person, weights) if event.arm is None else arms[event.arm]
            else:
                outside += 1
        kind = KINDS[event.type]
        digest = hasher.event(f"{kind} {event.id}")
        rows.append((experiment.pk, person, digest, kind, arm, at, event.value or 0.0))
    with transaction.atomic():
        forgotten = forgetting.forgotten_among(experiment, {row[1] for row in rows})
        wanted = [row for row in rows if row[1] not in forgotten]
        stored = _insert(wanted) if wanted else 0
    return Receipt(stored=stored, repeated=len(rows) - stored, outside=outside)


def _insert(rows: list[tuple[Any, ...]]) -> int:
    """Insert rows and return how many were new. bulk_create cannot tell, and takes several times as long."""
    rows.sort(key=lambda row: row[:3])  # so that two batches with the same events cannot deadlock
    marks = ", ".join(["(%s, %s, %s, %s, %s, %s, %s)"] * len(rows))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Event._meta.db_table} (experiment_id, person, digest, kind, arm, at, value) "
            f"VALUES {marks} ON CONFLICT DO NOTHING",
            list(chain.from_iterable(rows)),
        )
        return cursor.rowcount
