"""A published version, ready to serve testers without further queries."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

from catalogues import fitting, storage
from catalogues.models import FittedModel
from catalogues.recommenders.base import Recommender
from studies.models import ProtocolVersion
from studies.protocol import conditions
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
        plan = conditions.full_plan(self.protocol, {}, next(iter(self.orders.values())))
        self.page_count = len(plan)
        self.waves = dict(enumerate(self.protocol.waves(), start=2))
        """The step that opens each wave after the first, by the wave's number."""
        self.last_wave = len(self.waves) + 1
        self._page_waves = [page["wave"] for page in plan]
        self.questionnaires = self.protocol.questionnaires_by_key()
        self._row = row
        self._steps = {placed.step.key: placed.step for placed in self.protocol.placed_steps()}
        self._resolved: dict[tuple[str, str], StepSpec] = {}

    def step(self, key: str, levels: Mapping[str, str]) -> StepSpec:
        """The step as a tester with these levels sees it."""
        name = key, self.protocol.condition(levels)
        if name not in self._resolved:
            self._resolved[name] = self._steps[key].resolved(self.protocol.values(levels))
        return self._resolved[name]

    def pages(self, wave: int) -> range:
        """The positions of a wave's pages, which are the same in every plan."""
        return range(bisect_left(self._page_waves, wave), bisect_right(self._page_waves, wave))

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
