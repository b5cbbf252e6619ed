"""A published version, ready to serve testers without further queries."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from catalogues import fitting, storage
from catalogues.data import Array
from catalogues.models import FittedModel
from catalogues.recommenders.base import Recommender
from studies.models import ProtocolVersion
from studies.protocol import conditions
from studies.protocol.rules import ItemRule, all_hold
from studies.protocol.sources import WayOut
from studies.protocol.steps import StepSpec


class Published:
    def __init__(self, row: ProtocolVersion) -> None:
        self.id, self.number, self.catalogue_id = row.pk, row.number, row.catalogue_id
        self.protocol = row.protocol
        self.cells = conditions.cells(self.protocol)
        self.orders = conditions.orders(self.protocol)
        self.weights = conditions.weights(self.protocol)
        self.caps = self.protocol.recruitment.caps()
        self.source = self.protocol.recruitment.source
        self.order_parts = {key: order.parts() for key, order in self.orders.items()}
        self.usual_plan = conditions.full_plan(self.protocol, {}, next(iter(self.orders.values())))
        """With every step that a between condition may switch off."""
        self.waves = dict(enumerate(self.protocol.waves(), start=2))
        """The step that opens each wave after the first, by the wave's number."""
        self.last_wave = len(self.waves) + 1
        self.questionnaires = self.protocol.questionnaires_by_key()
        self._row = row
        self._steps = {placed.step.key: placed.step for placed in self.protocol.placed_steps()}
        self._resolved: dict[tuple[str, str, str], StepSpec] = {}
        self._candidates: dict[str, Array] = {}

    def step(self, key: str, levels: Mapping[str, str], variant: str = "") -> StepSpec:
        """The step as a tester with these levels sees it."""
        name = key, self.protocol.condition(levels), variant
        if name not in self._resolved:
            step = self._steps[key].resolved(self.protocol.values(levels))
            self._resolved[name] = step.in_variant(variant) if variant else step
        return self._resolved[name]

    def way_out(self, wave: int) -> WayOut:
        """The code and address for having finished a wave."""
        if following := self.waves.get(wave + 1):
            return self.source.complete(WayOut(following.completion_code, following.completion_url))
        return self.source.way_out("completed")

    @cached_property
    def first_page(self) -> str:
        """Everything that the first page says and asks."""
        step = self.protocol.steps[0]
        return "".join(part.model_dump_json() for part in (step, step.asks(self.questionnaires)) if part)

    @property
    def catalogue(self) -> storage.Loaded:
        return storage.load(self.catalogue_id)

    def recommender(self, key: str) -> Recommender[Any]:
        return fitting.assemble(self.catalogue_id, key, self.protocol.recommenders_by_key(), self._models)

    def candidates(self, only: Sequence[ItemRule], among_most_rated: int | None = None) -> Array | None:
        """Whether each item passes a step's filter; None if it has none."""
        if not only and not among_most_rated:
            return None
        if (name := repr((only, among_most_rated))) not in self._candidates:
            passes = np.array([all_hold(only, item.facts) for item in self.catalogue.rows])
            passes[self.catalogue.data.most_rated[among_most_rated or len(passes) :]] = False
            self._candidates[name] = passes
        return self._candidates[name]

    def taking_uploads(self, key: str) -> set[str]:
        """Of a recommender and those that it builds on, the ones that take uploaded lists."""
        spec = self.protocol.recommenders_by_key()[key]
        return {key} if spec.takes_uploads else set().union(*map(self.taking_uploads, spec.builds_on()))

    def model_behind(self, key: str) -> FittedModel | None:
        """The recommender's own fitted model, or else that of one it builds on."""
        inherited = map(self.model_behind, self.protocol.recommenders_by_key()[key].builds_on())
        return self._models.get(key) or next(filter(None, inherited), None)

    @cached_property
    def _models(self) -> dict[str, FittedModel]:
        return {pin.recommender: pin.model for pin in self._row.pinned_models.select_related("model")}


@lru_cache(maxsize=128)
def load(version_id: int) -> Published:
    """Versions never change, so each process reads one once."""
    return Published(ProtocolVersion.objects.get(pk=version_id))
