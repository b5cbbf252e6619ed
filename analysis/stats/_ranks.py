"""Rank tests for one factor, with R's corrections for ties and continuity."""

import numpy as np
from scipy import stats

from ._findings import NotEstimableError, chi_square_test, exact_test
from ._means import level_scores
from ._results import Check, Test
from ._sample import Sample
from ._scales import Floats

_MOST_PAIRS = 10_000
_MOST_DIFFERENCES = 200


def name(sample: Sample) -> str:
    two = sum(map(len, sample.factors.values())) == 2
    if sample.between:
        return "Mann-Whitney test" if two else "Kruskal-Wallis test"
    return "Wilcoxon signed-rank test" if two else "Friedman test"


def rank_tests(sample: Sample) -> list[Check]:
    """Of a complete sample with one factor. Rounding keeps 0.3 - 0.2 tied with 0.2 - 0.1."""
    factors, method, scores = list(sample.factors), name(sample), level_scores(sample)
    digits = 10 - int(np.floor(np.log10(max(np.abs(sample.values).max(), 1e-50))))
    rounded = [np.round(each, digits) for each in scores]
    if sample.within and len(scores) == 2:
        return _wilcoxon(factors, method, np.round(scores[1] - scores[0], digits))
    if not (np.ptp(rounded, axis=0).any() if sample.within else np.ptp(np.concatenate(rounded))):
        raise NotEstimableError("all the values are tied")
    if len(scores) == 2:
        return _mann_whitney(factors, method, *rounded)
    df = len(scores) - 1
    if sample.between:
        h = float(stats.kruskal(*rounded).statistic)
        test, size = chi_square_test(method, "H", max(h, 0), df), {"epsilon squared": h / (sample.n - 1)}
    else:
        q = float(stats.friedmanchisquare(*rounded).statistic)
        test, size = chi_square_test(method, "chi-square", max(q, 0), df), {"Kendall W": q / (sample.n * df)}
    return [Check(factors, method, test, size)]


def _mann_whitney(factors: list[str], method: str, earlier: Floats, later: Floats) -> list[Check]:
    """U counts the pairs in which the later level is higher."""
    u, p = map(float, stats.mannwhitneyu(later, earlier, method="asymptotic", use_continuity=True))
    pairs = len(earlier) * len(later)
    checks = [
        Check(factors, method, Test(method, "U", u, None, None, p), {"rank-biserial r": 2 * u / pairs - 1})
    ]
    if pairs <= _MOST_PAIRS and len({*earlier, *later}) == len(earlier) + len(later):
        exact = f"Exact {method}"
        checks.append(
            Check(
                factors, exact, exact_test(exact, stats.mannwhitneyu(later, earlier, method="exact").pvalue)
            )
        )
    return checks


def _wilcoxon(factors: list[str], method: str, differences: Floats) -> list[Check]:
    """V sums the ranks of the gains. Zeros are dropped, and the exact test keeps the ties as they are."""
    differences = differences[differences != 0]
    if not len(differences):
        raise NotEstimableError("nobody's values differ between the conditions")
    ranks = stats.rankdata(np.abs(differences))
    v, total = float(ranks[differences > 0].sum()), float(ranks.sum())
    p = float(2 * stats.norm.sf(max(abs(v - total / 2) - 0.5, 0) / np.sqrt((ranks**2).sum() / 4)))
    checks = [
        Check(factors, method, Test(method, "V", v, None, None, p), {"rank-biserial r": 2 * v / total - 1})
    ]
    if len(ranks) <= _MOST_DIFFERENCES:
        chances = np.zeros(round(2 * total) + 1)  # of each sum of doubled ranks
        chances[0] = 1
        for rank in np.rint(2 * ranks).astype(int):
            chances = (chances + np.roll(chances, rank)) / 2
        exact = f"Exact {method}"
        checks.append(
            Check(factors, exact, exact_test(exact, 2 * chances[: round(2 * min(v, total - v)) + 1].sum()))
        )
    return checks
