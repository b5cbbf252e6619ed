"""The specs of the questions that are answered with one point of a labelled scale."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import Field

from core.schema.specs import Advanced, Line, Problem
from core.translation import gettext_noop
from studies.protocol.measures import Measure
from studies.protocol.questions import answer_ranges
from studies.protocol.questions.answer_ranges import AnswerRange
from studies.protocol.questions.base import Check, ScaleSpec
from studies.protocol.rules import AnswerRule

_AGREEMENT = {
    5: [
        gettext_noop("Strongly disagree"),
        gettext_noop("Disagree"),
        gettext_noop("Neither agree nor disagree"),
        gettext_noop("Agree"),
        gettext_noop("Strongly agree"),
    ],
    7: [
        gettext_noop("Strongly disagree"),
        gettext_noop("Disagree"),
        gettext_noop("Somewhat disagree"),
        gettext_noop("Neither agree nor disagree"),
        gettext_noop("Somewhat agree"),
        gettext_noop("Agree"),
        gettext_noop("Strongly agree"),
    ],
}


class LikertSpec(ScaleSpec, name="likert"):
    """A statement with a scale from 1 to its number of points."""

    label = "Likert scale"
    has_points = True
    shared_settings = "points"
    shared_wording = "labels"

    points: int = Field(7, ge=2, le=11, description="Answers run from 1 to this.")
    labels: list[Line] = Field(
        [], description="One for each point, or two for the ends. Leave empty for disagree to agree."
    )

    @property
    def bounds(self) -> tuple[float, float]:
        return 1, self.points

    def measure(self, step: str) -> Measure:
        return replace(super().measure(step), is_ordinal=True, labels=tuple(self.point_labels()))

    def _usual_labels(self) -> list[str]:
        return _AGREEMENT.get(
            self.points, [gettext_noop("Strongly disagree"), gettext_noop("Strongly agree")]
        )

    def point_labels(self) -> list[str]:
        """Return the words at each point, from 1. Those between two labelled ends are empty."""
        labels = self.labels or self._usual_labels()
        return labels if len(labels) == self.points else [labels[0], *[""] * (self.points - 2), labels[-1]]

    def in_words(self, value: Any, other: str = "") -> str:
        return self.point_labels()[value - 1] or str(value)

    def written_out(self) -> Self:
        return self if self.labels else self.model_copy(update={"labels": self.point_labels()})

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return answer_ranges.of_numbers(rules, 1, self.points, whole=True)

    def _coding(self) -> str:
        return "; ".join(f"{point} = {label}" for point, label in enumerate(self.point_labels(), 1) if label)

    def meaning(self) -> dict[str, Any]:
        # A label may be reworded, but one that moves to another point turns the scale round.
        labels = {f"{label!r} at point": point for point, label in enumerate(self.point_labels(), 1) if label}
        return super().meaning() | labels

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if len(self.labels) not in (0, 2, self.points):
            yield Problem(("labels",), f"give {self.points} labels, or two for the ends, or none")


class DifferentialSpec(LikertSpec, name="differential"):
    """A scale between two opposite words."""

    label = "Semantic differential"

    labels: list[Line] = Field([], title="The two opposites", description="The first is 1.")

    @property
    def wording(self) -> str:
        return self.text or " – ".join(self.labels)

    def written_out(self) -> Self:
        return self

    def problems(self) -> Iterator[Problem]:
        if len(self.labels) != 2:
            yield Problem(("labels",), "give the two opposites")
        else:
            yield from super().problems()


class VersusSpec(LikertSpec, name="versus"):
    """For two lists side by side: a scale from list A to list B, which the report turns into recommenders."""

    label = "A versus B"

    points: int = Field(5, ge=2, le=11, description="Answers run from 1, for list A, to this.")
    labels: list[Line] = Field([], description="One for each point, or two for the ends, from A to B.")

    def _usual_labels(self) -> list[str]:
        five = [
            gettext_noop("Clearly A"),
            gettext_noop("Rather A"),
            gettext_noop("No difference"),
            gettext_noop("Rather B"),
            gettext_noop("Clearly B"),
        ]
        return five if self.points == len(five) else [five[0], five[-1]]

    def measure(self, step: str) -> Measure:
        return replace(super().measure(step), kind="versus")


class InstructedSpec(LikertSpec, name="instructed"):
    """An attention check that looks like the statements around it, and says which answer to give."""

    label = "Instructed response"

    text: Line = Field(
        gettext_noop("To show that you are reading, choose “{expected}” here."),
        description="{expected} is that answer's label.",
    )
    check: Annotated[Check, Advanced()] = Field(
        "attention", description="The flag that another answer raises."
    )
    expected: list[Line] = Field(["2"], title="Expected answer", description="Its point on the scale.")

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if len(self.expected) != 1 or not self.expected[0].isdecimal():
            yield Problem(("expected",), "give the one point that the tester is told to choose")
