"""The task in which a tester compares lists side by side, and may answer questions on them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from core.translation import translate
from studies.lists.shown_lists import ShownList
from studies.lists.slates import UnsavedSlate
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.steps.compare import SIDES, CompareSpec
from studies.protocol.steps.task_measures import OF_LISTS
from studies.simulated_testers.scene import Move, Scene
from studies.steps.attempts import Attempt, Row
from studies.steps.base import Conclusion
from studies.steps.task import TaskForm, TaskStep
from surveys import paging, simulated_answers

_PICK = "_list"  # No question's key begins with an underscore.
_NEITHER = "none"


class CompareStep(TaskStep[CompareSpec]):
    spec_class = CompareSpec
    template = "surveys/compare.html"

    @property
    def _questionnaire(self) -> Questionnaire | None:
        return self.spec.asks(self.version.questionnaires)

    @cached_property
    def _questions(self) -> paging.Pager:
        return paging.Pager(self, None if self.is_empty else self._questionnaire)

    def record_unshown(self) -> None:
        paging.Pager(self, self._questionnaire).record_unshown()

    @property
    def _sides(self) -> str:
        return SIDES[: self.spec.lists]

    @property
    def is_empty(self) -> bool:
        return len({shown.slate.number for shown in self.impressions}) < self.spec.lists

    def first_lists(self) -> list[UnsavedSlate]:
        return [
            self.slate_builder.draw(key, number)
            for number, key in enumerate(self.visit.sides.split(), start=1)
        ]

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form = TaskForm(data, self.outcome(action))
        form.fields.update(self._questions.fields(data))
        choices = [(side, translate("List {letter}", letter=side.upper())) for side in self._sides]
        if self.spec.allow_no_opinion:
            choices.append((_NEITHER, translate("No preference")))
        form.fields[_PICK] = forms.ChoiceField(
            label=self.spec.question,
            choices=choices,
            required=form.counts,
            error_messages=dict.fromkeys(
                ("required", "invalid_choice"), translate("Choose one of the answers.")
            ),
        )
        return form

    def context(self, form: forms.Form) -> dict[str, Any]:
        lists = [
            (side.upper(), [shown for shown in self.impressions if shown.slate.number == number])
            for number, side in enumerate(self._sides, start=1)
        ]
        return self._questions.context(form) | {"lists": lists, "pick": form[_PICK], "is_wide": True}

    def conclude(self, form: Any) -> Conclusion:
        return replace(self._questions.conclusion(form), outcome=form.outcome, traits={})

    def record(self, form: Any) -> None:
        self._questions.record(form)
        if form.counts and (side := form.cleaned_data[_PICK]) != _NEITHER:
            self.visit.slates.filter(number=SIDES.index(side) + 1).update(is_picked=True)

    def answers_in_words(self) -> Iterator[tuple[str, object]]:
        yield from super().answers_in_words()
        yield from paging.answers_in_words(self, self._questionnaire)
        if self.visit.submitted_at and not self.is_empty:
            picked = next((shown.slate.number for shown in self.impressions if shown.slate.is_picked), None)
            yield self.spec.question, f"List {SIDES[picked - 1].upper()}" if picked else "No preference"

    @classmethod
    def counted_lists(cls, lists: list[ShownList], is_completed: bool) -> list[ShownList]:
        return lists

    @classmethod
    def list_values(cls, shown: ShownList, is_completed: bool) -> Row:
        return {"side": SIDES[shown.number - 1], "picked": shown.is_picked if is_completed else None}

    @classmethod
    def lists_to_overlap(cls, spec: CompareSpec, shown: ShownList, lists: list[ShownList]) -> list[ShownList]:
        return [other for other in lists if other is not shown]

    @classmethod
    def measure_values(cls, spec: CompareSpec, attempt: Attempt) -> Row:
        values: Row = {}
        for row in attempt.list_rows:
            values |= {f"{row['side']}_{name}": row[name] for name in ("recommender", *OF_LISTS)}
            values[f"picked_{row['recommender']}"] = row["picked"]
        if attempt.is_completed:
            values["picked_list"] = next(
                (row["side"] for row in attempt.list_rows if row["picked"]), _NEITHER
            )
        return values

    @classmethod
    def simulate(cls, spec: CompareSpec, scene: Scene) -> Move:
        questionnaire, sides = spec.asks(scene.version.questionnaires), scene.page.options.get(_PICK)
        if not sides:
            return Move(scene.task_seconds(0))
        fields = simulated_answers.fill(questionnaire, scene) if questionnaire else {}

        def appeal(number: int) -> float:
            keys = (key for list_number, key in scene.page.items if list_number == number)
            return sum(scene.persona.liking(scene.items[key]) for key in keys)

        best = max(range(1, spec.lists + 1), key=appeal)
        seconds = scene.task_seconds(1) + 4 * len(questionnaire.questions if questionnaire else ())
        return Move(seconds, {**fields, _PICK: sides[best - 1]})
