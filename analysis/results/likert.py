"""Counting how the answers to a question spread over its scale."""

from collections.abc import Sequence

import numpy as np

from analysis.results.result_types import Answers
from analysis.results.variables import Variable

_MOST_POINTS = 11


def count(variable: Variable, question: str, labels: Sequence[str] = ()) -> list[Answers]:
    """Count each point overall and at each level. Return nothing unless the values are points of a scale."""
    rows = variable.rows.dropna(subset="value")
    if rows.empty or (rows["value"] % 1).any():
        return []
    low, high = variable.measure.bounds or (rows["value"].min(), rows["value"].max())
    if not 0 < high - low < _MOST_POINTS or low % 1 or not rows["value"].between(low, high).all():
        return []
    points = range(int(low), int(high) + 1)
    groups: list[dict[str, str]] = [{}]
    values = [rows["value"]]
    for factor, levels in (variable.between | variable.within).items():
        groups += [{factor: level} for level in levels]
        values += [rows["value"][rows[factor] == level] for level in levels]
    counts = [np.bincount((each - low).astype(int), minlength=len(points)).tolist() for each in values]
    names = [
        f"{point} {label}".strip() for point, label in zip(points, labels or [""] * len(points), strict=True)
    ]
    return [Answers(question, names, groups, counts)]
