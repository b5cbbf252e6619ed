"""Tests of an answer or an item. Wherever rules are listed, all of them must hold."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from core.schema.specs import Advanced, Line, Number, Pick, Problem, Spec


def as_number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def _within(value: Any, low: float | None, high: float | None) -> bool:
    if low is None and high is None:
        return True
    number = as_number(value)
    return number is not None and (low is None or number >= low) and (high is None or number <= high)


def _among(value: Any, wanted: Sequence[str]) -> bool:
    """Return whether the value is among those wanted. Numbers compare as numbers, so 2 equals "2.0"."""
    if isinstance(value, int | float):
        return value in map(as_number, wanted)
    return value in wanted


def _in_words(one_of: Sequence[str], low: float | None, high: float | None, contains: str = "") -> str:
    tests = [f"contains {contains}"] if contains else []
    tests += [f"is {' or '.join(one_of)}"] if one_of else []
    bounds = [("is", low)] if low == high else [("≥", low), ("≤", high)]
    tests += [f"{sign} {bound:.15g}" for sign, bound in bounds if bound is not None]
    return " and ".join(tests)


def range_problems(low: float | None, high: float | None) -> Iterator[Problem]:
    if low is not None and high is not None and low > high:
        yield Problem(("min",), f"min ({low:g}) is above max ({high:g}), so nothing fits")


class AnswerTest(Spec):
    """A question that was not answered fails every test."""

    label = "Rule"
    shared_settings = "question one_of min max"

    question: Line = Field(description="The one to test.")
    one_of: list[Line] = Field([], description="Option keys or numbers.")
    min: Number | None = Field(None, title="At least", description="For a number.")
    max: Number | None = Field(None, title="At most", description="For a number.")

    def values(self) -> list[str]:
        """Return the answers that the rule names."""
        return self.one_of

    def accepts(self, value: Any) -> bool:
        entries = value if isinstance(value, list) else [value]
        if value is None or (self.one_of and not any(_among(entry, self.one_of) for entry in entries)):
            return False
        return _within(value, self.min, self.max)

    def problems(self) -> Iterator[Problem]:
        if not self.values() and self.min is None and self.max is None:
            yield Problem((), "a rule needs one_of, min or max")
        yield from range_problems(self.min, self.max)

    def __str__(self) -> str:
        return f"{self.question} {_in_words(self.one_of, self.min, self.max)}"


class AnswerRule(AnswerTest):
    """A test of one screener answer. A question that was not answered fails it."""

    question: Annotated[Line, Pick("screener question")] = Field(description="One that a screener asks.")

    def holds(self, answers: Mapping[str, Any]) -> bool:
        return self.accepts(answers.get(self.question))


class Threshold(AnswerTest):
    """A test of an answer or a score, for a derived variable."""

    question: Annotated[Line, Pick("question or construct")] = Field(
        description="A question or a construct of this questionnaire."
    )


class ShowRule(AnswerTest):
    """A test of an earlier answer, or of the tester's level of a factor."""

    shared_settings = "factor none_of"

    question: Annotated[Line, Pick("question", optional=True)] = Field("", description="An earlier one.")
    factor: Annotated[Line, Pick("factor", optional=True), Advanced()] = Field(
        "", title="Or test this factor", description="In place of a question."
    )
    one_of: list[Line] = Field([], description="Keys of options or levels, or numbers.")
    none_of: list[Line] = Field([], description="Those that fail the rule.")

    def values(self) -> list[str]:
        return [*self.one_of, *self.none_of]

    def accepts(self, value: Any) -> bool:
        entries = value if isinstance(value, list) else [value]
        return super().accepts(value) and not any(_among(entry, self.none_of) for entry in entries)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if bool(self.question) == bool(self.factor):
            yield Problem((), "a rule needs either a question or a factor")
        if self.factor and (self.min is not None or self.max is not None):
            yield Problem((), "test a factor with one_of or none_of")

    def __str__(self) -> str:
        tests = [_in_words(self.one_of, self.min, self.max)]
        if self.none_of:
            tests.append(f"is not {' or '.join(self.none_of)}")
        return f"{self.question or self.factor} {' and '.join(filter(None, tests))}"


ShowIf = Annotated[
    list[ShowRule], Field(title="Show only if", description="All must hold. None for always."), Advanced()
]


class ItemRule(Spec):
    """A test of one attribute of an item."""

    label = "Rule"
    shared_settings = "attribute contains one_of min max"

    attribute: Annotated[Line, Pick("attribute")] = Field(description="Of the catalogue, or id or title.")
    contains: Line = Field("", description="An entry of a list such as genres, or part of a text.")
    one_of: list[Line] = Field([], description="Exact values.")
    min: Number | None = Field(None, title="At least", description="For a number.")
    max: Number | None = Field(None, title="At most", description="For a number.")

    def holds(self, facts: Mapping[str, Any]) -> bool:
        value = facts.get(self.attribute)
        if value is None:
            return False
        entries = value if isinstance(value, list) else [value]
        searched = [str(entry).casefold() for entry in entries]
        if self.contains and self.contains.casefold() not in (searched if entries is value else searched[0]):
            return False
        if self.one_of and not any(_among(entry, self.one_of) for entry in entries):
            return False
        return _within(value, self.min, self.max)

    def problems(self) -> Iterator[Problem]:
        if not self.contains and not self.one_of and self.min is None and self.max is None:
            yield Problem((), "a rule needs contains, one_of, min or max")
        yield from range_problems(self.min, self.max)

    def __str__(self) -> str:
        return f"{self.attribute} {_in_words(self.one_of, self.min, self.max, self.contains)}"


def all_hold(rules: Sequence[AnswerRule | ItemRule], values: Mapping[str, Any]) -> bool:
    return all(rule.holds(values) for rule in rules)
