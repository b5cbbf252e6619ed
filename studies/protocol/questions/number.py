"""The spec of the question that is answered with a typed number."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from core.schema.specs import Number, Problem
from studies.protocol.measures import Measure
from studies.protocol.questions import answer_ranges
from studies.protocol.questions.answer_ranges import AnswerRange
from studies.protocol.questions.base import QuestionSpec
from studies.protocol.rules import AnswerRule, range_problems


class NumberSpec(QuestionSpec, name="number"):
    """A number that the tester types."""

    label = "Number"
    is_continuous = True
    shared_settings = "min max whole"

    min: Number | None = Field(None, title="Lowest answer", description="Empty means no limit.")
    max: Number | None = Field(None, title="Highest answer", description="Empty means no limit.")
    whole: bool = Field(
        False, title="Whole numbers only", description="Use it for an age, or 34.5 falls between two bands."
    )

    def measure(self, step: str) -> Measure:
        return Measure(step, self.key, self.text, "number", "answers")

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return answer_ranges.of_numbers(rules, self.min, self.max, self.whole)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        yield from range_problems(self.min, self.max)
