"""What a tester answered and did on earlier pages, for rules, insertions and loops."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Case, F, IntegerField, When

from catalogues.models import Item
from studies.models import Impression, Judgement, Visit
from studies.protocol import insertions
from studies.protocol.rules import ShowRule
from studies.versions import Published

_NOTHING = "…"


class EarlierAnswer(NamedTuple):
    value: Any
    other: str = ""
    step: str = ""
    """Empty for the step under way."""


class EarlierSteps:
    """It asks the database only for what is used. Of a step that repeats, the latest visit counts."""

    def __init__(self, version: Published, visit: Visit) -> None:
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
        found: dict[str, EarlierAnswer] = {}
        for key, item, value, other, reason, step in rows:
            # What another branch did not ask leaves an answer standing. A repeat of the same step does not.
            is_other_branch = reason == "not_shown" and key in found and found[key].step != step
            if key and item is None and not is_other_branch:
                found[key] = EarlierAnswer(value, other, step)
        return found

    def _said(self, key: str, own: Mapping[str, EarlierAnswer]) -> EarlierAnswer:
        return own[key] if key in own else self._answers.get(key, EarlierAnswer(None))

    def allows(self, rules: Sequence[ShowRule], own: Mapping[str, EarlierAnswer]) -> bool:
        """`own` holds the answers on this visit's earlier pages."""
        return all(
            rule.accepts(
                self._visit.levels.get(rule.factor) if rule.factor else self._said(rule.question, own).value
            )
            for rule in rules
        )

    @cached_property
    def _shown(self) -> list[Any]:
        ours = Impression.objects.filter(
            slate__visit__participant=self._visit.participant, slate__visit__position__lt=self._visit.position
        )
        # Lists side by side take turns, so that a loop that stops early has met them all.
        turn = Case(When(slate__visit__sides="", then=0), default=F("rank"), output_field=IntegerField())
        return list(
            ours.order_by("slate__visit__position", turn, "slate__number", "rank").values_list(
                "slate__visit__position",
                "item__index",
                "judgements__kind",
                "judgements__value",
                "slate__visit__outcome",
                named=True,
            )
        )

    def items(self, how: str, step: str = "") -> list[Item]:
        """Those that were `shown`, `chosen` or `rated` in a step; by default, the last such step.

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
        found = (
            index
            for position, index, kind, value, outcome in self._shown
            if [position] == positions[-1:] and _counts(how, kind, value, outcome)
        )
        return [self._version.catalogue.rows[index] for index in dict.fromkeys(found)]

    def fill(
        self,
        text: str,
        own: Mapping[str, EarlierAnswer],
        item: Item | None = None,
        escape: Callable[[str], str] = str,
    ) -> str:
        """The text with its insertions. In HTML, `escape` guards what is put in."""

        def insertion(match: Any) -> str:
            kind, key, fallback = match.groups()
            if kind == "item" and item is None:
                return match[0]
            if kind == "answer":
                value, other, step = self._said(key, own)
                question = self._version.question(step or self._visit.step, key)
                words = "" if value is None or question is None else question.in_words(value, other)
            else:
                about = self.items("chosen", key or "") if kind == "chosen" else [item] if item else []
                words = ", ".join(each.title for each in about)
            return escape(words) if words else fallback or _NOTHING

        return insertions.PATTERN.sub(insertion, text)


def _counts(how: str, kind: str | None, value: float | None, outcome: str) -> bool:
    if how == "chosen":
        return Judgement.is_choice(kind, value, outcome)
    return how == "shown" or (kind == Judgement.Kind.RATING and value is not None)
