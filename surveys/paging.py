"""One visit's way through a questionnaire. Each page is stored when sent, so the answers are the cursor."""

import random
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict

from catalogues.models import Item
from core.database import prepared
from core.translation import translate
from studies.protocol.questions.base import QuestionSpec
from studies.protocol.questions.questionnaires import Questionnaire
from studies.steps.base import Conclusion, StepType
from studies.steps.earlier_steps import EarlierAnswer
from surveys import quality_indicators
from surveys.models import Answer
from surveys.questions.base import QUESTION_TYPES, QuestionType, Response

REMINDED = "_asked"
"""The hidden field that says that the tester was already reminded of questions that they left out."""
_NOT_SHOWN = Response(missing_reason=Answer.Missing.NOT_SHOWN)


class _Page(NamedTuple):
    item: Item | None
    questions: list[QuestionSpec]


class _WholeForm(forms.Widget):
    def value_from_datadict(self, data: Any, files: Any, name: str) -> None:
        """A question reads its own fields."""


class _Field(forms.Field):
    def __init__(self, question: QuestionType[Any], reminds: bool) -> None:
        super().__init__(label=question.text, widget=_WholeForm)
        self.question, self._reminds = question, reminds and question.spec.ask_again
        self.has_reminded = False

    def clean(self, value: Any) -> Response:
        try:
            response = self.question.read()
            if self._reminds and response.missing_reason == Answer.Missing.SKIPPED:
                self.has_reminded = True
                raise forms.ValidationError(translate("You left this out. Answer it, or go on without it."))
        except forms.ValidationError as error:
            self.question.error = error.messages[0]
            raise
        return response


class Pager:
    """The pages of a questionnaire in one visit. With `items`, they repeat for each item."""

    def __init__(
        self, step: StepType[Any], questionnaire: Questionnaire | None, items: list[Item] | None = None
    ) -> None:
        self._step, self._visit, self._questionnaire = step, step.visit, questionnaire
        pages = questionnaire.pages() if questionnaire else []
        subjects: list[Item | None] = [None] if items is None else [*items]
        self.pages = [_Page(item, questions) for item in subjects for questions in pages]

    @cached_property
    def _stored(self) -> list[Answer]:
        has_any = len(self.pages) > 1 and self._visit.pk
        return list(Answer.objects.filter(visit=self._visit).order_by("pk")) if has_any else []

    def _answers_about(self, item: Item | None, answers: list[Answer]) -> dict[str, EarlierAnswer]:
        return {
            a.question: EarlierAnswer(a.value, a.other_text)
            for a in answers
            if a.item_id == (item and item.pk)
        }

    def _shown(self, page: _Page, answers: list[Answer]) -> list[QuestionSpec]:
        earlier = self._answers_about(page.item, answers)
        return [
            question for question in page.questions if self._step.earlier.allows(question.show_if, earlier)
        ]

    def _next(self, answers: list[Answer]) -> tuple[int | None, list[Answer]]:
        """Return the number of the next page to show, and the rows of the empty pages before it."""
        done, passed = {(answer.item_id, answer.question) for answer in answers}, list[Answer]()
        for number, page in enumerate(self.pages):
            if (page.item and page.item.pk, page.questions[0].key) not in done:
                if self._shown(page, answers + passed):
                    return number, passed
                passed += [self._row(page, question, _NOT_SHOWN) for question in page.questions]
        return None, passed

    @cached_property
    def _cursor(self) -> tuple[int | None, list[Answer]]:
        return self._next(self._stored)

    @property
    def has_any(self) -> bool:
        """Whether this tester is shown a question at all."""
        return self._next([])[0] is not None

    @property
    def page(self) -> _Page:
        number = self._cursor[0]
        return _Page(None, []) if number is None else self.pages[number]

    @property
    def stage(self) -> str:
        return str(self._cursor[0]) if len(self.pages) > 1 else ""

    @property
    def answer_count(self) -> int:
        """The number of answers that earlier pages of this visit have stored."""
        return len(self._stored)

    def _random(self, purpose: str) -> random.Random:
        # On a study's first page, the tester's seed is not stored yet.
        person = self._visit.participant
        return random.Random(
            f"{person.seed if self._visit.position else person.token_digest}/{self._visit.position}/{purpose}"
        )

    def fields(self, data: QueryDict | None) -> dict[str, forms.Field]:
        page, before = self.page, self._stored + self._cursor[1]
        shown, earlier = self._shown(page, before), self._answers_about(page.item, before)
        if self._questionnaire and self._questionnaire.shuffle and shown:
            self._random(f"page {page.questions[0].key}").shuffle(shown)

        def question_for(spec: QuestionSpec) -> QuestionType[Any]:
            text, hint = (
                self._step.earlier.fill(each, earlier, page.item) for each in (spec.wording, spec.hint)
            )
            return QUESTION_TYPES[spec.type](
                spec, text, hint, data, partial(self._random, f"options {spec.key}")
            )

        return {
            spec.key: _Field(question_for(spec), reminds=not (data and data.get(REMINDED))) for spec in shown
        }

    def context(self, form: forms.Form) -> dict[str, Any]:
        fields = [field for field in form.fields.values() if isinstance(field, _Field)]
        is_matrix = bool(self._questionnaire and self._questionnaire.matrix)
        introduction = self._questionnaire.introduction if self._questionnaire else ""
        questions = [field.question for field in fields]
        # Without answers, insertions and shuffled options, the same questions make the same page.
        is_plain = not form.is_bound and all(
            (each.text, each.hint, each.option_order()) == (each.spec.wording, each.spec.hint, None)
            for each in questions
        )
        return {
            "unanswered": is_plain
            and (self._questionnaire and self._questionnaire.key, *(each.name for each in questions)),
            "introduction": self._step.rendered(introduction, self.page.item),
            "groups": _grouped(questions, is_matrix),
            "has_reminded": bool(form.data.get(REMINDED)) or any(field.has_reminded for field in fields),
            "needs_script": any(
                question.needs_script or not question.spec.required for question in questions
            ),
        }

    def _row(self, page: _Page, spec: QuestionSpec, response: Response, **shown_as: Any) -> Answer:
        return Answer(
            visit=self._visit,
            question=spec.key,
            item=page.item,
            value=response.value,
            missing_reason=response.missing_reason,
            other_text=response.other,
            **shown_as,
        )

    def outcome_of(self, form: forms.Form | None) -> tuple[list[Answer], bool]:
        """Return the rows that a valid form adds, and whether it ends the questionnaire."""
        page, rows = self.page, list(self._cursor[1])
        shown = {key: f.question for key, f in (form.fields.items() if form else ()) if isinstance(f, _Field)}
        start = sum(answer.position is not None for answer in self._stored)
        positions = {key: position for position, key in enumerate(shown, start=start + 1)}
        for spec in page.questions:
            if form and (question := shown.get(spec.key)):
                wording = question.text if question.text != spec.wording else ""
                shown_as = {"position": positions[spec.key], "option_order": question.option_order()}
                rows.append(self._row(page, spec, form.cleaned_data[spec.key], wording=wording, **shown_as))
            else:
                rows.append(self._row(page, spec, _NOT_SHOWN))
        following, passed = self._next(self._stored + rows)
        return rows + passed, following is None

    def record(self, form: forms.Form | None) -> None:
        prepared.insert(*self.outcome_of(form)[0])

    def record_unshown(self) -> None:
        rows = [self._row(page, question, _NOT_SHOWN) for page in self.pages for question in page.questions]
        prepared.insert(*rows)

    def conclusion(self, form: forms.Form) -> Conclusion:
        """Return the visit's quality indicators, with every answer as a trait for a screener to keep."""
        if self._questionnaire is None:
            return Conclusion()
        answers, specs = self._stored + self.outcome_of(form)[0], _by_key(self._questionnaire)
        shown = sorted(
            (answer for answer in answers if answer.position), key=lambda answer: answer.position or 0
        )
        return Conclusion(
            traits={answer.question: answer.value for answer in answers},
            signs=quality_indicators.of_answers(
                [(specs[answer.question], answer.value, answer.item_id) for answer in shown]
            ),
        )


def _by_key(questionnaire: Questionnaire) -> Mapping[str, QuestionSpec]:
    return {question.key: question for question in questionnaire.questions}


def _grouped(questions: list[QuestionType[Any]], is_matrix: bool) -> list[list[QuestionType[Any]]]:
    """Group neighbouring questions that have the same answers. A group of several is shown as a matrix."""
    groups: list[list[QuestionType[Any]]] = []
    for question in questions:
        columns = question.matrix_columns() if is_matrix else None
        if not (groups and columns and columns == groups[-1][0].matrix_columns()):
            groups.append([])
        groups[-1].append(question)
    return groups


def answers_in_words(
    step: StepType[Any], questionnaire: Questionnaire | None
) -> Iterator[tuple[str, object]]:
    """Yield each question that the tester was shown, with their answer in words."""
    specs = _by_key(questionnaire) if questionnaire else {}
    shown = Answer.objects.filter(visit=step.visit).exclude(missing_reason=Answer.Missing.NOT_SHOWN)
    for answer in shown.select_related("item").order_by("pk"):
        spec, words = specs[answer.question], None
        if answer.value is not None:
            words = spec.in_words(answer.value, answer.other_text)
        elif answer.missing_reason != Answer.Missing.SKIPPED:
            words = answer.get_missing_reason_display()
        yield (f"{answer.item.title}: " if answer.item else "") + (answer.wording or spec.wording), words
