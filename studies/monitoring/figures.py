"""What the Monitor tab shows besides places, in a fixed number of queries. None of it compares outcomes."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median, quantiles
from typing import Any

from django.db.models import Count, Max, OuterRef, Q, Subquery

from core import clock
from studies.enrolment.headcount import Headcount
from studies.models import Slate, State, Study, Visit
from studies.protocol.fieldwork.safeguards import FLAG_TITLES
from studies.quality import verdicts

_LATEST_PAGES, _LATEST_FINISHERS, _FEWEST_FINISHERS = 5_000, 30, 3


@dataclass(frozen=True)
class StepFigures:
    key: str
    reached: int
    left: int
    median_seconds: float | None
    slow_seconds: float | None
    """Nine in ten are quicker."""


def funnel(study: Study, mode: str, counts: Headcount) -> dict[str, int]:
    people = study.participants.filter(mode=mode)
    found = people.aggregate(
        placed=Count("admitted_at"), full=Count("pk", Q(admitted_at=None, state=State.OVER_QUOTA))
    )
    return {
        "Started": counts.started,
        "Agreed and eligible": found["placed"] + found["full"],
        "Got a place": found["placed"],
        "Completed": counts.states[State.COMPLETED],
    }


def steps(study: Study, mode: str) -> list[StepFigures]:
    people = study.participants.filter(mode=mode)
    visits = Visit.objects.filter(participant__in=people).exclude(outcome=Visit.Outcome.NOT_SHOWN)
    reached = dict(visits.values_list("step").annotate(Count("participant", distinct=True)))
    last = Subquery(Visit.objects.filter(participant=OuterRef("pk")).order_by("-position").values("step")[:1])
    gone: Any = people.as_of(clock.now())
    left = Counter(
        gone.filter(state_now__in=(State.ABANDONED, State.EXPIRED))
        .annotate(last=last)
        .values_list("last", flat=True)
    )
    times = defaultdict[str, list[float]](list)
    sent: Any = (
        visits.exclude(submitted_at=None).order_by("-pk").values_list("step", "shown_at", "submitted_at")
    )
    for step, shown, submitted in sent[:_LATEST_PAGES]:
        times[step].append((submitted - shown).total_seconds())
    keys = dict.fromkeys(
        [*(placed.step.key for placed in study.published().protocol.placed_steps()), *reached]
    )
    return [
        StepFigures(
            key,
            reached.get(key, 0),
            left[key],
            median(times[key]) if times[key] else None,
            quantiles(times[key], n=10, method="inclusive")[-1] if len(times[key]) > 1 else None,
        )
        for key in keys
    ]


def flags(study: Study, mode: str) -> list[tuple[str, int]]:
    found = list(verdicts.assess(study, mode).values())
    flagged = Counter(FLAG_TITLES[kind] for verdict in found for kind in verdict.kinds)
    return list((flagged + Counter({"Excluded": sum(bool(each.excluded_by) for each in found)})).items())


def recommenders(study: Study, mode: str) -> list[dict[str, Any]]:
    lists = Slate.objects.filter(visit__participant__in=study.participants.filter(mode=mode)).exclude(
        recommender=""
    )
    figures = {
        "lists": Count("pk"),
        "failures": Count("pk", ~Q(failure="")),
        "cause": Max("failure"),
        "slowest": Max("latency_ms"),
    }
    return list(lists.values("recommender").annotate(**figures).order_by("recommender"))


def expected_finish(study: Study, mode: str, counts: Headcount) -> datetime | None:
    """At the pace of the latest finishers, up to now, so that a lull puts it off."""
    done = study.participants.filter(mode=mode, state=State.COMPLETED).exclude(completed_at=None)
    latest: list[Any] = list(
        done.order_by("-completed_at").values_list("completed_at", flat=True)[:_LATEST_FINISHERS]
    )
    now, missing = clock.now(), counts.target - counts.completed
    if missing <= 0 or len(latest) < _FEWEST_FINISHERS:
        return None
    seconds = (now - latest[-1]).total_seconds() * missing / (len(latest) - 1)
    return now + timedelta(seconds=seconds) if seconds < 10**9 else None
