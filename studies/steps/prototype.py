import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.http import QueryDict

from catalogues.models import Item
from core.translation import translate
from studies.models import Judgement
from studies.protocol.steps.tasks import PrototypeSpec
from studies.steps.base import Conclusion
from studies.steps.task import TaskForm, TaskStep

_RESULT = "_result"
_LONGEST_RESULT = 50_000


def reported(text: str) -> dict[str, Any]:
    """A stored result. Whatever a prototype sent is kept as text, and read as far as it makes sense."""
    try:
        result = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return result if isinstance(result, dict) else {}


class _ResultForm(TaskForm):
    @property
    def result(self) -> str:
        return self.data.get(_RESULT, "").replace("\x00", "")

    def clean(self) -> None:
        if self.counts and not self.result:
            raise forms.ValidationError(
                translate("Finish the task in the frame first. If it does not work, you can give up.")
            )
        if self.counts and len(self.result) > _LONGEST_RESULT:
            raise forms.ValidationError(
                translate("The result is too long to be stored. Please tell the researcher, and give up.")
            )


class PrototypeStep(TaskStep[PrototypeSpec]):
    spec_class = PrototypeSpec
    template = "studies/steps/prototype.html"

    @property
    def is_empty(self) -> bool:
        return bool(self.spec.recommender) and not self.impressions

    def frame_origin(self) -> str:
        parts = urlsplit(self.spec.url)
        return f"{parts.scheme}://{parts.netloc}"

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        return _ResultForm(data, self.outcome(action))

    def context(self, form: forms.Form) -> dict[str, Any]:
        items = [
            {
                "item": shown.item.key,
                "title": shown.item.title,
                "description": shown.item.description,
                "attributes": shown.item.attributes,
                "picture": shown.item.picture and shown.item.picture_url,
                "explanation": shown.explanation,
            }
            for shown in self.impressions
        ]
        start = {"participant": self.participant.public_id, "prompt": self.spec.prompt, "items": items}
        return super().context(form) | {"start": start}

    def _chosen(self, form: Any) -> Item | None:
        index = self.version.catalogue.data.index_of.get(str(reported(form.result).get("item")))
        return self.version.catalogue.rows[index] if form.counts and index is not None else None

    def conclude(self, form: Any) -> Conclusion:
        item = self._chosen(form)
        correct = (
            item is not None and self.is_correct(item) if self.spec.correct and not self.is_empty else None
        )
        return Conclusion(
            form.outcome, correct, {"result": form.result[:_LONGEST_RESULT]} if form.result else {}
        )

    def record(self, form: Any) -> None:
        item = self._chosen(form)
        self.judge((shown, Judgement.Kind.CHOICE, None) for shown in self.impressions if shown.item == item)

    def given(self) -> Iterator[tuple[str, object]]:
        yield from super().given()
        if result := self.visit.details.get("result"):
            yield self.spec.prompt, result
