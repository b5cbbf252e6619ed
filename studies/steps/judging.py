"""The steps in which every item of a list gets a rating or a place."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeVar

from django import forms
from django.http import QueryDict

from core.translation import translate
from studies.models import Impression, Judgement
from studies.protocol.steps.tasks import RankSpec, RateSpec, TaskSpec
from studies.steps.base import Conclusion
from studies.steps.task import NO_OPINION, TaskForm, TaskStep, rating_field, stars_in

T = TypeVar("T", bound=TaskSpec)

# The countdown sends the page once the time is up, so what was given in time arrives a little late.
_SECONDS_IN_THE_POST = 5


class _EachItemStep(TaskStep[T]):
    """Its form has one field for each item, in their order."""

    keeps_drafts = True

    def context(self, form: forms.Form) -> dict[str, Any]:
        return super().context(form) | {"cards": list(zip(self.impressions, form, strict=True))}

    def _is_late(self) -> bool:
        return self.seconds_left < -_SECONDS_IN_THE_POST

    def conclude(self, form: Any) -> Conclusion:
        late = {name: answer for name, answer in form.cleaned_data.items() if answer and self._is_late()}
        return Conclusion(form.outcome, details={"late": late} if late else {})

    def answers(self, form: Any) -> Iterator[tuple[Impression, str]]:
        """What was given before giving up or running out of time is kept too."""
        # The page that says that the time is up has no fields.
        is_bare = not any(name in form.data for name in form.fields)
        given = (self.visit.draft or {}) if is_bare or self._is_late() else form.cleaned_data
        for shown, name in zip(self.impressions, form.fields, strict=True):
            if given.get(name):
                yield shown, given[name]


class RateStep(_EachItemStep[RateSpec]):
    spec_class = RateSpec
    template = "studies/steps/rate.html"

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form, other = (
            TaskForm(data, self.outcome(action), self.visit.draft),
            NO_OPINION * self.spec.allow_no_opinion,
        )
        for shown in self.impressions:
            form.fields[f"rating_{shown.item.key}"] = rating_field(
                shown.item.title, self.spec.scale, other, form.counts
            )
        return form

    def record(self, form: Any) -> None:
        self.judge((shown, Judgement.Kind.RATING, stars_in(answer)) for shown, answer in self.answers(form))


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


class RankStep(_EachItemStep[RankSpec]):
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
        self.judge((shown, Judgement.Kind.PLACE, int(place)) for shown, place in self.answers(form))
