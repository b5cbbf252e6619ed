"""The spec of the question that is answered on a slider."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import Field

from core.schema.specs import Line, Problem
from studies.protocol.questions import answer_ranges
from studies.protocol.questions.answer_ranges import AnswerRange
from studies.protocol.questions.base import ScaleSpec
from studies.protocol.rules import AnswerRule


class SliderSpec(ScaleSpec, name="slider"):
    """A number on a line. It has no answer until the tester touches it."""

    label = "Slider"
    is_continuous = True
    shared_settings = "min max step"
    shared_wording = "labels"

    min: int = Field(0, ge=-(10**6), le=10**6, title="Lowest answer", description="Where the line begins.")
    max: int = Field(100, ge=-(10**6), le=10**6, title="Highest answer", description="Where the line ends.")
    step: int = Field(1, ge=1, le=10**6, description="The distance between two possible answers.")
    labels: list[Line] = Field([], description="Two, for the ends, or none.")

    @property
    def bounds(self) -> tuple[float, float]:
        return self.min, self.max

    def _coding(self) -> str:
        ends = zip(self.bounds, self.labels, strict=False)
        return "; ".join(f"{end} = {label}" for end, label in ends) or f"From {self.min} to {self.max}"

    def meaning(self) -> dict[str, Any]:
        return super().meaning() | {f"{label!r} at end": end for end, label in enumerate(self.labels, 1)}

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return answer_ranges.of_numbers(rules, self.min, self.max, whole=True)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if self.min >= self.max or (self.max - self.min) % self.step:
            yield Problem(("step",), "whole steps must lead from the lowest answer up to the highest")
        if len(self.labels) not in (0, 2):
            yield Problem(("labels",), "give two labels, for the ends, or none")
