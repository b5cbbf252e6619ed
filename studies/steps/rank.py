"""The task in which a tester puts a list in order."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from django import forms
from django.http import QueryDict

from core.translation import translate
from studies.models import Judgement
from studies.protocol.steps.rank import RankSpec
from studies.simulated_testers.scene import Move, Scene
from studies.steps.attempts import Attempt, Row
from studies.steps.task import EachItemStep, TaskForm


class _PlacesForm(TaskForm):
    places = 0

    def clean(self) -> None:
        if self.errors or not self.counts:
            return
        uses = Counter(self.cleaned_data.values())
        for name, place in list(self.cleaned_data.items()):
            if place and uses[place] > 1:
                self.add_error(name, translate("Another one is in place {number} too.", number=place))
        if free := [str(place) for place in range(1, self.places + 1) if not uses[str(place)]]:
            raise forms.ValidationError(
                translate("Nothing is in place {number} yet.", number=", ".join(free))
            )


class RankStep(EachItemStep[RankSpec]):
    spec_class = RankSpec
    template = "studies/steps/rank.html"

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form = _PlacesForm(data, self.outcome(action), self.visit.draft)
        form.places = min(self.spec.top or len(self.impressions), len(self.impressions))
        for shown in self.impressions:
            form.fields[f"place_{shown.item.key}"] = forms.ChoiceField(
                label=shown.item.title,
                choices=[(str(place), place) for place in range(1, form.places + 1)],
                required=False,
                error_messages={"invalid_choice": translate("Choose one of the answers.")},
            )
        return form

    def record(self, form: Any) -> None:
        self.store_judgements(
            (shown, Judgement.Kind.PLACE, int(place)) for shown, place in self.answers(form)
        )

    @classmethod
    def measure_values(cls, spec: RankSpec, attempt: Attempt) -> Row:
        if not (attempt.is_completed and attempt.lists):
            return {}
        items = sorted(attempt.lists[0].items, key=lambda item: item.source_rank or item.rank)
        # Items without a place tie behind those that have one.
        places = [item.value(Judgement.Kind.PLACE) or len(items) + 1 for item in items]
        return {"rank_agreement": agreement(places)}

    @classmethod
    def simulate(cls, spec: RankSpec, scene: Scene) -> Move:
        if scene.gives_up():
            return Move(scene.task_seconds(1), action="give_up")
        ordered = sorted(scene.items_on_page(), key=scene.persona.liking, reverse=True)[: spec.top]
        places = {f"place_{item.key}": str(place) for place, item in enumerate(ordered, start=1)}
        return Move(scene.task_seconds(4), places)


def agreement(places: Sequence[float]) -> float | None:
    """Return Kendall's tau-b between a list's order and the places that a tester gave its items.

    SciPy gives the same, but the web process loads this module and must not load `scipy.stats`.
    """
    signs = [(later > earlier) - (later < earlier) for earlier, later in combinations(places, 2)]
    untied = sum(map(abs, signs))
    return sum(signs) / math.sqrt(untied * len(signs)) if untied else None
