"""What one page's answers suggest about the care with which they were given. No Django."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from studies.protocol.questions import LikertSpec, Questionnaire
from studies.protocol.safeguards import SHORTEST_LINE


def on_page(page: Questionnaire, answers: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if failed := [[q.check, q.key] for q in page.questions if not q.passes(answers[q.key])]:
        found["failed_checks"] = failed
    # A check is passed over: giving its instructed answer neither makes nor breaks a line.
    points = [answers[q.key] for q in page.questions if isinstance(q, LikertSpec) and q.check == "none"]
    longest = max((len(list(run)) for point, run in groupby(points) if point is not None), default=0)
    if longest >= SHORTEST_LINE:
        found["same_answers"] = longest
    return found
