"""Descriptive statistics."""

import math
from collections.abc import Sequence

import numpy as np

from analysis.stats.data.scales import (
    Floats,
    clipped,
    exponentiated,
    is_constant,
    is_valid,
    is_zero_or_one,
    to_analysis_scale,
    to_original_unit,
)
from analysis.stats.inference.intervals import t_interval, wilson
from analysis.stats.results import Interval, Kind, Summary


def describe(values: Sequence[float] | Floats, kind: Kind) -> Summary:
    """Summarise one value per person.

    - number, ordinal: the mean ± t(n - 1) sd / sqrt(n).
    - time: the same on logs, back-transformed to a geometric mean. There is no `sd`.
    - binary: the proportion with a Wilson interval if every value is 0 or 1; otherwise the values are
      rates, and their mean's t interval is cut off at 0 and 1.

    NaN and impossible values (infinite, a time of zero or less, a rate outside 0 to 1) are left out of
    `n`. One person, or people who all agree, give no t interval.
    """
    numbers = np.asarray(values, dtype=float)
    return summarise(to_analysis_scale(numbers[is_valid(numbers, kind)], kind), kind)


def summarise(scores: Floats, kind: Kind) -> Summary:
    """Summarise like `describe`, but from valid values that are already on the analysis scale."""
    n = len(scores)
    if n == 0:
        return Summary(0, None, None, None)
    median = float(np.median(to_original_unit(scores, kind)))
    mean = float(scores.mean())
    if is_constant(scores):
        sd, centre = (0.0 if n > 1 else None), Interval(mean, None, None)
    else:
        sd = float(scores.std(ddof=1))
        centre = t_interval(mean, sd / math.sqrt(n), n - 1)
    if kind == "time":
        return Summary(n, exponentiated(centre), None, median)
    if kind == "binary":
        centre = wilson(scores) if is_zero_or_one(scores) else clipped(centre, 0.0, 1.0)
    return Summary(n, centre, sd, median)
