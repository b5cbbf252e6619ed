from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from studies.protocol.questions import Questionnaire
from studies.protocol.steps import SurveySpec
from studies.steps.base import Conclusion, StepType
from surveys import signs
from surveys.models import Answer
from surveys.questions import QUESTION_TYPES, QuestionType


class SurveyStep(StepType[SurveySpec]):
    spec_class = SurveySpec
    template = "surveys/survey.html"

    @property
    def questionnaire(self) -> Questionnaire:
        return self.version.questionnaires[self.spec.questionnaire]

    @cached_property
    def _questions(self) -> dict[str, QuestionType[Any]]:
        return {spec.key: QUESTION_TYPES[spec.type](spec) for spec in self.questionnaire.questions}

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form = forms.Form(data)
        form.fields.update({key: question.field() for key, question in self._questions.items()})
        return form

    def context(self, form: forms.Form) -> dict[str, Any]:
        return {"questions": [(question, form[key]) for key, question in self._questions.items()]}

    def conclude(self, form: forms.Form) -> Conclusion:
        traits = form.cleaned_data if self.spec.screener else {}
        found = signs.on_page(self.questionnaire, form.cleaned_data)
        return Conclusion(details={"display_order": list(self._questions)}, traits=traits, signs=found)

    def record(self, form: forms.Form) -> None:
        Answer.objects.bulk_create(
            Answer(
                visit=self.visit,
                question=key,
                value=value,
                missing_reason=Answer.Missing.SKIPPED if value is None else "",
            )
            for key, value in form.cleaned_data.items()
        )

    def given(self) -> Iterator[tuple[str, object]]:
        for answer in Answer.objects.filter(visit=self.visit).order_by("pk"):
            question = self._questions[answer.question]
            yield question.spec.text, None if answer.value is None else question.in_words(answer.value)
