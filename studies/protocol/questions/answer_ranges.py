"""Cutting a question's possible answers into ranges that no rule divides further."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from studies.protocol.rules import AnswerRule, as_number


class AnswerRange(NamedTuple):
    sample: float | str
    """One answer from it."""
    low: float = -math.inf
    high: float = math.inf
    is_open: bool = False
    """Whether its two ends lie outside it."""


def of_numbers(
    rules: Iterable[AnswerRule], low: float | None, high: float | None, whole: bool
) -> list[AnswerRange]:
    """Cut the numbers from `low` to `high` at every number that a rule names."""
    first, last = -math.inf if low is None else low, math.inf if high is None else high
    named = (value for rule in rules for value in (rule.min, rule.max, *map(as_number, rule.one_of)))
    cuts = sorted({first, last, *(value for value in named if value is not None and first < value < last)})
    ranges = [AnswerRange(cut, cut, cut) for cut in cuts if math.isfinite(cut) and not (whole and cut % 1)]
    for start, end in pairwise(cuts):
        if whole:
            start = math.floor(start) + 1 if math.isfinite(start) else start
            end = math.ceil(end) - 1 if math.isfinite(end) else end
        if start <= end:
            inside = ((start + end) / 2, start + 1, end - 1, 0)
            sample = next(value for value in inside if math.isfinite(value))
            ranges.append(AnswerRange(sample, start, end, not whole))
    return sorted(ranges)


def name_numbers(ranges: Sequence[AnswerRange]) -> str:
    """Describe neighbouring ranges as one, such as "18 to 39"."""
    first, last = ranges[0], ranges[-1]
    low, high = f"{first.low:.15g}", f"{last.high:.15g}"
    ends = []
    if math.isfinite(first.low):
        ends.append(f"over {low}" if first.is_open else f"{low} or more")
    if math.isfinite(last.high):
        ends.append(f"under {high}" if last.is_open else f"{high} or less")
    if len(ends) == 2 and not (first.is_open or last.is_open):
        return low if low == high else f"{low} to {high}"
    if len(ends) == 2:
        return f"{'over' if first.is_open else 'from'} {low}, {'under' if last.is_open else 'up to'} {high}"
    return ends[0] if ends else "any number"
