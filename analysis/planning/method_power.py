"""The power of the methods that the report uses, by formulas, for equal spread and spherical data.

These tests estimate their degrees of freedom, and so have less power in small samples than the textbook's
tests in `power`. No library has their power. Two levels are taken to differ, and the others to lie midway.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.planning import layout as methods
from analysis.planning.layout import Layout
from analysis.planning.power import f_power

Floats = NDArray[np.float64]

# With this many degrees of freedom for the error, an F test is a chi-square test.
_MANY = 1e6

# Pitman efficiencies against a test of means, for normal values and for log-normal times.
EFFICIENCY = {methods.ROBUST_RANKS: 3 / math.pi, methods.LOG_RANK: 0.816, methods.COX: 0.816}


def power(layout: Layout, effect: float, testers: float, alpha: float) -> float:
    """Return the chance of a significant main effect with this many usable testers in all."""
    counts, method = testers * np.array(layout.shares), layout.method
    pattern = _pattern(layout, counts)
    if layout.is_choice:
        return _of_choices(layout, pattern * effect / layout.effect_of(1), counts, alpha)
    if layout.is_binary and method != methods.SHARED_ITEMS:
        return _of_shares(layout, _shares(layout, effect, pattern), counts, alpha)
    means = pattern * effect / layout.effect_of(1) * math.sqrt(EFFICIENCY.get(method, 1))
    if layout.is_within:
        # A difference between two conditions has twice the error variance of one.
        return _anova_type(*_within(layout.levels, counts[0]), math.sqrt(2) * means, alpha)
    means /= math.sqrt(_cost_of_covariates(layout, testers))
    if method == methods.WELCH_ANOVA:
        return _welch_anova(means, counts[:, 0], alpha)
    if method in (methods.LOG_RANK, methods.COX):
        return f_power(layout.levels - 1, testers - 1, _noncentrality(means, 1 / _variances(counts)), alpha)
    return _anova_type(*_between(counts), means, alpha)


def _pattern(layout: Layout, counts: Floats) -> Floats:
    """Return the levels' means for a difference of 1. It lies between the two smallest: the hardest case."""
    order = np.arange(2) if layout.is_within else np.argsort(counts.sum(axis=1), kind="stable")
    pattern = np.zeros(layout.levels)
    pattern[np.sort(order[:2])] = -0.5, 0.5
    return pattern


def _cost_of_covariates(layout: Layout, testers: float) -> float:
    """Return the factor by which covariates that explain nothing raise the variance of a difference."""
    return 1 + layout.covariates / max(testers - layout.cells - layout.covariates - 1, 1e-3)


def _variances(counts: Floats) -> Floats:
    """Return the variance of each level's mean, in which every group counts alike, if values have 1."""
    return (1 / counts).mean(axis=1) / counts.shape[1]


def _noncentrality(means: Floats, precisions: Floats) -> float:
    return float(precisions @ (means - np.average(means, weights=precisions)) ** 2)


def _between(counts: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the covariance S of the centred means, and each group's tr(S_g), tr(S_g²) and df."""
    levels, groups = counts.shape
    centring, traces = np.eye(levels) - 1 / levels, (1 - 1 / levels) / counts.ravel() / groups**2
    return centring * _variances(counts) @ centring, traces, traces**2, counts.ravel() - 1


def _within(levels: int, counts: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the same as `_between`, for a within factor."""
    parts = 1 / counts / len(counts) ** 2
    return (
        (np.eye(levels) - 1 / levels) * parts.sum(),
        (levels - 1) * parts,
        (levels - 1) * parts**2,
        counts - 1,
    )


def _anova_type(
    covariance: Floats, traces: Floats, squares: Floats, df: Floats, means: Floats, alpha: float
) -> float:
    """Return the power of F = |Lb|² / tr(V), of which Welch's t and Greenhouse-Geisser are special cases.

    The critical value has the degrees of freedom that a sample is expected to estimate, from the moments of
    each group's Wishart matrix. The statistic is taken as a noncentral F with the same mean and variance.
    """
    trace, square, distance = traces.sum(), (covariance**2).sum(), means @ means
    uncertainty, excess = (squares / df).sum(), (squares + traces**2) / df
    expected = trace**2 + 2 * uncertainty
    estimated_df = expected / (square + excess.sum()), expected / ((squares + excess) / df).sum()
    scale = (square + 2 * means @ covariance @ means) / (trace + 2 * distance)
    return f_power(trace / scale, trace**2 / uncertainty, distance / scale, alpha, estimated_df)


def _welch_anova(means: Floats, counts: Floats, alpha: float) -> float:
    """Return the power on Welch's degrees of freedom, taken at the true variances."""
    levels = len(counts)
    df = (levels**2 - 1) / (3 * ((1 - counts / counts.sum()) ** 2 / (counts - 1)).sum())
    return f_power(levels - 1, df, _noncentrality(means, counts), alpha)


def _of_choices(layout: Layout, means: Floats, counts: Floats, alpha: float) -> float:
    """Return the power of one test of all the options, if the levels differ in one contrast of them."""
    # The test takes the spread of all the answers together, which the difference itself widens.
    precisions = 1 / _variances(counts) / (1 + means.var())
    if layout.is_within:
        precisions = np.repeat(2 / _variances(counts) / (1 + 2 * means.var(ddof=1)), layout.levels)
    contrasts = layout.options if layout.kind == "several" else max(layout.options - 1, 1)
    return f_power((layout.levels - 1) * contrasts, _MANY, _noncentrality(means, precisions), alpha)


def _shares(layout: Layout, effect: float, pattern: Floats) -> Floats:
    """Return each level's share of yes. Without a baseline, the effect is in standard deviations."""
    if layout.baseline is not None:
        return layout.baseline + effect * (pattern + 0.5)
    d = effect / layout.effect_of(1) * (math.sqrt(2 * (1 - layout.correlation)) if layout.is_within else 1)
    return 0.5 + pattern * d / math.sqrt(4 + d**2)


def _of_shares(layout: Layout, shares: Floats, counts: Floats, alpha: float) -> float:
    """Return the power for yes or no. The exact tests are approximated with a continuity correction."""
    testers, gap, method = counts.sum(), float(np.ptp(shares)), layout.method
    if method == methods.GEE:
        return _gee(layout, shares, counts, alpha)
    if layout.is_within:
        discordant = _discordant(shares, layout.correlation)
        if method == methods.MCNEMAR:
            spreads = math.sqrt(discordant / testers), math.sqrt(max(discordant - gap**2, 1e-12) / testers)
            return _two_sided(gap, 1 / testers, *spreads, alpha)
        noncentrality = _noncentrality(shares, np.full(layout.levels, 2 * testers / discordant))
        return f_power(layout.levels - 1, _MANY, noncentrality, alpha)
    sizes = counts[:, 0]
    overall = np.average(shares, weights=sizes)
    precisions = sizes / (overall * (1 - overall))
    if method == methods.FISHER:
        spreads = math.sqrt((1 / precisions).sum()), math.sqrt((shares * (1 - shares) / sizes).sum())
        return _two_sided(gap, (0.5 / sizes).sum(), *spreads, alpha)
    return f_power(layout.levels - 1, _MANY, _noncentrality(shares, precisions), alpha)


def _discordant(shares: Floats, correlation: float) -> float:
    """Return the chance that a tester's outcomes differ, as a mean over the pairs of conditions."""
    first, second = (shares[each] for each in np.triu_indices(len(shares), 1))
    covariances = correlation * np.sqrt(first * (1 - first) * second * (1 - second))
    both = np.clip(first * second + covariances, np.maximum(first + second - 1, 0), np.minimum(first, second))
    return float((first + second - 2 * both).mean())


def _two_sided(gap: float, continuity: float, null_spread: float, spread: float, alpha: float) -> float:
    needed = special.ndtri(1 - alpha / 2) * null_spread + continuity
    return float(special.ndtr((gap - needed) / spread) + special.ndtr((-gap - needed) / spread))


def _gee(layout: Layout, shares: Floats, counts: Floats, alpha: float) -> float:
    """Return the power of a Wald test whose bias-reduced errors cost each group one tester."""
    testers = counts.sum()
    if layout.is_within:
        variances = (
            np.repeat(_variances(counts - 1), layout.levels) * _discordant(shares, layout.correlation) / 2
        )
    else:
        overall = shares.mean()
        variances = _variances(counts - 1) * overall * (1 - overall) * _cost_of_covariates(layout, testers)
    df = max(testers - layout.cells - layout.covariates, 1)
    return f_power(layout.levels - 1, df, _noncentrality(shares, 1 / variances), alpha)
