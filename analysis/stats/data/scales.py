"""The scale on which each kind of outcome is analysed, and the way back from it."""

import math
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from analysis.stats.results import Interval, Kind, Scale

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

# Fourth powers of anything between these bounds still fit in a float.
_SMALLEST, _LARGEST = 1e-50, 1e50
_ROUNDING = 1e-12

LARGEST_EXPONENT = 700
VALID_VALUES: dict[Kind, str] = {
    "number": "a finite number",
    "binary": "between 0 and 1",
    "ordinal": "a finite number",
    "time": "a finite time above zero",
}


def is_valid(values: Floats, kind: Kind) -> Flags:
    """Return which values an outcome of this kind can take. NaN is never valid."""
    if kind not in get_args(Kind):
        raise ValueError(f"kind must be one of {', '.join(get_args(Kind))}, not {kind!r}")
    low, high = {"binary": (0, 1), "time": (_SMALLEST, _LARGEST)}.get(kind, (-_LARGEST, _LARGEST))
    return (values >= low) & (values <= high)


def to_analysis_scale(values: Floats, kind: Kind) -> Floats:
    return np.log(values) if kind == "time" else values


def to_original_unit(values: Floats, kind: Kind) -> Floats:
    return np.exp(values) if kind == "time" else values


def exponentiated(interval: Interval) -> Interval:
    """Return an interval of logarithms in the original unit, without limits if they overflow."""
    estimate = math.exp(min(interval.estimate, LARGEST_EXPONENT))
    if interval.low is None or interval.high is None or interval.high > LARGEST_EXPONENT:
        return Interval(estimate, None, None)
    return Interval(estimate, math.exp(interval.low), math.exp(interval.high))


def clipped(interval: Interval, low: float, high: float) -> Interval:
    estimate = min(max(interval.estimate, low), high)
    if interval.low is None or interval.high is None:
        return Interval(estimate, None, None)
    return Interval(estimate, min(max(interval.low, low), high), min(max(interval.high, low), high))


def as_reported(difference: Interval, scale: Scale, kind: Kind) -> tuple[Scale, Interval]:
    """Convert a difference on a model's scale to the ratio or difference that a reader gets."""
    if "ratio" in scale:
        return scale, exponentiated(difference)
    if kind == "time":
        return "ratio", exponentiated(difference)
    return scale, clipped(difference, -1.0, 1.0) if kind == "binary" else difference


def is_zero_or_one(values: Floats) -> bool:
    return bool(np.all((values == 0) | (values == 1) | np.isnan(values)))


def is_negligible(spread: float, values: Floats) -> bool:
    """Return whether a standard deviation is only rounding error, as in 0.3 - 0.2 against 0.2 - 0.1."""
    return bool(spread <= max(_ROUNDING * np.nanmax(np.abs(values)), _SMALLEST))


def is_constant(values: Floats) -> bool:
    return is_negligible(float(values.std()), values)
