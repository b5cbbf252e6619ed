"""What the steps with items share: their lists, time limit and answer key."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import Any, TypeVar

from django import forms
from django.http import QueryDict

from catalogues.models import Item
from core.database import prepared
from core.translation import translate
from studies.lists.slates import SlateBuilder, UnsavedSlate
from studies.models import Impression, Judgement, Visit
from studies.protocol.rules import all_hold
from studies.protocol.steps.step_types import StepSpec
from studies.protocol.steps.tasks import TaskSpec
from studies.steps.base import Conclusion, StepType

S = TypeVar("S", bound=StepSpec)
T = TypeVar("T", bound=TaskSpec)

MAX_LISTS = 50
NO_OPINION = "no_opinion"
ITEMS_SHOWN = "Items shown"


class ItemStep(StepType[S]):
    """A page that shows items, and may gain lists while it is open."""

    def shows_linked_pictures(self) -> bool:
        return any(shown.item.has_linked_picture for shown in self.impressions)

    @property
    def list_count(self) -> int:
        return self.impressions[-1].slate.number if self.impressions else 0

    @cached_property
    def judgements(self) -> dict[tuple[int, str], float | None]:
        """Each value, by its impression's id and its kind."""
        rows = Judgement.objects.filter(impression__slate__visit=self.visit)
        return {
            (shown, kind): value for shown, kind, value in rows.values_list("impression", "kind", "value")
        }

    def judge(self, given: Iterable[tuple[Impression, str, float | None]]) -> None:
        prepared.insert(
            *(
                Judgement(impression=shown, kind=kind, value=value, made_at=self.now)
                for shown, kind, value in given
            )
        )

    def given(self) -> Iterator[tuple[str, object]]:
        yield from self.lists_shown()
        for shown in self.impressions:
            for kind in Judgement.Kind:
                if (shown.pk, kind) in self.judgements:
                    yield shown.item.title, self._in_words(kind, self.judgements[shown.pk, kind])
        for label, fields in (
            ("Sent after the time limit", self.visit.details.get("late")),
            ("Not sent yet", self.visit.draft),
        ):
            if fields:
                yield label, "\n".join(self._with_titles(fields))

    def title_of(self, key: str) -> str:
        catalogue = self.version.catalogue
        return catalogue.rows[catalogue.data.index_of[key]].title

    def _with_titles(self, fields: dict[str, str]) -> Iterator[str]:
        """Yield a line for each field, whose name is a kind of judgement and an item's key."""
        for name, value in fields.items():
            yield f"{self.title_of(name.partition('_')[2])}: {value.replace('_', ' ')}"

    def lists_shown(self) -> Iterator[tuple[str, object]]:
        for _, items in groupby(self.impressions, lambda shown: shown.slate.number):
            lines = (f"{s.item.title} ({s.explanation})" if s.explanation else s.item.title for s in items)
            yield ITEMS_SHOWN, "\n".join(lines)

    def _in_words(self, kind: Judgement.Kind, value: float | None) -> str:
        if kind not in (Judgement.Kind.RATING, Judgement.Kind.FIRST_RATING):
            return kind.label if value is None else f"{kind.label} {value:g}"
        if value is None:
            rating = "No opinion"
        elif getattr(self.spec, "scale", "") == "likes":
            rating = "Yes" if value > 3 else "No"
        else:
            rating = f"{value:g} of 5 stars"
        return rating + " (at first)" * (kind == Judgement.Kind.FIRST_RATING)


def rating_field(label: str, scale: str, other: str, required: bool) -> forms.ChoiceField:
    """Its value is the stars, with 5 for a yes and 1 for a no, or else `other`."""
    points = (5, 1) if scale == "likes" else range(1, 6)
    message = (
        translate("Choose yes or no.") if scale == "likes" else translate("Give from one to five stars.")
    )
    return forms.ChoiceField(
        label=label,
        choices=[(str(value), str(value)) for value in (*points, other) if value],
        required=required,
        error_messages=dict.fromkeys(("required", "invalid_choice"), message),
    )


def stars_in(answer: str) -> float | None:
    return float(answer) if answer.isdecimal() else None


class TaskForm(forms.Form):
    def __init__(self, data: QueryDict | None, outcome: str, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        self.outcome, self.counts = outcome, outcome == Visit.Outcome.COMPLETED
        """Only a task that was done in time, and not given up, must be whole."""


class TaskStep(ItemStep[T]):
    @cached_property
    def drawer(self) -> SlateBuilder:
        return SlateBuilder(self.version, self.visit, self.spec)

    def prepare(self) -> list[UnsavedSlate]:
        self.visit.is_practice = self.spec.practice
        lists = self.first_lists()
        self.visit.solvable = self.is_solvable(lists[0]) if lists else None
        return lists

    def first_lists(self) -> list[UnsavedSlate]:
        return [self.drawer.draw(key) for key in self.spec.recommenders()]

    def is_correct(self, item: Item) -> bool:
        return all_hold(self.spec.answer_key(), item.facts)

    def is_solvable(self, drawn: UnsavedSlate) -> bool | None:
        if not self.spec.answer_key():
            return None
        needed = max(1, min(getattr(self.spec, "min_choices", 1), len(drawn.impressions)))
        return sum(self.is_correct(shown.item) for shown in drawn.impressions) >= needed

    @property
    def is_empty(self) -> bool:
        return not self.impressions

    @property
    def seconds_left(self) -> float:
        return (self.spec.time_limit() or math.inf) - (self.now - self.visit.shown_at).total_seconds()

    @property
    def is_over(self) -> bool:
        return self.seconds_left < 0

    def outcome(self, action: str) -> str:
        if self.is_empty:
            return Visit.Outcome.NO_ITEMS
        if self.is_over:
            return Visit.Outcome.TIMED_OUT
        if action == "give_up" and self.spec.may_give_up():
            return Visit.Outcome.GAVE_UP
        return Visit.Outcome.COMPLETED

    def context(self, form: forms.Form) -> dict[str, Any]:
        left = self.seconds_left
        if math.isinf(left):
            return {}
        return {"seconds_left": math.ceil(left), "milliseconds_left": int(left * 1000)}

    def conclude(self, form: Any) -> Conclusion:
        return Conclusion(form.outcome)

    def given(self) -> Iterator[tuple[str, object]]:
        yield from super().given()
        if self.visit.outcome != Visit.Outcome.COMPLETED:
            yield self.spec.prompt, self.visit.get_outcome_display()
