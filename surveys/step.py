from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from catalogues.models import Item
from studies.lists import slates
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.steps.step_types import SurveySpec
from studies.steps.base import Conclusion, StepType
from surveys import paging


class SurveyStep(StepType[SurveySpec]):
    spec_class = SurveySpec
    template = "surveys/survey.html"
    has_pages = True

    @property
    def _questionnaire(self) -> Questionnaire:
        return self.version.questionnaires[self.spec.questionnaire]

    def _items(self) -> list[Item] | None:
        spec = self.spec
        if spec.for_each == "none":
            return None
        if spec.for_each == "fixed":
            catalogue = self.version.catalogue
            items = [catalogue.rows[catalogue.data.index_of[key]] for key in dict.fromkeys(spec.items)]
        else:
            items = self.earlier.items(spec.for_each, spec.from_step)
        if spec.shuffle_items:
            slates.random_for(self.visit, "items").shuffle(items)
        return items[: spec.max_items]

    @cached_property
    def _asking(self) -> paging.Pager:
        return paging.Pager(self, self._questionnaire, self._items())

    @property
    def stage(self) -> str:
        return self._asking.stage

    @property
    def screen(self) -> int:
        return self._asking.answer_count

    def is_due(self) -> bool:
        return super().is_due() and self._asking.has_any

    def shows_linked_pictures(self) -> bool:
        return bool((item := self._asking.page.item) and item.has_linked_picture)

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form = forms.Form(data)
        form.fields.update(self._asking.fields(data))
        return form

    def context(self, form: forms.Form) -> dict[str, Any]:
        page, pages = self._asking.page, self._asking.pages
        items = list(dict.fromkeys(each.item for each in pages))
        return self._asking.context(form) | {
            "heading": self.earlier.fill(self.spec.title, {}, page.item),
            "shown": page.item
            and {"item": page.item, "number": items.index(page.item) + 1, "count": len(items)},
            "has_more_stages": bool(page.questions) and page != pages[-1],
        }

    def stays(self, form: forms.Form) -> bool:
        if not self.stage or self._asking.outcome_of(form)[1]:
            return False
        self.change(lambda: self._asking.record(form))
        return True

    def conclude(self, form: forms.Form) -> Conclusion:
        conclusion = self._asking.conclusion(form)
        return conclusion if self.spec.screener else replace(conclusion, traits={})

    def record(self, form: forms.Form) -> None:
        self._asking.record(form)

    def unshown_traits(self) -> dict[str, Any]:
        return dict.fromkeys(q.key for q in self._questionnaire.questions) if self.spec.screener else {}

    def record_unshown(self) -> None:
        self._asking.record_unshown()

    def given(self) -> Iterator[tuple[str, object]]:
        return paging.given(self, self._questionnaire)
