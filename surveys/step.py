from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from studies.models import Visit
from studies.protocol.questions import Questionnaire
from studies.protocol.steps import SurveySpec
from studies.steps.base import Conclusion, StepType
from surveys import signs
from surveys.models import Answer
from surveys.questions import QUESTION_TYPES, QuestionType


class Questions:
    """A questionnaire on one visit's page, which may hold other fields too."""

    def __init__(self, page: Questionnaire | None, visit: Visit) -> None:
        self._page, self._visit = page, visit
        self._types: dict[str, QuestionType[Any]] = {
            spec.key: QUESTION_TYPES[spec.type](spec) for spec in (page.questions if page else ())
        }

    def fields(self) -> dict[str, forms.Field]:
        return {key: question.field() for key, question in self._types.items()}

    def context(self, form: forms.Form) -> dict[str, Any]:
        return {
            "introduction": self._page.introduction if self._page else "",
            "questions": [(question, form[key]) for key, question in self._types.items()],
        }

    def conclusion(self, form: forms.Form) -> Conclusion:
        if self._page is None:
            return Conclusion()
        found = signs.on_page(self._page, form.cleaned_data)
        return Conclusion(details={"display_order": list(self._types)}, signs=found)

    def record(self, form: forms.Form) -> None:
        Answer.objects.bulk_create(
            Answer(
                visit=self._visit,
                question=key,
                value=form.cleaned_data[key],
                missing_reason=Answer.Missing.SKIPPED if form.cleaned_data[key] is None else "",
            )
            for key in self._types
        )

    def given(self) -> Iterator[tuple[str, object]]:
        for answer in Answer.objects.filter(visit=self._visit).order_by("pk"):
            question = self._types[answer.question]
            yield question.spec.text, None if answer.value is None else question.in_words(answer.value)


class SurveyStep(StepType[SurveySpec]):
    spec_class = SurveySpec
    template = "surveys/survey.html"

    @cached_property
    def _questions(self) -> Questions:
        return Questions(self.version.questionnaires[self.spec.questionnaire], self.visit)

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form = forms.Form(data)
        form.fields.update(self._questions.fields())
        return form

    def context(self, form: forms.Form) -> dict[str, Any]:
        return self._questions.context(form)

    def conclude(self, form: forms.Form) -> Conclusion:
        return replace(
            self._questions.conclusion(form), traits=form.cleaned_data if self.spec.screener else {}
        )

    def record(self, form: forms.Form) -> None:
        self._questions.record(form)

    def given(self) -> Iterator[tuple[str, object]]:
        return self._questions.given()
