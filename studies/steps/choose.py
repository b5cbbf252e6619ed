import math
from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import QueryDict

from catalogues.models import Item
from studies import slates
from studies.models import Impression, Judgement, Visit
from studies.protocol.rules import all_hold
from studies.protocol.steps import ChooseSpec
from studies.steps.base import Conclusion, StepType


class _ChoiceForm(forms.Form):
    def __init__(self, data: QueryDict | None, impressions: list[Impression], outcome: str) -> None:
        super().__init__(data)
        self.outcome, self._impressions = outcome, {shown.item.key: shown for shown in impressions}
        self.fields["item"] = forms.ChoiceField(
            label="",
            choices=[(key, key) for key in self._impressions],
            required=outcome == Visit.Outcome.COMPLETED,
            error_messages=dict.fromkeys(("required", "invalid_choice"), "Choose one from the list."),
        )

    @property
    def chosen(self) -> Impression | None:
        """Only a choice made in time, and not given up, counts."""
        return (
            self._impressions[self.cleaned_data["item"]] if self.outcome == Visit.Outcome.COMPLETED else None
        )


class ChooseStep(StepType[ChooseSpec]):
    spec_class = ChooseSpec
    template = "studies/steps/choose.html"

    def prepare(self) -> list[slates.Drawn]:
        spec = self.spec
        drawn = slates.recommended(
            self.version, self.visit, spec.recommender, spec.length, spec.explain, spec.allow_repeats
        )
        if spec.correct:
            self.visit.solvable = any(self._is_correct(shown.item) for shown in drawn.impressions)
        return [drawn]

    def _is_correct(self, item: Item) -> bool:
        return all_hold(self.spec.correct, item.facts)

    @property
    def _seconds_left(self) -> float:
        limit = self.spec.time_limit_seconds or math.inf
        return limit - (self.now - self.visit.shown_at).total_seconds()

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        if not self.impressions:
            outcome = Visit.Outcome.NO_ITEMS
        elif self._seconds_left < 0:
            outcome = Visit.Outcome.TIMED_OUT
        elif action == "give_up" and self.spec.allow_give_up:
            outcome = Visit.Outcome.GAVE_UP
        else:
            outcome = Visit.Outcome.COMPLETED
        return _ChoiceForm(data, self.impressions, outcome)

    def context(self, form: forms.Form) -> dict[str, Any]:
        left = self._seconds_left
        if math.isinf(left):
            return {}
        return {
            "time_is_up": left < 0,
            "seconds_left": math.ceil(left),
            "milliseconds_left": int(left * 1000),
        }

    def conclude(self, form: Any) -> Conclusion:
        correct = None
        if self.spec.correct and self.impressions:
            correct = form.chosen is not None and self._is_correct(form.chosen.item)
        uncounted = form.cleaned_data["item"] if form.chosen is None else ""
        return Conclusion(form.outcome, correct, {"selected_item": uncounted} if uncounted else {})

    def record(self, form: Any) -> None:
        if form.chosen:
            Judgement.objects.create(impression=form.chosen, kind=Judgement.Kind.CHOICE)

    def given(self) -> Iterator[tuple[str, object]]:
        chosen = Judgement.objects.filter(impression__slate__visit=self.visit)
        title = chosen.values_list("impression__item__title", flat=True).first()
        yield "Items shown", "\n".join(shown.item.title for shown in self.impressions)
        yield self.spec.prompt, title or self.visit.get_outcome_display()
