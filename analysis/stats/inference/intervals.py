"""95% intervals for estimates and proportions.

Newcombe's interval for paired outcomes is computed here, because statsmodels' `confint_proportions_2indep`
is for independent groups only.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from analysis.stats.data.scales import Floats
from analysis.stats.results import Interval

TAIL = 0.025
Z = float(special.ndtri(1 - TAIL))


def t_interval(estimate: float, error: float, df: float) -> Interval:
    """Return estimate ± t(df) × standard error, without limits if they are infinite."""
    margin = float(special.stdtrit(df, 1 - TAIL)) * float(error)
    if not math.isfinite(margin):
        return Interval(float(estimate), None, None)
    return Interval(float(estimate), float(estimate - margin), float(estimate + margin))


def agreeing(interval: Interval, p: float) -> Interval:
    """Return the interval of a difference, made to hold zero exactly when another formula's `p` is ≥ .05.

    Where the two disagree, the limit nearer to zero becomes Miettinen's test-based one.
    """
    estimate, low, high = interval.estimate, interval.low, interval.high
    if low is None or high is None or (low <= 0 <= high) == (p >= 2 * TAIL):
        return interval
    z = float(-special.ndtri(min(p, 0.5) / 2))
    limit = estimate * (1 - Z / z)
    return Interval(estimate, limit, high) if estimate > 0 else Interval(estimate, low, limit)


def mover(shares: Floats, covariance: Floats, df: float, people: Sequence[int]) -> Interval:
    """Return the second share minus the first, with Zou and Donner's (2008) generalisation of Newcombe's.

    Each share gets a Wilson interval for the sample size that its variance implies. For a share of 0 or 1,
    that is the number of its `people`.
    """
    # A linear model's adjusted shares can lie just outside 0 to 1.
    estimate, shares, variances = float(shares[1] - shares[0]), shares.clip(0, 1), np.diag(covariance)
    is_known = (shares * (1 - shares) > 1e-9) & (variances > 1e-18)
    variances = np.where(is_known, variances, 1)
    sizes = np.where(is_known, shares * (1 - shares) / variances, people)
    correlation = covariance[0, 1] / math.sqrt(variances.prod()) if is_known.all() else 0.0
    shrinking = special.stdtrit(df, 1 - TAIL) ** 2 / sizes
    centres = (shares + shrinking / 2) / (1 + shrinking)
    margins = np.sqrt(shrinking * (shares * (1 - shares) + shrinking / 4)) / (1 + shrinking)
    return _from_limits(estimate, shares - centres + margins, centres + margins - shares, correlation)


def _from_limits(difference: float, below: Floats, above: Floats, correlation: float) -> Interval:
    """Return the second share minus the first, given how far each one's limits lie below and above it.

    Each limit lies sqrt(a² - 2 r a b + b²) away, for the two distances that push the difference that way.
    """

    def combine(a: float, b: float) -> float:
        return math.sqrt(max(a * a - 2 * correlation * a * b + b * b, 0))

    return Interval(
        difference, difference - combine(below[1], above[0]), difference + combine(above[1], below[0])
    )


def wilson(outcomes: Floats) -> Interval:
    """Return the share of ones with Wilson's interval, which unlike Wald's has a width at 0% and 100%."""
    return Interval(float(outcomes.mean()), *_wilson_limits(outcomes))


def newcombe(earlier: Floats, later: Floats) -> Interval:
    """Return the later group's share of ones minus the earlier's, with Newcombe's interval."""
    low, high = confint_proportions_2indep(
        later.sum(), len(later), earlier.sum(), len(earlier), method="newcomb", alpha=2 * TAIL
    )
    return Interval(float(later.mean() - earlier.mean()), float(low), float(high))


def paired_newcombe(earlier: Floats, later: Floats) -> Interval:
    """Return the same for two outcomes of the same people, which may correlate."""
    lows, highs = np.transpose([_wilson_limits(earlier), _wilson_limits(later)])
    shares = np.array([earlier.mean(), later.mean()])
    return _from_limits(
        float(shares[1] - shares[0]), shares - lows, highs - shares, _corrected_phi(earlier, later)
    )


def _corrected_phi(earlier: Floats, later: Floats) -> float:
    """Return phi, with a positive ad - bc shrunk by n/2 so that full agreement keeps an interval."""
    n, first, second = len(earlier), earlier.sum(), later.sum()
    margins = first * (n - first) * second * (n - second)
    if margins == 0:
        return 0.0
    cross_product = n * (earlier @ later) - first * second
    if cross_product > 0:
        cross_product = max(cross_product - n / 2, 0)
    return float(cross_product / math.sqrt(margins))


def _wilson_limits(outcomes: Floats) -> tuple[float, float]:
    low, high = map(float, proportion_confint(outcomes.sum(), len(outcomes), 2 * TAIL, method="wilson"))
    return low if outcomes.any() else 0.0, 1.0 if outcomes.all() else high
