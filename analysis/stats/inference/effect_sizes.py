"""Effect sizes, with intervals from SciPy's noncentral t and F distributions.

statsmodels' `effectsize_smd` only approximates Hedges's correction (0.9032 for 0.9027 at 8 df), and its
`confint_noncentrality` misses R's limits of eta squared in the fourth digit.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from scipy import optimize, special
from statsmodels.stats.proportion import proportion_effectsize

from analysis.stats.data.sample import Sample
from analysis.stats.data.scales import Floats
from analysis.stats.inference.findings import Sizer
from analysis.stats.inference.intervals import TAIL
from analysis.stats.results import EffectSize

# Beyond this noncentrality (squared, for t) SciPy's series are slow and lose accuracy.
_LARGEST_NONCENTRALITY = 1e7


def hedges_g(d: float, unit_error: float, df: float, sd_df: float | None = None) -> EffectSize:
    """Return J d, with the exact correction J = Γ(df/2) / (sqrt(df/2) Γ((df - 1)/2)).

    `unit_error` is the standard error of the difference in standard deviations, sqrt(1/n1 + 1/n2) for
    two groups. J is 0 at one degree of freedom, so below two the uncorrected Cohen d is given.

    If the standard deviation is pooled and the test is not, `sd_df` gives J and `df` the interval, which
    then holds zero exactly when the test is not significant.
    """
    sd_df = sd_df or df
    if round(sd_df, 6) < 2:
        return _standardised("Cohen d", d / unit_error, unit_error, df)
    correction = math.exp(math.lgamma(sd_df / 2) - math.lgamma((sd_df - 1) / 2)) / math.sqrt(sd_df / 2)
    return _standardised("Hedges g", d / unit_error, correction * unit_error, df)


def d_z(d: float, unit_error: float, df: float) -> EffectSize:
    """Return the mean of people's differences over their standard deviation. `unit_error` is 1 / sqrt(n)."""
    return _standardised("d_z", d / unit_error, unit_error, df)


def standardiser(sample: Sample, spread: Floats, sd_df: float | None = None, suffix: str = "") -> Sizer:
    """Return a function that divides a contrast by the standard deviation of one person's score.

    That score is the person's own contrast for a within factor, and their mean for a between factor.
    `spread` is the covariance of a person's conditions, and `suffix` ends the size's name.
    """

    def size(factor: str, weights: Floats, estimate: float, error: float, df: float) -> EffectSize | None:
        score = weights.reshape(sample.group_count, -1).sum(axis=0)
        variance = float(score @ spread @ score if factor in sample.within else spread.mean())
        if not variance > 1e-12 * spread.max():
            return None
        sd = math.sqrt(variance)
        if factor in sample.within:
            standardised = d_z(estimate / sd, error / sd, df)
        else:
            standardised = hedges_g(estimate / sd, error / sd, df, sd_df)
        return replace(standardised, name=standardised.name + suffix)

    return size


def eta_squared(
    f: float,
    df1: float,
    df2: float,
    name: str = "partial eta squared",
    pooled: tuple[float, float, float] | None = None,
) -> EffectSize:
    """Return F df1 / (F df1 + df2), with limits λ / (λ + df1 + df2 + 1) from the noncentrality λ.

    An F close to zero gets no limits: it is unlikely under every λ, so they would not hold the estimate.

    If the test pools no variances, `pooled` has the classical F and df, which give the estimate. The
    test's own limits of λ are then scaled to it, so they are approximate.
    """
    pooled_f, terms, error_df = pooled or (f, df1, df2)
    estimate = float(pooled_f * terms / (pooled_f * terms + error_df))
    if not 0 < f * df1 <= _LARGEST_NONCENTRALITY:
        return EffectSize(name, estimate, None, None)

    def limit(probability: float) -> float:
        if special.fdtr(df1, df2, f) <= probability:
            return 0.0
        noncentrality = _solve(lambda x: special.ncfdtr(df1, df2, x, f), probability, f * df1, floor=0.0)
        noncentrality *= pooled_f * terms / (f * df1)
        return float(noncentrality / (noncentrality + terms + error_df + 1))

    low, high = limit(1 - TAIL), limit(TAIL)
    if not low <= estimate < high:
        return EffectSize(name, estimate, None, None)
    return EffectSize(name, estimate, low, high)


def cohens_h(earlier: float, later: float) -> EffectSize:
    """Return 2 asin(sqrt(later)) - 2 asin(sqrt(earlier)), which is finite where an odds ratio is not."""
    return EffectSize("Cohen h", float(proportion_effectsize(later, earlier)), None, None)


def _standardised(name: str, t: float, factor: float, df: float) -> EffectSize:
    """Return t × factor. Its limits are the noncentralities that put t at either tail."""
    estimate = float(t * factor)
    if t * t > _LARGEST_NONCENTRALITY:
        return EffectSize(name, estimate, None, None)
    low, high = (_solve(lambda x: special.nctdtr(df, x, t), p, t) * float(factor) for p in (1 - TAIL, TAIL))
    if not low < high:
        return EffectSize(name, estimate, None, None)
    return EffectSize(name, estimate, low, high)


def _solve(
    cdf: Callable[[float], float], probability: float, start: float, floor: float = -math.inf
) -> float:
    """Return the noncentrality at which the falling function `cdf` equals `probability`, or NaN."""

    def excess(noncentrality: float) -> float:
        value = cdf(noncentrality)
        # SciPy gives NaN only far out in a tail.
        return (float(noncentrality < start) if math.isnan(value) else value) - probability

    for doubling in range(1, 30):
        low, high = max(start - 2**doubling, floor), start + 2**doubling
        if excess(low) > 0 > excess(high):
            root = float(optimize.brentq(excess, low, high, xtol=1e-10))
            return root if abs(excess(root)) < 1e-6 else math.nan
    return math.nan
