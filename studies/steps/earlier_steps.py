"""What a tester answered and did on earlier pages, for rules, insertions and loops."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Case, F, IntegerField, When

from catalogues.models import Item
from studies.models import Impression, Judgement, Visit
from studies.protocol import insertions
from studies.protocol.rules import ShowRule
from studies.versions import PublishedVersion

_NOTHING = "…"


class EarlierAnswer(NamedTuple):
    value: Any
    other: str = ""
    step: str = ""
    """Empty for the step under way."""


class EarlierSteps:
    """A tester's earlier answers and items, read only when used. Of a repeated step, the latest counts."""

    def __init__(self, version: PublishedVersion, visit: Visit) -> None:
        self._version, self._visit = version, visit

    @cached_property
    def _answers(self) -> dict[str, EarlierAnswer]:
        if not self._visit.participant.pk:
            return {}
        earlier = self._visit.participant.visits.filter(position__lt=self._visit.position).order_by(
            "position"
        )
        rows = earlier.values_list(
            *(f"answers__{name}" for name in ("question", "item", "value", "other_text", "missing_reason")),
            "step",
        )
        answers: dict[str, EarlierAnswer] = {}
        for key, item, value, other, reason, step in rows:
            # What another branch did not ask leaves an answer standing. A repeat of the same step does not.
            is_other_branch = reason == "not_shown" and key in answers and answers[key].step != step
            if key and item is None and not is_other_branch:
                answers[key] = EarlierAnswer(value, other, step)
        return answers

    def _answer(self, key: str, this_visit: Mapping[str, EarlierAnswer]) -> EarlierAnswer:
        return this_visit[key] if key in this_visit else self._answers.get(key, EarlierAnswer(None))

    def allows(self, rules: Sequence[ShowRule], this_visit: Mapping[str, EarlierAnswer]) -> bool:
        """Return whether all the rules hold. `this_visit` has the answers on this step's earlier pages."""
        return all(
            rule.accepts(
                self._visit.levels.get(rule.factor)
                if rule.factor
                else self._answer(rule.question, this_visit).value
            )
            for rule in rules
        )

    @cached_property
    def _shown(self) -> list[Any]:
        impressions = Impression.objects.filter(
            slate__visit__participant=self._visit.participant, slate__visit__position__lt=self._visit.position
        )
        # Lists side by side take turns, so that a loop that stops early has met them all.
        turn = Case(When(slate__visit__sides="", then=0), default=F("rank"), output_field=IntegerField())
        return list(
            impressions.order_by("slate__visit__position", turn, "slate__number", "rank").values_list(
                "slate__visit__position",
                "item__index",
                "judgements__kind",
                "judgements__value",
                "slate__visit__outcome",
                named=True,
            )
        )

    def items(self, how: str, step: str = "") -> list[Item]:
        """Return the items that were `shown`, `chosen` or `rated` in a step, by default the last such step.

        A step under another level of a factor that also holds here does not count.
        """
        plan, levels = self._visit.participant.plan[: self._visit.position], self._visit.levels
        seen = {row[0] for row in self._shown}
        positions = [
            position
            for position, page in enumerate(plan)
            if all(levels.get(factor, level) == level for factor, level in page["levels"].items())
            if page["step"] == step
            or (
                not step and position in seen and self._version.step(page["step"], page["levels"]).offers(how)
            )
        ]
        indices = (
            index
            for position, index, kind, value, outcome in self._shown
            if [position] == positions[-1:] and _counts(how, kind, value, outcome)
        )
        return [self._version.catalogue.rows[index] for index in dict.fromkeys(indices)]

    def fill(
        self,
        text: str,
        this_visit: Mapping[str, EarlierAnswer],
        item: Item | None = None,
        escape: Callable[[str], str] = str,
    ) -> str:
        """Return the text with its placeholders filled in. For HTML, pass an `escape` for what is put in."""

        def insertion(match: Any) -> str:
            kind, key, fallback = match.groups()
            if kind == "item" and item is None:
                return match[0]
            if kind == "answer":
                value, other, step = self._answer(key, this_visit)
                question = self._version.question(step or self._visit.step, key)
                words = "" if value is None or question is None else question.in_words(value, other)
            else:
                items = self.items("chosen", key or "") if kind == "chosen" else [item] if item else []
                words = ", ".join(each.title for each in items)
            return escape(words) if words else fallback or _NOTHING

        return insertions.PATTERN.sub(insertion, text)


def _counts(how: str, kind: str | None, value: float | None, outcome: str) -> bool:
    if how == "chosen":
        return Judgement.is_choice(kind, value, outcome)
    return how == "shown" or (kind == Judgement.Kind.RATING and value is not None)
