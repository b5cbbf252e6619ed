"""Means across the levels of one factor."""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import helmert

from ._effect_sizes import d_z, eta_squared, hedges_g
from ._findings import Difference, Finding, Findings, NotEstimableError, Pair, f_test, pairs_of, t_test
from ._intervals import t_interval
from ._results import NotEstimable
from ._sample import Sample
from ._scales import Floats, is_constant, is_negligible

WELCH_T = "Welch t test"
WELCH_ANOVA = "Welch ANOVA"
PAIRED_T = "Paired t test"
REPEATED_MEASURES = "Repeated-measures ANOVA (Greenhouse-Geisser)"

_SAME_DIFFERENCES = "the differences between conditions are the same for everyone"


def welch_t(sample: Sample) -> Findings:
    difference = _welch_difference(*level_scores(sample))
    if difference is None:
        raise NotEstimableError("the values do not vary within either group")
    return Findings({tuple(sample.factors): Finding.of_two_levels(difference)})


def cohens_d(sample: Sample) -> float:
    """Of two groups that `welch_t` can compare: Hedges g without its correction."""
    earlier, later = level_scores(sample)
    pooled = (len(earlier) * earlier.var() + len(later) * later.var()) / (sample.n - 2)
    return float((later.mean() - earlier.mean()) / math.sqrt(pooled))


def welch_anova(sample: Sample) -> Findings:
    """F = Σ w (mean - weighted mean)² / ((k - 1)(1 + 2(k - 2)h)) on k - 1 and 1 / 3h degrees of freedom.

    Here w = n / s² and h = Σ (1 - w/Σw)² / (n - 1) / (k² - 1). A group without variance has no weight, so
    there is no F, but its pairwise tests stand. Eta squared is the plain share of variance.
    """
    groups = level_scores(sample)
    differences = _pairwise(groups, _welch_difference)
    if any(is_constant(group) for group in groups):
        reason = NotEstimable("everyone in one of the groups has the same value")
        return Findings({tuple(sample.factors): Finding(reason, None, differences)})
    k = len(groups)
    sizes = np.array([len(group) for group in groups])
    means = np.array([group.mean() for group in groups])
    variances = np.array([group.var(ddof=1) for group in groups])
    weights = sizes / variances
    h = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum() / (k**2 - 1)
    f = weights @ (means - np.average(means, weights=weights)) ** 2 / ((k - 1) * (1 + 2 * (k - 2) * h))
    pooled = np.average(variances, weights=sizes - 1)
    pooled_f = sizes @ (means - sample.values.mean()) ** 2 / (k - 1) / pooled
    size = eta_squared(pooled_f, k - 1, sample.n - k, name="eta squared")
    test = f_test(WELCH_ANOVA, f, k - 1, 1 / (3 * h))
    return Findings({tuple(sample.factors): Finding(test, size, differences)})


def paired_t(sample: Sample) -> Findings:
    difference = _paired_difference(*level_scores(sample))
    if difference is None:
        raise NotEstimableError(_SAME_DIFFERENCES)
    return Findings({tuple(sample.factors): Finding.of_two_levels(difference)})


def repeated_measures(sample: Sample) -> Findings:
    """F = n |m|² / tr(S) on ε(k - 1) and ε(k - 1)(n - 1) degrees of freedom.

    Here m and S are the mean and covariance of k - 1 orthonormal contrasts, and Greenhouse and Geisser's
    ε(k - 1) = tr(S)² / tr(S²).
    """
    conditions = level_scores(sample)
    contrasts = sample.values @ helmert(len(conditions)).T
    covariance = np.cov(contrasts, rowvar=False)
    spread = np.trace(covariance)
    if is_negligible(math.sqrt(spread), sample.values):
        raise NotEstimableError(_SAME_DIFFERENCES)
    f = sample.n * (contrasts.mean(axis=0) ** 2).sum() / spread
    df1 = spread**2 / (covariance**2).sum()
    df2 = df1 * (sample.n - 1)
    test, size = f_test(REPEATED_MEASURES, f, df1, df2), eta_squared(f, df1, df2)
    return Findings({tuple(sample.factors): Finding(test, size, _pairwise(conditions, _paired_difference))})


def level_scores(sample: Sample) -> list[Floats]:
    """The values at each level of the sample's only factor."""
    [(factor, levels)] = sample.factors.items()
    scores = [sample.scores({factor: level}) for level in levels]
    for level, values in zip(levels, scores, strict=True):
        if len(values) < 2:
            raise NotEstimableError(f"only one person has a value for {level}")
    return scores


def _pairwise(
    levels: list[Floats], difference_of: Callable[[Floats, Floats], Difference | None]
) -> dict[Pair, Difference]:
    return {(i, j): found for i, j in pairs_of(levels) if (found := difference_of(levels[i], levels[j]))}


def _welch_difference(earlier: Floats, later: Floats) -> Difference | None:
    """t = difference / sqrt(v1 + v2) with v = s²/n, on (v1 + v2)² / Σ v²/(n - 1) degrees of freedom."""
    sizes = np.array([len(earlier), len(later)])
    variances = np.array([earlier.var(ddof=1), later.var(ddof=1)])
    pooled_sd = math.sqrt(np.average(variances, weights=sizes - 1))
    if is_negligible(pooled_sd, np.concatenate([earlier, later])):
        return None
    estimate = later.mean() - earlier.mean()
    shares = variances / sizes
    error = math.sqrt(shares.sum())
    df = shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum()
    size = hedges_g(estimate / pooled_sd, math.sqrt((1 / sizes).sum()), float(sizes.sum() - 2))
    return Difference(t_interval(estimate, error, df), size, t_test(WELCH_T, estimate / error, df))


def _paired_difference(earlier: Floats, later: Floats) -> Difference | None:
    """t = mean / (sd / sqrt(n)) of each person's difference, on n - 1 degrees of freedom."""
    changes = later - earlier
    n, estimate, sd = len(changes), changes.mean(), changes.std(ddof=1)
    if is_negligible(sd, np.concatenate([earlier, later])):
        return None
    error = sd / math.sqrt(n)
    size = d_z(estimate / sd, 1 / math.sqrt(n), n - 1)
    return Difference(t_interval(estimate, error, n - 1), size, t_test(PAIRED_T, estimate / error, n - 1))
