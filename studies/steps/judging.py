"""The steps in which every item of a list gets a rating or a place."""

from collections import Counter
from typing import Any

from django import forms
from django.http import QueryDict

from studies.models import Judgement
from studies.protocol.tasks import RankSpec, RateSpec
from studies.steps.task import NO_OPINION, TaskForm, TaskStep, rating_field, stars_in


class RateStep(TaskStep[RateSpec]):
    spec_class = RateSpec
    template = "studies/steps/rate.html"
    keeps_drafts = True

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

    def context(self, form: forms.Form) -> dict[str, Any]:
        return super().context(form) | {"cards": list(zip(self.impressions, form, strict=True))}

    def record(self, form: Any) -> None:
        """What was rated before giving up or running out of time is kept."""
        answers = form.cleaned_data
        if not form.counts:  # the page that says that the time is up has no fields
            answers = (self.visit.draft or {}) | {name: answer for name, answer in answers.items() if answer}
        self.judge(
            (shown, Judgement.Kind.RATING, stars_in(answer))
            for shown in self.impressions
            if (answer := answers.get(f"rating_{shown.item.key}"))
        )


class _PlacesForm(TaskForm):
    places = 0

    def clean(self) -> None:
        if self.errors or not self.counts:
            return
        uses = Counter(self.cleaned_data.values())
        for name, place in list(self.cleaned_data.items()):
            if place and uses[place] > 1:
                self.add_error(name, f"Another one is in place {place} too.")
        if free := [str(place) for place in range(1, self.places + 1) if not uses[str(place)]]:
            raise forms.ValidationError(f"Nothing is in place {', '.join(free)} yet.")


class RankStep(TaskStep[RankSpec]):
    spec_class = RankSpec
    template = "studies/steps/rank.html"
    keeps_drafts = True

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form = _PlacesForm(data, self.outcome(action), self.visit.draft)
        form.places = min(self.spec.top or len(self.impressions), len(self.impressions))
        for shown in self.impressions:
            form.fields[f"place_{shown.item.key}"] = forms.ChoiceField(
                label=shown.item.title,
                choices=[(str(place), place) for place in range(1, form.places + 1)],
                required=False,
                error_messages={"invalid_choice": f"Give a place from 1 to {form.places}."},
            )
        return form

    def context(self, form: forms.Form) -> dict[str, Any]:
        return super().context(form) | {"cards": list(zip(self.impressions, form, strict=True))}

    def record(self, form: Any) -> None:
        self.judge(
            (shown, Judgement.Kind.PLACE, int(place))
            for shown in self.impressions
            if (place := form.cleaned_data[f"place_{shown.item.key}"])
        )
