"""The step that asks a questionnaire, once or for each of several items."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from catalogues.models import Item
from studies.lists import slates
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.steps.survey import SurveySpec
from studies.simulated_testers.scene import Move, Scene
from studies.steps.base import Conclusion, StepType
from surveys import paging, simulated_answers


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
    def _pager(self) -> paging.Pager:
        return paging.Pager(self, self._questionnaire, self._items())

    @property
    def stage(self) -> str:
        return self._pager.stage

    @property
    def screen(self) -> int:
        return self._pager.answer_count

    def is_due(self) -> bool:
        return super().is_due() and self._pager.has_any

    def shows_linked_pictures(self) -> bool:
        return bool((item := self._pager.page.item) and item.has_linked_picture)

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form = forms.Form(data)
        form.fields.update(self._pager.fields(data))
        return form

    def context(self, form: forms.Form) -> dict[str, Any]:
        page, pages = self._pager.page, self._pager.pages
        items = list(dict.fromkeys(each.item for each in pages))
        return self._pager.context(form) | {
            "heading": self.earlier.fill(self.spec.title, {}, page.item),
            "shown": page.item
            and {"item": page.item, "number": items.index(page.item) + 1, "count": len(items)},
            "has_more_stages": bool(page.questions) and page != pages[-1],
        }

    def stays(self, form: forms.Form) -> bool:
        if not self.stage or self._pager.outcome_of(form)[1]:
            return False
        self.change(lambda: self._pager.record(form))
        return True

    def conclude(self, form: forms.Form) -> Conclusion:
        conclusion = self._pager.conclusion(form)
        return conclusion if self.spec.screener else replace(conclusion, traits={})

    def record(self, form: forms.Form) -> None:
        self._pager.record(form)

    def unshown_traits(self) -> dict[str, Any]:
        return dict.fromkeys(q.key for q in self._questionnaire.questions) if self.spec.screener else {}

    def record_unshown(self) -> None:
        self._pager.record_unshown()

    def answers_in_words(self) -> Iterator[tuple[str, object]]:
        return paging.answers_in_words(self, self._questionnaire)

    @classmethod
    def simulate(cls, spec: SurveySpec, scene: Scene) -> Move:
        questionnaire = scene.version.questionnaires[spec.questionnaire]
        fields = simulated_answers.fill(questionnaire, scene)
        questions_per_page = len(questionnaire.questions) / len(questionnaire.pages())
        return Move(scene.persona.seconds(4 + 4 * questions_per_page), fields)
