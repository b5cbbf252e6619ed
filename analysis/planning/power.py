"""Power of two-sided tests, from SciPy's distributions.

It is outside `analysis.stats` and avoids `statsmodels.stats.power`, because both import pandas, which the
planner's page must not. statsmodels 0.15 also gives NaN as the power for d = 0.8 with 500 in each group.
"""

import math
from typing import Literal, get_args

from scipy import optimize, special

PowerTest = Literal["t", "anova", "welch_anova", "paired", "repeated", "proportions", "arcsine", "fisher"]

_FEWEST, _MOST = 2.0, 1e9
_OF_PROPORTIONS = ("proportions", "arcsine", "fisher")


def power(
    test: PowerTest,
    effect: float,
    n: float,
    *,
    levels: int = 2,
    crossed: int = 1,
    baseline: float = 0.5,
    alpha: float = 0.05,
) -> float:
    """Return the chance of a significant result with `n` people at each level, or in all for a within test.

    - t: two groups; `effect` is Cohen's d.
    - anova, welch_anova: `levels` groups; Cohen's f.
    - paired: d_z. repeated: `levels` conditions; sqrt(η² / (1 - η²)) for the partial η².
    - proportions (normal approximation), arcsine (Cohen's h), fisher (Fleiss's continuity correction): the
      second group's proportion is `baseline` + `effect`.

    `crossed` counts the groups that other between factors split each level into.
    """
    _check(test, effect, levels, crossed, baseline, alpha)
    if not n >= _FEWEST * crossed:
        raise ValueError("each group needs two people or more")
    if test in _OF_PROPORTIONS:
        return _of_proportions(test, baseline, baseline + effect, n, alpha)
    k = 2 if test in ("t", "paired") else levels
    if test in ("paired", "repeated"):
        noncentrality, df = effect**2 * n * (k - 1), (n - crossed) * (k - 1)
    else:
        noncentrality, df = (effect / 2 if test == "t" else effect) ** 2 * n * k, (n - crossed) * k
    if test == "welch_anova" and k > 2:
        # Estimating each group's variance costs degrees of freedom, here taken at equal sizes and spreads.
        df = k * (k + 1) * (n - 1) / (3 * (k - 1))
    return f_power(k - 1, df, noncentrality, alpha)


def f_power(
    df1: float, df2: float, noncentrality: float, alpha: float, critical_df: tuple[float, float] | None = None
) -> float:
    """Return the chance that a noncentral F exceeds the critical value, which may have other df."""
    critical = special.fdtri(*(critical_df or (df1, df2)), 1 - alpha)
    miss = special.ncfdtr(df1, df2, min(noncentrality, 1e5), critical)
    return 1.0 if math.isnan(miss) else float(1 - miss)  # SciPy gives NaN only far out in the tail


def sample_size(
    test: PowerTest,
    effect: float,
    wanted: float = 0.8,
    *,
    levels: int = 2,
    crossed: int = 1,
    baseline: float = 0.5,
    alpha: float = 0.05,
) -> float:
    """Return the `n` at which `power` reaches `wanted`, unrounded. It is infinite for a tiny effect."""
    _check_wanted(wanted, alpha)

    def shortfall(n: float) -> float:
        return power(test, effect, n, levels=levels, crossed=crossed, baseline=baseline, alpha=alpha) - wanted

    if shortfall(_FEWEST * crossed) >= 0:
        return _FEWEST * crossed
    if shortfall(_MOST) < 0:
        return math.inf
    return float(optimize.brentq(shortfall, _FEWEST * crossed, _MOST, xtol=1e-9, maxiter=300))


def detectable_effect(
    test: PowerTest,
    n: float,
    wanted: float = 0.8,
    *,
    levels: int = 2,
    crossed: int = 1,
    baseline: float = 0.5,
    alpha: float = 0.05,
) -> float | None:
    """Return the smallest positive effect at which `power` reaches `wanted`, or None if none does."""
    _check_wanted(wanted, alpha)

    def shortfall(effect: float) -> float:
        return power(test, effect, n, levels=levels, crossed=crossed, baseline=baseline, alpha=alpha) - wanted

    largest = 1 - baseline if test in _OF_PROPORTIONS else 50.0
    return float(optimize.brentq(shortfall, 0, largest, xtol=1e-10)) if shortfall(largest) > 0 else None


def _of_proportions(test: PowerTest, first: float, second: float, n: float, alpha: float) -> float:
    critical, gap = special.ndtri(1 - alpha / 2), abs(second - first)
    if test == "arcsine":
        shift = 2 * (math.asin(math.sqrt(second)) - math.asin(math.sqrt(first))) * math.sqrt(n / 2)
        return float(special.ndtr(shift - critical) + special.ndtr(-shift - critical))
    middle, spread = (first + second) / 2, math.sqrt((first * (1 - first) + second * (1 - second)) / n)
    continuity = 1 / n if test == "fisher" else 0
    needed = critical * math.sqrt(2 * middle * (1 - middle) / n) + continuity
    return float(special.ndtr((gap - needed) / spread) + special.ndtr((-gap - needed) / spread))


def _check(test: PowerTest, effect: float, levels: int, crossed: int, baseline: float, alpha: float) -> None:
    if test not in get_args(PowerTest):
        raise ValueError(f"test must be one of {', '.join(get_args(PowerTest))}, not {test!r}")
    if not (math.isfinite(effect) and levels >= 2 and crossed >= 1 and 0 < alpha < 1):
        raise ValueError("power needs a finite effect, two levels or more, and an alpha between 0 and 1")
    if test in _OF_PROPORTIONS and not (0 < baseline < 1 and 0 <= baseline + effect <= 1):
        raise ValueError("both proportions must be between 0 and 1")


def _check_wanted(wanted: float, alpha: float) -> None:
    if not alpha < wanted < 1:
        raise ValueError("the wanted power must be between alpha and 1")
