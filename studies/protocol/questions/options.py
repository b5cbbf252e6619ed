"""The specs of the questions that are answered from a list of options."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from core.schema.specs import Problem, suggestion
from studies.protocol.measures import Measure
from studies.protocol.questions.answer_ranges import AnswerRange
from studies.protocol.questions.base import Option, QuestionSpec
from studies.protocol.rules import AnswerRule, AnswerTest

_MOST_RANKED = 50


class OptionsSpec(QuestionSpec):
    """A question that is answered from a list of options."""

    shared_settings = "options shuffle"

    options: list[Option] = Field([], description="At least two.")
    shuffle: bool = Field(
        False,
        title="Shuffle the options",
        description="Those with a box, or that rule out the others, stay last.",
    )

    def in_words(self, value: Any, other: str = "") -> str:
        texts = {option.key: (other if option.other and other else option.text) for option in self.options}
        return ", ".join(str(texts.get(key, key)) for key in (value if isinstance(value, list) else [value]))

    def meaning(self) -> dict[str, Any]:
        # An option may be reworded, but words that move to another key would be counted under the wrong one.
        uses = Counter(option.text for option in self.options)
        return super().meaning() | {f"{o.text!r} as option": o.key for o in self.options if uses[o.text] == 1}

    def measure(self, step: str) -> Measure:
        options = tuple((option.key, option.text) for option in self.options)
        coding = "; ".join(f"{key} = {text}" for key, text in options)
        return Measure(step, self.key, self.text, "category", "answers", coding, options=options)

    def rule_problems(self, rule: AnswerTest) -> Iterator[Problem]:
        keys = [option.key for option in self.options]
        if rule.min is not None or rule.max is not None:
            yield Problem((), f"{self.key!r} is a choice, so test it with one_of, not min or max")
        for value in rule.values():
            if value not in keys:
                yield Problem(("one_of",), f"{self.key!r} has no option {value!r}; {suggestion(value, keys)}")

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if len(self.options) < 2:
            yield Problem(("options",), "a choice needs at least two options")
        if sum(option.other for option in self.options) > 1:
            yield Problem(("options",), "only one option can have a box to write in")


class ChoiceSpec(OptionsSpec, name="choice"):
    """One of several options."""

    label = "Single choice"

    def categories(self) -> list[Option]:
        return self.options

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return [AnswerRange(option.key) for option in self.options]

    def name_ranges(self, ranges: Sequence[AnswerRange]) -> str:
        texts = {option.key: option.text for option in self.options}
        return " or ".join(f"“{texts[str(each.sample)]}”" for each in ranges)


class DropdownSpec(ChoiceSpec, name="dropdown"):
    """One of many options, from a list that opens."""

    label = "Drop-down"


class MultipleSpec(OptionsSpec, name="multiple"):
    """Any number of options."""

    label = "Multiple choice"
    shared_settings = "min_choices max_choices"

    min_choices: int = Field(
        1,
        ge=1,
        le=300,
        title="Fewest to choose",
        description="An option that rules out the others is enough alone.",
    )
    max_choices: int | None = Field(
        None, ge=1, le=300, title="Most to choose", description="Empty means any number."
    )

    def measure(self, step: str) -> Measure:
        measure = super().measure(step)
        return replace(measure, kind="several", coding=f"{measure.coding}. Those chosen are joined with |")

    def rule_problems(self, rule: AnswerTest) -> Iterator[Problem]:
        if isinstance(rule, AnswerRule):
            yield Problem(("question",), f"{self.key!r} can have several answers, so it cannot sort testers")
        yield from super().rule_problems(rule)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        combinable = sum(not option.exclusive for option in self.options)
        if self.options and self.min_choices > min(self.max_choices or combinable, combinable):
            yield Problem(("min_choices",), "no tester could choose that many")


class RankingSpec(OptionsSpec, name="ranking"):
    """Options to put in order."""

    label = "Ranking"

    def measure(self, step: str) -> Measure:
        measure = super().measure(step)
        return replace(
            measure, kind="ranking", coding=f"{measure.coding}. Joined with |, the first place first"
        )

    def meaning(self) -> dict[str, Any]:
        return super().meaning() | {"the options": sorted(option.key for option in self.options)}

    def rule_problems(self, rule: AnswerTest) -> Iterator[Problem]:
        yield Problem(("question",), f"{self.key!r} is a ranking, which a rule cannot test")

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if any(option.other or option.exclusive for option in self.options):
            yield Problem(("options",), "the options of a ranking have no box and rule out nothing")
        if len(self.options) > _MOST_RANKED:
            yield Problem(("options",), f"a ranking can have at most {_MOST_RANKED} options")
