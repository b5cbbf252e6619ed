"""The task in which a tester chooses from a list, perhaps after re-ranking it with sliders."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from studies.lists.shown_lists import ShownList
from studies.models import Impression, Judgement, Visit
from studies.protocol.rules import all_hold
from studies.protocol.steps.choose import ChooseSpec
from studies.simulated_testers.scene import Move, Scene
from studies.steps import controls
from studies.steps.attempts import Attempt, Row
from studies.steps.base import Conclusion
from studies.steps.task import MAX_LISTS, TaskForm, TaskStep, how_many

_SHARE_WHO_TRY_SLIDERS = 0.5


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
                drawn = self.slate_builder.draw(self.spec.recommender, self.list_count + 1, wanted)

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

    def answers_in_words(self) -> Iterator[tuple[str, object]]:
        yield from super().answers_in_words()
        slates = {shown.slate.number: shown.slate for shown in self.impressions}
        for number, slate in slates.items():
            if sliders := controls.sliders(self.spec, slate, self.version.catalogue):
                yield f"Sliders for list {number}", "\n".join(f"{s.label}: {s.value}%" for s in sliders)
        if selected := self.visit.details.get("selected_item"):
            # Keys are joined with a sign that a key may hold too, so the list's own keys are looked for.
            titles = [shown.item.title for shown in self.current if f"|{shown.item.key}|" in f"|{selected}|"]
            yield "Selected, but not counted", "\n".join(titles)

    def record(self, form: Any) -> None:
        self.store_judgements((shown, Judgement.Kind.CHOICE, None) for shown in form.chosen)

    @classmethod
    def measure_values(cls, spec: ChooseSpec, attempt: Attempt) -> Row:
        return {"list_updates": len(attempt.lists) - 1} if spec.has_controls and attempt.lists else {}

    @classmethod
    def lists_to_overlap(
        cls, spec: ChooseSpec, shown: ShownList, lists: list[ShownList]
    ) -> list[ShownList] | None:
        return lists[:1] if spec.has_controls else None

    @classmethod
    def simulate(cls, spec: ChooseSpec, scene: Scene) -> Move:
        page, rng = scene.page, scene.persona.rng
        offered, seconds = scene.items_on_page(), scene.task_seconds(1.5)
        if page.sliders and "update" in page.other_actions and rng.random() < _SHARE_WHO_TRY_SLIDERS:
            moved = {
                name: str(rng.randrange(0, most + 1, step)) for name, (most, step) in page.sliders.items()
            }
            return Move(seconds / 2, moved, "update")
        if scene.gives_up(is_solvable=any(all_hold(spec.correct, item.facts) for item in offered)):
            return Move(seconds, action="give_up")
        count = spec.min_choices
        if spec.most_choices > count:
            count = rng.randint(count, spec.most_choices)
        return Move(seconds, {"item": [item.key for item in scene.best_first(spec, offered)[:count]]})
