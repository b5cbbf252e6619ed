"""What one visit's answers suggest about the care with which they were given. No Django."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from studies.protocol.fieldwork.safeguards import SHORTEST_LINE
from studies.protocol.questions.question_types import LikertSpec, QuestionSpec


def in_order(answers: Sequence[tuple[QuestionSpec, Any, int | None]]) -> dict[str, Any]:
    """From each question that was shown, with its answer and item, in the order in which they were."""
    found: dict[str, Any] = {}
    if failed := [
        [question.check, question.key] for question, value, _ in answers if not question.passes(value)
    ]:
        found["failed_checks"] = failed
    # A check is passed over: giving its instructed answer neither makes nor breaks a line.
    points = [
        (value, item)
        for question, value, item in answers
        if isinstance(question, LikertSpec) and question.check == "none"
    ]
    longest = max((len(list(run)) for (point, _), run in groupby(points) if point is not None), default=0)
    if longest >= SHORTEST_LINE:
        found["same_answers"] = longest
    return found
