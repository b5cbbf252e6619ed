"""Tests of means across the levels of one factor.

The repeated-measures ANOVA is computed here, because statsmodels' `AnovaRM` has no sphericity correction.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import helmert
from statsmodels.stats.oneway import anova_oneway
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

from analysis.stats.data.sample import Sample
from analysis.stats.data.scales import Floats, is_constant, is_negligible
from analysis.stats.inference.effect_sizes import d_z, eta_squared, hedges_g
from analysis.stats.inference.findings import Difference, Finding, Findings, Pair, f_test, pairs_of, t_test
from analysis.stats.inference.intervals import t_interval
from analysis.stats.results import Check, NotEstimable, NotEstimableError

WELCH_T = "Welch t test"
STUDENT_T = "Student t test (pooled variance)"
WELCH_ANOVA = "Welch ANOVA"
PAIRED_T = "Paired t test"
REPEATED_MEASURES = "Repeated-measures ANOVA (Greenhouse-Geisser)"

_SAME_DIFFERENCES = "the differences between conditions are the same for everyone"
_CONSTANT_GROUPS = "the values do not vary within either group"


def welch_t(sample: Sample) -> Findings:
    difference = _welch_difference(*sample.level_scores())
    if difference is None:
        raise NotEstimableError(_CONSTANT_GROUPS)
    return Findings({tuple(sample.factors): Finding.of_two_levels(difference)})


def student_t(sample: Sample) -> list[Check]:
    """Return Student's test of two groups with Cohen's d, and the classical limits of Hedges g."""
    earlier, later = sample.level_scores()
    if (sd := _pooled_sd(earlier, later)) is None:
        raise NotEstimableError(_CONSTANT_GROUPS)
    t, _, df = CompareMeans.from_data(later, earlier).ttest_ind(usevar="pooled")
    d = float((later.mean() - earlier.mean()) / sd)
    g = hedges_g(d, math.sqrt(1 / len(earlier) + 1 / len(later)), df)
    figures = {"Cohen d": d}
    if g.low is not None and g.high is not None:
        figures |= {g.name: g.estimate, "from": g.low, "to": g.high}
    return [Check(list(sample.factors), STUDENT_T, t_test(STUDENT_T, t, df), figures)]


def welch_anova(sample: Sample) -> Findings:
    """Test several groups' means, weighing each by n / s². Eta squared is the plain share of variance.

    A group without variance has no weight, so there is no F, but its pairwise tests stand.
    """
    groups = sample.level_scores()
    differences = _pairwise(groups, _welch_difference)
    if any(is_constant(group) for group in groups):
        reason = NotEstimable("everyone in one of the groups has the same value")
        return Findings({tuple(sample.factors): Finding(reason, None, differences)})
    welch, pooled = anova_oneway(groups, use_var="unequal"), anova_oneway(groups, use_var="equal")
    test = f_test(WELCH_ANOVA, welch.statistic, welch.df_num, welch.df_denom)
    classical = pooled.statistic, pooled.df_num, pooled.df_denom
    size = eta_squared(welch.statistic, welch.df_num, welch.df_denom, "eta squared", classical)
    return Findings({tuple(sample.factors): Finding(test, size, differences)})


def paired_t(sample: Sample) -> Findings:
    difference = _paired_difference(*sample.level_scores())
    if difference is None:
        raise NotEstimableError(_SAME_DIFFERENCES)
    return Findings({tuple(sample.factors): Finding.of_two_levels(difference)})


def repeated_measures(sample: Sample) -> Findings:
    """Test F = n |m|² / tr(S) on ε(k - 1) and ε(k - 1)(n - 1) degrees of freedom.

    Here m and S are the mean and covariance of k - 1 orthonormal contrasts, and Greenhouse and Geisser's
    ε(k - 1) = tr(S)² / tr(S²).
    """
    conditions = sample.level_scores()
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


def _pairwise(
    levels: list[Floats], difference_of: Callable[[Floats, Floats], Difference | None]
) -> dict[Pair, Difference]:
    differences = {(i, j): difference_of(levels[i], levels[j]) for i, j in pairs_of(levels)}
    return {pair: difference for pair, difference in differences.items() if difference}


def _pooled_sd(earlier: Floats, later: Floats) -> float | None:
    """Return the standard deviation within the two groups, or None if neither varies."""
    variances = [earlier.var(ddof=1), later.var(ddof=1)]
    sd = math.sqrt(np.average(variances, weights=[len(earlier) - 1, len(later) - 1]))
    return None if is_negligible(sd, np.concatenate([earlier, later])) else sd


def _welch_difference(earlier: Floats, later: Floats) -> Difference | None:
    if (sd := _pooled_sd(earlier, later)) is None:
        return None
    groups, estimate = CompareMeans.from_data(later, earlier), later.mean() - earlier.mean()
    t, _, df = groups.ttest_ind(usevar="unequal")
    error = groups.std_meandiff_separatevar
    size = hedges_g(estimate / sd, error / sd, df, len(earlier) + len(later) - 2)
    return Difference(t_interval(estimate, error, df), size, t_test(WELCH_T, t, df))


def _paired_difference(earlier: Floats, later: Floats) -> Difference | None:
    changes = later - earlier
    estimate, sd = changes.mean(), changes.std(ddof=1)
    if is_negligible(sd, np.concatenate([earlier, later])):
        return None
    described = DescrStatsW(changes)
    t, _, df = described.ttest_mean()
    size = d_z(estimate / sd, 1 / math.sqrt(len(changes)), df)
    return Difference(t_interval(estimate, described.std_mean, df), size, t_test(PAIRED_T, t, df))
