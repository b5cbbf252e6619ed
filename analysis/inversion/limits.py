"""From a test to its interval.

A test is a function from a supposed true value to a z score, which is positive if the estimate lies above
that value. Its p and its interval both come from that function, so they cannot disagree.
"""

import math
from collections.abc import Callable, Sequence

from scipy import optimize, special

from analysis import stats
from analysis.stats import Interval

ALPHA = 0.05
UNBOUNDED = (-math.inf, math.inf)
CERTAIN_Z = 1e9
"""Stands for the z of a value that the data rule out, since a search for a limit cannot use infinity."""

Test = Callable[[float], float]

_MOST_DOUBLINGS = 60


def p_of(z: float) -> float:
    return float(2 * special.ndtr(-abs(z)))


def critical_z(alpha: float = ALPHA) -> float:
    return float(-special.ndtri(alpha / 2))


def invert(
    test: Test, estimate: float, step: float, critical: float, bounds: tuple[float, float] = UNBOUNDED
) -> Interval:
    """Return the values whose z is within `critical`, or no limits if those values have no end.

    `step` is about a standard error, and `bounds` are the lowest and highest possible values.
    """

    def limit(side: int, bound: float) -> float | None:
        def excess(value: float) -> float:
            return -side * test(value) - critical

        inside = estimate
        trials = [estimate + side * step * 2**doubling for doubling in range(_MOST_DOUBLINGS)]
        # Zero is always tried, so that the limit falls on the side of it that its p says.
        if side * estimate < 0:
            trials = sorted([0.0, *trials], reverse=side < 0)
            if excess(0) <= 0:
                inside, trials = 0.0, trials[trials.index(0) + 1 :]
        for trial in trials:
            outside = trial if side * trial < side * bound else bound
            if excess(outside) > 0:
                return float(optimize.brentq(excess, inside, outside, xtol=step * 1e-10))
            if outside == bound:
                return bound
            inside = outside
        return None

    low, high = limit(-1, bounds[0]), limit(1, bounds[1])
    return Interval(estimate, None, None) if low is None or high is None else Interval(estimate, low, high)


def holm_steps(p_values: Sequence[float]) -> list[tuple[float, float]]:
    """Return each test's corrected p, and the level at which Holm's procedure decided it.

    The procedure stops at the first test that it does not reject, so all later ones have that test's level.
    An interval at its level leaves out zero exactly when the corrected p is below 5%.
    """
    corrected = stats.holm(p_values)
    rejected = [p for p, adjusted in zip(p_values, corrected, strict=True) if adjusted < ALPHA]
    return [
        (adjusted, ALPHA / (len(p_values) - sum(other < p for other in rejected)))
        for p, adjusted in zip(p_values, corrected, strict=True)
    ]
