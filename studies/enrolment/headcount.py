"""Counting a study's testers by state, quota, condition and wave."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Q, QuerySet

from core import clock
from studies import lineage
from studies.models import Sitting, State, Study
from studies.protocol import conditions
from studies.protocol.checks import feasibility
from studies.protocol.checks.coverage import Coverage


@dataclass(frozen=True)
class QuotaCount:
    key: str
    target: int
    completed: int
    held: int
    rule: str


@dataclass(frozen=True)
class ConditionCount:
    key: str
    assigned: int
    """Everybody who was ever given the condition, dropouts included."""
    completed: int
    held: int


@dataclass(frozen=True)
class WaveCount:
    wave: int
    finished: int
    open: int
    """How many can do it now."""
    waiting: int
    missed: int
    """How many did not finish it before it closed, for whatever reason."""


@dataclass(frozen=True)
class Headcount:
    """The counts of one mode. A tester whose place was released counts only in `states` and `assigned`."""

    target: int
    completed: int
    held: int
    released: int
    states: dict[str, int]
    quotas: list[QuotaCount]
    conditions: list[ConditionCount]
    waves: list[WaveCount]

    @property
    def started(self) -> int:
        return sum(self.states.values())

    @property
    def labelled_states(self) -> list[tuple[str, int]]:
        return [(str(State(state).label), count) for state, count in self.states.items()]


def count(study: Study, mode: str) -> Headcount:
    """Count the testers against the targets of the newest version, or of the draft until there is one."""
    protocol, now = study.version.protocol if study.version else study.draft_protocol(), clock.now()
    people: QuerySet[Any] = study.participants.filter(mode=mode).as_of(now)
    groups = people.values_list("state_now", "is_released", "segment", "version", "cell")
    rows = list(groups.annotate(number=Count("*")))
    carried = {row.pk: each for row, each in lineage.carried(list(study.versions.all())).items()}
    segments = study.segments.in_bulk()
    states, places = Counter[str](), Counter[str]()
    by_quota, by_cell = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    for state, is_released, segment, version_id, cell, number in rows:
        states[state] += number
        quota_keys = segments[segment].quotas if segment else []
        for tally in (
            places,
            by_cell[carried[version_id].cell(cell)],
            *(by_quota[key] for key in quota_keys),
        ):
            tally["released" if is_released else state] += number
    names: dict[str, str] = {}
    for version_id, version in reversed(carried.items()):
        for cell, levels in conditions.cells(version.protocol).items():
            if cell in by_cell or version_id == study.version_id:
                names.setdefault(cell, version.protocol.condition(levels))
    caps, completed, held = protocol.recruitment.caps(), State.COMPLETED, State.ACTIVE
    return Headcount(
        target=protocol.recruitment.target,
        completed=places[completed],
        held=places[held],
        released=places["released"],
        states={state: states[state] for state in State.values},
        quotas=[
            QuotaCount(q.key, caps[q.key], by_quota[q.key][completed], by_quota[q.key][held], q.rule())
            for q in protocol.recruitment.quotas
        ],
        conditions=[
            ConditionCount(name, by_cell[cell].total(), by_cell[cell][completed], by_cell[cell][held])
            for cell, name in names.items()
        ],
        waves=_waves(study, mode, now) if protocol.waves() else [],
    )


def _waves(study: Study, mode: str, now: datetime) -> list[WaveCount]:
    due = Q(finished_at=None, participant__state=State.ACTIVE, participant__hold_until__gt=now)
    sittings = Sitting.objects.filter(participant__study=study, participant__mode=mode)
    rows = sittings.values("wave").annotate(
        finished=Count("finished_at"),
        open=Count("pk", filter=due & Q(opens_at__lte=now, open_until__gt=now)),
        waiting=Count("pk", filter=due & Q(opens_at__gt=now)),
        missed=Count("pk", filter=Q(finished_at=None, open_until__lte=now)),
    )
    return [WaveCount(**row) for row in rows.order_by("wave")]


def outlook(study: Study, counts: Headcount) -> feasibility.Outlook | None:
    """Return which places can still be filled, or None without quotas or with too many to work through."""
    if not (study.version and counts.quotas):
        return None
    claimed = {quota.key: quota.completed + quota.held for quota in counts.quotas}
    return feasibility.outlook(Coverage(study.version.protocol), counts.completed + counts.held, claimed)
