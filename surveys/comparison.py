from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from core.translation import translate
from studies.lists.slates import UnsavedSlate
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.steps.tasks import SIDES, CompareSpec
from studies.steps.base import Conclusion
from studies.steps.task import TaskForm, TaskStep
from surveys import paging

_PICK = "_list"  # no question's key begins so
_NEITHER = "none"


class CompareStep(TaskStep[CompareSpec]):
    """It is in this package because its page may hold a questionnaire."""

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
        return [self.drawer.draw(key, number) for number, key in enumerate(self.visit.sides.split(), start=1)]

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form = TaskForm(data, self.outcome(action))
        form.fields.update(self._questions.fields(data))
        choices = [(side, translate("List {letter}", letter=side.upper())) for side in self._sides]
        form.fields[_PICK] = forms.ChoiceField(
            label=self.spec.question,
            choices=choices + [(_NEITHER, translate("No preference"))] * self.spec.allow_no_opinion,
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

    def given(self) -> Iterator[tuple[str, object]]:
        yield from super().given()
        yield from paging.given(self, self._questionnaire)
        if self.visit.submitted_at and not self.is_empty:
            picked = next((shown.slate.number for shown in self.impressions if shown.slate.is_picked), None)
            yield self.spec.question, f"List {SIDES[picked - 1].upper()}" if picked else "No preference"
