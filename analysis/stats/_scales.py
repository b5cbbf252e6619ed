"""The scale on which each kind of outcome is analysed, and the way back from it."""

import math
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from ._results import Interval, Kind, Scale

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]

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


def is_valid(values: Floats, kind: Kind) -> NDArray[np.bool_]:
    """Which values an outcome of this kind can take. NaN is never one."""
    if kind not in get_args(Kind):
        raise ValueError(f"kind must be one of {', '.join(get_args(Kind))}, not {kind!r}")
    low, high = {"binary": (0, 1), "time": (_SMALLEST, _LARGEST)}.get(kind, (-_LARGEST, _LARGEST))
    return (values >= low) & (values <= high)


def to_analysis_scale(values: Floats, kind: Kind) -> Floats:
    return np.log(values) if kind == "time" else values


def to_original_unit(values: Floats, kind: Kind) -> Floats:
    return np.exp(values) if kind == "time" else values


def exponentiated(interval: Interval) -> Interval:
    """Back from logs. Limits too wide for a float are dropped."""
    estimate = math.exp(min(interval.estimate, LARGEST_EXPONENT))
    if interval.low is None or interval.high is None or interval.high > LARGEST_EXPONENT:
        return Interval(estimate, None, None)
    return Interval(estimate, math.exp(interval.low), math.exp(interval.high))


def clipped(interval: Interval, low: float, high: float) -> Interval:
    estimate = min(max(interval.estimate, low), high)
    if interval.low is None or interval.high is None:
        return Interval(estimate, None, None)
    return Interval(estimate, min(max(interval.low, low), high), min(max(interval.high, low), high))


def reported(difference: Interval, scale: Scale, kind: Kind) -> tuple[Scale, Interval]:
    """A difference on a model's scale, as a reader gets it."""
    if scale != "difference" or kind == "time":
        return "ratio" if scale == "difference" else scale, exponentiated(difference)
    return scale, clipped(difference, -1.0, 1.0) if kind == "binary" else difference


def is_zero_or_one(values: Floats) -> bool:
    return bool(np.all((values == 0) | (values == 1) | np.isnan(values)))


def is_negligible(spread: float, values: Floats) -> bool:
    """Whether a standard deviation is only rounding error in `values`, as in 0.3 - 0.2 against 0.2 - 0.1."""
    return bool(spread <= max(_ROUNDING * np.nanmax(np.abs(values)), _SMALLEST))


def is_constant(values: Floats) -> bool:
    return is_negligible(float(values.std()), values)
