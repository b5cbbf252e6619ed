"""What one visit's answers suggest about the care with which they were given. No Django."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from studies.protocol.fieldwork.safeguards import MIN_STRAIGHT_LINE
from studies.protocol.questions.base import QuestionSpec


def of_answers(answers: Sequence[tuple[QuestionSpec, Any, int | None]]) -> dict[str, Any]:
    """Return the failed checks and the longest run of equal answers, if there are any to flag.

    `answers` holds each question that was shown with its answer and item, in the order shown.
    """
    indicators: dict[str, Any] = {}
    failed = [[question.check, question.key] for question, value, _ in answers if not question.passes(value)]
    if failed:
        indicators["failed_checks"] = failed
    # A check is passed over, because its instructed answer neither makes nor breaks a run.
    points = [
        (value, item) for question, value, item in answers if question.has_points and question.check == "none"
    ]
    longest = max((len(list(run)) for (point, _), run in groupby(points) if point is not None), default=0)
    if longest >= MIN_STRAIGHT_LINE:
        indicators["same_answers"] = longest
    return indicators
