"""95% intervals for means and proportions."""

import math

from scipy import special
from statsmodels.stats.proportion import proportion_confint

from ._results import Interval

TAIL = 0.025
Z = float(special.ndtri(1 - TAIL))


def t_interval(estimate: float, error: float, df: float) -> Interval:
    """estimate ± t(df) × standard error."""
    margin = float(special.stdtrit(df, 1 - TAIL)) * float(error)
    if not math.isfinite(margin):
        return Interval(float(estimate), None, None)
    return Interval(float(estimate), float(estimate - margin), float(estimate + margin))


def wilson(successes: int, n: int) -> Interval:
    """Unlike Wald's, it keeps a width at 0% and 100%."""
    return Interval(successes / n, *_wilson_limits(successes, n))


def newcombe(earlier: tuple[int, int], later: tuple[int, int], correlation: float = 0.0) -> Interval:
    """The later proportion minus the earlier, each given as (successes, n).

    Each limit lies sqrt(a² - 2 r a b + b²) from the estimate, where a and b are the distances to the
    Wilson limits that push the difference that way, and r is the correlation of paired outcomes.
    """

    def combine(a: float, b: float) -> float:
        return math.sqrt(max(a * a - 2 * correlation * a * b + b * b, 0))

    first, second = earlier[0] / earlier[1], later[0] / later[1]
    first_low, first_high = _wilson_limits(*earlier)
    second_low, second_high = _wilson_limits(*later)
    difference = second - first
    return Interval(
        difference,
        difference - combine(second - second_low, first_high - first),
        difference + combine(second_high - second, first - first_low),
    )


def _wilson_limits(successes: int, n: int) -> tuple[float, float]:
    low, high = map(float, proportion_confint(successes, n, 2 * TAIL, method="wilson"))
    return 0.0 if successes == 0 else low, 1.0 if successes == n else high
