"""Proportions across the levels of one factor, from one 0 or 1 per person and level."""

import math

import numpy as np
from scipy import stats
from scipy.stats.contingency import odds_ratio

from ._effect_sizes import cohens_h
from ._findings import (
    Difference,
    Finding,
    Findings,
    NotEstimableError,
    chi_square_test,
    exact_test,
    pairs_of,
)
from ._freeman_halton import freeman_halton
from ._intervals import newcombe
from ._means import level_scores
from ._results import EffectSize
from ._sample import Sample
from ._scales import Floats, is_constant

FISHER = "Fisher exact test"
CHI_SQUARE = "Pearson chi-square test"
MCNEMAR = "Exact McNemar test"
COCHRAN = "Cochran Q test"


def is_sparse(sample: Sample) -> bool:
    """Whether any expected count is below 5. Only the margins decide this, never the differences."""
    successes = sample.values.sum()
    return bool(sample.cell_sizes().min() * min(successes, sample.n - successes) < 5 * sample.n)


def independent_proportions(sample: Sample) -> Findings:
    """Fisher's test for every pair. Over more groups: chi-square, or Freeman-Halton for a sparse table.

    Cramér's V is sqrt(chi-square / n).
    """
    groups = level_scores(sample)
    if is_constant(sample.values):
        raise NotEstimableError("everyone had the same outcome")
    differences = {(i, j): _fisher_difference(groups[i], groups[j]) for i, j in pairs_of(groups)}
    if len(groups) == 2:
        return Findings({tuple(sample.factors): Finding.of_two_levels(differences[0, 1])})
    sizes = np.array([len(group) for group in groups])
    successes = np.array([int(group.sum()) for group in groups])
    statistic = stats.chi2_contingency([successes, sizes - successes]).statistic
    if is_sparse(sample):
        test = freeman_halton(successes, sizes)
    else:
        test = chi_square_test(CHI_SQUARE, "chi-square", statistic, len(groups) - 1)
    size = EffectSize("Cramér V", math.sqrt(statistic / sample.n), None, None)
    return Findings({tuple(sample.factors): Finding(test, size, differences)})


def paired_proportions(sample: Sample) -> Findings:
    """McNemar's exact test for every pair, and Cochran's Q over more conditions.

    Q = k(k - 1) Σ (C - mean C)² / Σ R(k - R), for the totals C of conditions and R of people. Kendall's W
    is Q / (n(k - 1)).
    """
    conditions = level_scores(sample)
    k = len(conditions)
    per_person = sample.values.sum(axis=1)
    disagreement = (per_person * (k - per_person)).sum()
    if disagreement == 0:
        raise NotEstimableError("nobody's outcome differed between the conditions")
    differences = {(i, j): _mcnemar_difference(conditions[i], conditions[j]) for i, j in pairs_of(conditions)}
    if k == 2:
        return Findings({tuple(sample.factors): Finding.of_two_levels(differences[0, 1])})
    q = float(k * k * (k - 1) * sample.values.sum(axis=0).var() / disagreement)
    size = EffectSize("Kendall W", q / (sample.n * (k - 1)), None, None)
    return Findings(
        {tuple(sample.factors): Finding(chi_square_test(COCHRAN, "Q", q, k - 1), size, differences)}
    )


def _fisher_difference(earlier: Floats, later: Floats) -> Difference:
    """The odds ratio is the conditional estimate with exact limits; a count of zero gives Cohen's h."""
    first, second = _count(earlier), _count(later)
    table = np.array([[successes, n - successes] for successes, n in (second, first)])
    if table.all():
        ratio = odds_ratio(table)
        low, high = ratio.confidence_interval()
        size = EffectSize("odds ratio", float(ratio.statistic), float(low), float(high))
    else:
        size = cohens_h(earlier.mean(), later.mean())
    return Difference(newcombe(first, second), size, exact_test(FISHER, stats.fisher_exact(table).pvalue))


def _mcnemar_difference(earlier: Floats, later: Floats) -> Difference:
    """A binomial test of gains against losses. Their ratio is the odds ratio; a zero gives Cohen's h."""
    gains, losses = int((later > earlier).sum()), int((later < earlier).sum())
    p = 2 * stats.binom.cdf(min(gains, losses), gains + losses, 0.5)
    if gains and losses:
        low, high = map(float, stats.binomtest(gains, gains + losses).proportion_ci())
        size = EffectSize("paired odds ratio", gains / losses, low / (1 - low), high / (1 - high))
    else:
        size = cohens_h(earlier.mean(), later.mean())
    interval = newcombe(_count(earlier), _count(later), _corrected_phi(earlier, later))
    return Difference(interval, size, exact_test(MCNEMAR, p))


def _corrected_phi(earlier: Floats, later: Floats) -> float:
    """The correlation, with a positive ad - bc shrunk by n/2 so that full agreement keeps an interval."""
    n, first, second = len(earlier), earlier.sum(), later.sum()
    margins = first * (n - first) * second * (n - second)
    if margins == 0:
        return 0.0
    cross_product = n * (earlier @ later) - first * second
    if cross_product > 0:
        cross_product = max(cross_product - n / 2, 0)
    return float(cross_product / math.sqrt(margins))


def _count(outcomes: Floats) -> tuple[int, int]:
    return int(outcomes.sum()), len(outcomes)
