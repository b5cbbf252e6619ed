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
from studies.protocol.steps.base import StepSpec
from studies.protocol.steps.task import TaskSpec
from studies.steps.base import Conclusion, StepType

S = TypeVar("S", bound=StepSpec)
T = TypeVar("T", bound=TaskSpec)

MAX_LISTS = 50
NO_OPINION = "no_opinion"
ITEMS_SHOWN = "Items shown"

# The countdown sends the page once the time is up, so what was given in time arrives a little late.
_GRACE_SECONDS = 5


class ItemStep(StepType[S]):
    """A page that shows items, and may gain lists while it is open."""

    def shows_linked_pictures(self) -> bool:
        return any(shown.item.has_linked_picture for shown in self.impressions)

    @property
    def list_count(self) -> int:
        return self.impressions[-1].slate.number if self.impressions else 0

    @cached_property
    def judgements(self) -> dict[tuple[int, str], float | None]:
        """The value of each stored judgement, by its impression's id and its kind."""
        rows = Judgement.objects.filter(impression__slate__visit=self.visit)
        return {
            (shown, kind): value for shown, kind, value in rows.values_list("impression", "kind", "value")
        }

    def store_judgements(self, judgements: Iterable[tuple[Impression, str, float | None]]) -> None:
        """Store one judgement for each impression, kind and value."""
        prepared.insert(
            *(
                Judgement(impression=shown, kind=kind, value=value, made_at=self.now)
                for shown, kind, value in judgements
            )
        )

    def answers_in_words(self) -> Iterator[tuple[str, object]]:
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
        return f"{rating} (at first)" if kind == Judgement.Kind.FIRST_RATING else rating


def rating_field(label: str, scale: str, other: str, required: bool) -> forms.ChoiceField:
    """Return a field whose value is the stars, with 5 for a yes and 1 for a no, or else `other`."""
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


def how_many(fewest: int, most: int) -> str:
    """Return the instruction that says how many of a list to choose."""
    if most == 1:
        return translate("Choose one from the list.")
    if fewest == most:
        return translate("Choose {number} from the list.", number=most)
    return translate("Choose from {low} to {high} from the list.", low=fewest, high=most)


class TaskForm(forms.Form):
    """A task's form, which knows how the attempt ends if it is sent now."""

    def __init__(self, data: QueryDict | None, outcome: str, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        self.outcome = outcome
        self.counts = outcome == Visit.Outcome.COMPLETED
        """Whether it was done in time and not given up. Only then must every field be answered."""


class TaskStep(ItemStep[T]):
    """A timed task with lists from recommenders."""

    @cached_property
    def slate_builder(self) -> SlateBuilder:
        return SlateBuilder(self.version, self.visit, self.spec, self.history)

    def prepare(self) -> list[UnsavedSlate]:
        self.visit.is_practice = self.spec.practice
        lists = self.first_lists()
        self.visit.solvable = self.is_solvable(lists[0]) if lists else None
        return lists

    def first_lists(self) -> list[UnsavedSlate]:
        return [self.slate_builder.draw(key) for key in self.spec.recommenders()]

    def is_correct(self, item: Item) -> bool:
        return all_hold(self.spec.answer_key(), item.facts)

    def is_solvable(self, drawn: UnsavedSlate) -> bool | None:
        """Return whether the list holds enough correct items, or None without an answer key."""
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
        """Return how the attempt ends if the page is sent now with this button."""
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

    def answers_in_words(self) -> Iterator[tuple[str, object]]:
        yield from super().answers_in_words()
        if self.visit.outcome != Visit.Outcome.COMPLETED:
            yield self.spec.prompt, self.visit.get_outcome_display()


class EachItemStep(TaskStep[T]):
    """A task whose form has one field for each item, in their order."""

    keeps_drafts = True

    def context(self, form: forms.Form) -> dict[str, Any]:
        return super().context(form) | {"cards": list(zip(self.impressions, form, strict=True))}

    def _is_late(self) -> bool:
        return self.seconds_left < -_GRACE_SECONDS

    def conclude(self, form: Any) -> Conclusion:
        late = {name: answer for name, answer in form.cleaned_data.items() if answer and self._is_late()}
        return Conclusion(form.outcome, details={"late": late} if late else {})

    def answers(self, form: Any) -> Iterator[tuple[Impression, str]]:
        """Yield each item's answer, including those given before giving up or running out of time."""
        # The page that says that the time is up has no fields.
        has_no_fields = not any(name in form.data for name in form.fields)
        values = (self.visit.draft or {}) if has_no_fields or self._is_late() else form.cleaned_data
        for shown, name in zip(self.impressions, form.fields, strict=True):
            if values.get(name):
                yield shown, values[name]
