"""The task that embeds the researcher's own interface in a frame."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.http import QueryDict

from catalogues.models import Item
from core.tables import cells
from core.translation import translate
from studies.models import Judgement
from studies.protocol.steps.prototype import PrototypeSpec
from studies.simulated_testers.scene import Move, Scene
from studies.steps.attempts import Attempt, Row
from studies.steps.base import Conclusion
from studies.steps.task import TaskForm, TaskStep

_RESULT = "_result"


def _parsed(text: str) -> dict[str, Any]:
    """Return the JSON object that a prototype sent, or an empty one. The text is stored either way."""
    try:
        result = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return result if isinstance(result, dict) else {}


def _as_kind(value: object, kind: str) -> object:
    """Return a reported value as the kind that was declared for it, or None if it is of another kind."""
    if kind == "text":
        text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)
        return None if value in (None, "") else cells.storable(text)
    number = float(value) if isinstance(value, bool) else cells.number(str(value))
    return number if kind == "number" or number in (0, 1) else None


class _ResultForm(TaskForm):
    @property
    def result(self) -> str:
        return self.data.get(_RESULT, "").replace("\x00", "")

    def clean(self) -> None:
        if self.counts and not self.result:
            raise forms.ValidationError(
                translate("Finish the task in the frame first. If it does not work, you can give up.")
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
        index = self.version.catalogue.data.index_of.get(str(_parsed(form.result).get("item")))
        return self.version.catalogue.rows[index] if form.counts and index is not None else None

    def conclude(self, form: Any) -> Conclusion:
        item = self._chosen(form)
        correct = (
            item is not None and self.is_correct(item) if self.spec.correct and not self.is_empty else None
        )
        return Conclusion(form.outcome, correct, {"result": form.result} if form.result else {})

    def record(self, form: Any) -> None:
        item = self._chosen(form)
        self.store_judgements(
            (shown, Judgement.Kind.CHOICE, None) for shown in self.impressions if shown.item == item
        )

    def answers_in_words(self) -> Iterator[tuple[str, object]]:
        yield from super().answers_in_words()
        if result := self.visit.details.get("result"):
            yield self.spec.prompt, result

    @classmethod
    def measure_values(cls, spec: PrototypeSpec, attempt: Attempt) -> Row:
        """Return the declared values, and in `result` the whole text that the prototype sent."""
        row: Row = {"result": attempt.details["result"]} if "result" in attempt.details else {}
        if attempt.has_failed:
            return row | {f"result_{each.key}": each.unfinished_value() for each in spec.results}
        result = _parsed(row.get("result", "")) if attempt.is_completed else {}
        if isinstance(item := result.get("item"), str | int):
            row["chosen_item"] = cells.storable(str(item))
        if isinstance(values := result.get("values"), dict):
            row |= {f"result_{each.key}": _as_kind(values.get(each.key), each.kind) for each in spec.results}
        return row

    @classmethod
    def simulate(cls, spec: PrototypeSpec, scene: Scene) -> Move:
        """Send a result of the declared shape. The frame is never loaded."""
        seconds = scene.persona.seconds(30, scene.tendency("seconds"))
        if scene.gives_up():
            return Move(seconds, action="give_up")
        values = {}
        for result in spec.results:
            tendency = scene.tendency(f"result_{result.key}")
            by_kind = {"number": round(10 + 2 * tendency, 2), "binary": tendency > 0, "text": "Simulated"}
            values[result.key] = by_kind[result.kind]
        offered = [scene.items[entry["item"]] for entry in scene.page.start.get("items", ())]
        chosen = {"item": scene.best_first(spec, offered)[0].key} if offered else {}
        return Move(seconds, {_RESULT: json.dumps({**chosen, "values": values})})
