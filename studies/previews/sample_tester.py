"""A made-up tester who is taken through a draft without anything being stored."""

import random
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from catalogues.models import Catalogue, FittedModel, Item
from core import clock
from studies.lists.slates import History, UnsavedSlate
from studies.models import Mode, Participant, ProtocolVersion, Study, Visit
from studies.protocol import conditions, parsing
from studies.protocol.document import Protocol
from studies.steps.base import STEP_TYPES, StepType
from studies.steps.earlier_steps import EarlierSteps
from studies.versions import PublishedVersion

_NO_ROW = -1
"""An id that no row has, so that a step's queries find nothing instead of failing."""


def draft_version(
    protocol: Protocol, catalogue: Catalogue, models: Mapping[str, FittedModel | None]
) -> PublishedVersion:
    """Return a draft as a version that is held only in memory."""
    row = ProtocolVersion(pk=_NO_ROW, number=0, text=parsing.freeze(protocol).text, catalogue=catalogue)
    return PublishedVersion(row, {key: model for key, model in models.items() if model})


class _SampleEarlierSteps(EarlierSteps):
    def __init__(self, version: PublishedVersion, visit: Visit, items: list[Item]) -> None:
        super().__init__(version, visit)
        self._items = items

    def items(self, how: str, step: str = "") -> list[Item]:
        return self._items[: 1 if how == "chosen" else None]


class SampleTester:
    """One made-up tester in one condition. The same `number` has the same tastes in every condition."""

    def __init__(
        self, study: Study, version: PublishedVersion, number: int, between: Mapping[str, str]
    ) -> None:
        orders, self._version = list(version.orders.values()), version
        self._number, self._now, self.history = number, clock.now(), History()
        self.plan = conditions.full_plan(version.protocol, between, orders[number % len(orders)])
        self._participant = Participant(
            pk=_NO_ROW,
            study=study,
            mode=Mode.PILOT,
            seed=number,
            public_id=f"sample{number}",
            plan=self.plan,
            levels=between,
            admitted_at=self._now,
        )
        self._latest_items = version.catalogue.rows[:3]
        self._tastes = defaultdict[str, float](random.Random(number).gauss)

    def step(self, position: int) -> tuple[StepType[Any], list[UnsavedSlate]]:
        """Return the step at `position` as it would first be shown, and its lists."""
        planned, version = self.plan[position], self._version
        visit = Visit(
            pk=_NO_ROW, participant=self._participant, position=position, shown_at=self._now, **planned
        )
        spec = version.step(planned["step"], planned["levels"], planned.get("variant", ""))
        step = STEP_TYPES[spec.type](spec, version, visit, self._now)
        step.earlier = _SampleEarlierSteps(version, visit, list(self._latest_items))
        step.history = self.history
        lists = step.prepare()
        step.impressions = [shown for drawn in lists for shown in drawn.impressions]
        return step, lists

    def take(self, position: int) -> tuple[StepType[Any], list[UnsavedSlate]]:
        """Do the step at `position` and return it with its lists. Later steps then build on it."""
        step, lists = self.step(position)
        step.extend_sample_history(self.history, self._number, self._tastes)
        self._latest_items = [shown.item for shown in step.impressions] or self._latest_items
        return step, lists
