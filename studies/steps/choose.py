from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from core.translation import translate
from studies.models import Impression, Judgement, Visit
from studies.protocol.steps.tasks import ChooseSpec
from studies.steps import controls
from studies.steps.base import Conclusion
from studies.steps.task import MAX_LISTS, TaskForm, TaskStep


def how_many(fewest: int, most: int) -> str:
    if most == 1:
        return translate("Choose one from the list.")
    if fewest == most:
        return translate("Choose {number} from the list.", number=most)
    return translate("Choose from {low} to {high} from the list.", low=fewest, high=most)


class _ChoiceForm(TaskForm):
    def __init__(self, data: QueryDict | None, step: "ChooseStep", action: str) -> None:
        super().__init__(data, step.outcome(action))
        self._offered = {shown.item.key: shown for shown in step.current}
        self.updates = self.counts and action == "update" and step.spec.has_controls
        self.takes_several = step.spec.most_choices > 1
        self._fewest, self._most = (
            min(n, len(self._offered)) for n in (step.spec.min_choices, step.spec.most_choices)
        )
        self.instruction = how_many(self._fewest, self._most)
        self.fields["item"] = forms.MultipleChoiceField(
            label="",
            choices=[(key, key) for key in self._offered],
            required=False,
            error_messages={"invalid_choice": self.instruction},
        )
        self.fields.update({slider.name: slider.field() for slider in step.sliders})

    def clean_item(self) -> list[str]:
        keys = list(dict.fromkeys(self.cleaned_data["item"]))
        if self.counts and not self.updates and not self._fewest <= len(keys) <= self._most:
            raise forms.ValidationError(self.instruction)
        return keys

    @property
    def chosen(self) -> list[Impression]:
        return [self._offered[key] for key in self.cleaned_data["item"]] if self.counts else []


class ChooseStep(TaskStep[ChooseSpec]):
    spec_class = ChooseSpec
    template = "studies/steps/choose.html"

    @property
    def current(self) -> list[Impression]:
        """The newest version of the list."""
        return [shown for shown in self.impressions if shown.slate.number == self.list_count]

    @property
    def stage(self) -> str:
        return str(self.list_count) if self.spec.has_controls else ""

    @cached_property
    def sliders(self) -> list[controls.Slider]:
        if not (self.spec.has_controls and self.current):
            return []
        return controls.sliders(self.spec, self.current[0].slate, self.version.catalogue)

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        return _ChoiceForm(data, self, action)

    def context(self, form: forms.Form) -> dict[str, Any]:
        return super().context(form) | {
            "sliders": [(slider, form[slider.name]) for slider in self.sliders],
            "can_update": self.list_count < MAX_LISTS,
            "selected": form["item"].value() or [],
        }

    def stays(self, form: Any) -> bool:
        if form.updates and self.list_count < MAX_LISTS:
            wanted = controls.read(self.spec, self.sliders, form.cleaned_data)
            if wanted.as_stored() != self.current[0].slate.settings:
                drawn = self.drawer.draw(self.spec.recommender, self.list_count + 1, wanted)

                def write() -> None:
                    drawn.store(self.visit, self.now)
                    Visit.objects.filter(pk=self.visit.pk).update(solvable=self.is_solvable(drawn))

                self.change(write)
        return form.updates

    def conclude(self, form: Any) -> Conclusion:
        correct = None
        if self.spec.correct and self.impressions:
            correct = bool(form.chosen) and all(self.is_correct(shown.item) for shown in form.chosen)
        uncounted = "" if form.counts else "|".join(form.cleaned_data["item"])
        return Conclusion(form.outcome, correct, {"selected_item": uncounted} if uncounted else {})

    def given(self) -> Iterator[tuple[str, object]]:
        yield from super().given()
        slates = {shown.slate.number: shown.slate for shown in self.impressions}
        for number, slate in slates.items():
            if sliders := controls.sliders(self.spec, slate, self.version.catalogue):
                yield f"Sliders for list {number}", "\n".join(f"{s.label}: {s.value}%" for s in sliders)
        if selected := self.visit.details.get("selected_item"):
            # Keys are joined with a sign that a key may hold too, so the list's own keys are looked for.
            titles = [shown.item.title for shown in self.current if f"|{shown.item.key}|" in f"|{selected}|"]
            yield "Selected, but not counted", "\n".join(titles)

    def record(self, form: Any) -> None:
        self.judge((shown, Judgement.Kind.CHOICE, None) for shown in form.chosen)
