"""Rank tests for one factor, with R's corrections for ties and continuity.

Only the signed-rank test is computed here. The exact p of SciPy's `wilcoxon` ignores ties (.0215 for .0223 on
15 small differences), and in 1.14 its approximate p comes with a warning in small samples.
"""

import numpy as np
from scipy import stats

from analysis.stats.data.sample import Sample
from analysis.stats.data.scales import Floats
from analysis.stats.inference.findings import chi_square_test, exact_test
from analysis.stats.results import Check, NotEstimableError, Test

_MOST_PAIRS = 10_000
_MOST_DIFFERENCES = 200


def method_name(sample: Sample) -> str:
    two = sum(map(len, sample.factors.values())) == 2
    if sample.between:
        return "Mann-Whitney test" if two else "Kruskal-Wallis test"
    return "Wilcoxon signed-rank test" if two else "Friedman test"


def rank_tests(sample: Sample) -> list[Check]:
    """Test a complete sample with one factor. Rounding keeps 0.3 - 0.2 tied with 0.2 - 0.1."""
    factors, method, scores = list(sample.factors), method_name(sample), sample.level_scores()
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
    """Test U, the number of pairs in which the later level is higher; without ties, also exactly."""
    u, p = map(float, stats.mannwhitneyu(later, earlier, method="asymptotic", use_continuity=True))
    pairs = len(earlier) * len(later)
    checks = [_approximate(factors, Test(method, "U", u, None, None, p), u / pairs)]
    if pairs <= _MOST_PAIRS and len({*earlier, *later}) == len(earlier) + len(later):
        checks.append(_exact(factors, method, stats.mannwhitneyu(later, earlier, method="exact").pvalue))
    return checks


def _wilcoxon(factors: list[str], method: str, differences: Floats) -> list[Check]:
    """Test V, the sum of the gains' ranks. Zeros are dropped, and the exact test keeps the ties."""
    differences = differences[differences != 0]
    if not len(differences):
        raise NotEstimableError("nobody's values differ between the conditions")
    ranks = stats.rankdata(np.abs(differences))
    v, total = float(ranks[differences > 0].sum()), float(ranks.sum())
    p = float(2 * stats.norm.sf(max(abs(v - total / 2) - 0.5, 0) / np.sqrt((ranks**2).sum() / 4)))
    checks = [_approximate(factors, Test(method, "V", v, None, None, p), v / total)]
    if len(ranks) <= _MOST_DIFFERENCES:
        chances = np.zeros(round(2 * total) + 1)  # of each sum of doubled ranks
        chances[0] = 1
        for rank in np.rint(2 * ranks).astype(int):
            chances = (chances + np.roll(chances, rank)) / 2
        checks.append(_exact(factors, method, 2 * chances[: round(2 * min(v, total - v)) + 1].sum()))
    return checks


def _approximate(factors: list[str], test: Test, share_higher: float) -> Check:
    return Check(factors, test.method, test, {"rank-biserial r": 2 * share_higher - 1})


def _exact(factors: list[str], method: str, p: float) -> Check:
    return Check(factors, f"Exact {method}", exact_test(f"Exact {method}", p))
