"""Construct scores, from raw answers. No Django."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from studies.protocol.questions import Questionnaire


@dataclass(frozen=True)
class Score:
    construct: str
    points: dict[str, int]
    """Each answered question's value, reversed where the question is."""

    @property
    def value(self) -> float | None:
        """The mean of the questions that were answered; undefined if none was."""
        return fmean(self.points.values()) if self.points else None


def scores(questionnaire: Questionnaire, answers: Mapping[str, Any]) -> list[Score]:
    return [
        Score(
            construct.key,
            {
                question.key: question.scored(answers[question.key])
                for question in questionnaire.scale(construct.key)
                if answers.get(question.key) is not None
            },
        )
        for construct in questionnaire.constructs
    ]
