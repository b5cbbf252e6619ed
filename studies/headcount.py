"""How far recruitment has come."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from core import clock
from studies.models import State, Study
from studies.protocol import conditions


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
class Headcount:
    target: int
    states: dict[str, int]
    quotas: list[QuotaCount]
    conditions: list[ConditionCount]

    @property
    def started(self) -> int:
        return sum(self.states.values())

    @property
    def labelled_states(self) -> list[tuple[str, int]]:
        return [(str(State(state).label), count) for state, count in self.states.items()]


def count(study: Study, mode: str) -> Headcount:
    """Targets come from the newest version, or from the draft until there is one."""
    protocol = study.version.protocol if study.version else study.draft_protocol()
    people: QuerySet[Any] = study.participants.filter(mode=mode).as_of(clock.now())

    def tally(field: str) -> defaultdict[str, Counter[str]]:
        tallies = defaultdict[str, Counter[str]](Counter)
        admitted = people.filter(admitted_at__isnull=False)
        for key, state, number in admitted.values_list(field, "state_now").annotate(number=Count("*")):
            tallies[key][state] = number
        return tallies

    states = Counter(dict(people.values_list("state_now").annotate(number=Count("*"))))
    quotas, cells = tally("claims__quota"), tally("cell")
    names: dict[str, str] = {}
    for version in study.versions.reverse():
        for cell, levels in conditions.cells(version.protocol).items():
            if cell in cells or version == study.version:
                names.setdefault(cell, version.protocol.condition(levels))
    return Headcount(
        protocol.recruitment.target,
        {state: states[state] for state in State.values},
        [
            QuotaCount(
                quota.key,
                quota.target,
                quotas[quota.key][State.COMPLETED],
                quotas[quota.key][State.ACTIVE],
                quota.rule(),
            )
            for quota in protocol.recruitment.quotas
        ],
        [
            ConditionCount(key, cells[cell].total(), cells[cell][State.COMPLETED], cells[cell][State.ACTIVE])
            for cell, key in names.items()
        ],
    )
