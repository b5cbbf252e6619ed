"""Fisher's exact test for successes in more than two groups.

SciPy's `fisher_exact` refuses such tables in 1.14, and later estimates their p from random tables: .0112,
then .0114, where R's exact value is .0116.
"""

import numpy as np
from scipy import special

from analysis.stats.data.scales import Floats, Indices
from analysis.stats.inference.findings import exact_test
from analysis.stats.results import Test

FREEMAN_HALTON = "Fisher-Freeman-Halton test"

_MOST_TABLES = 2_000_000
_DRAWS = 100_000
_TIE = 1e-7  # equally likely tables differ by rounding


def freeman_halton(successes: Indices, sizes: Indices) -> Test:
    """Return the test whose p is the chance, given the margins, of a table no more likely than this one.

    A table's chance is Π C(n, k) / C(Σn, Σk). Where there are too many tables to list, p comes from
    random ones. The seed is fixed, so that the same data always give the same p.
    """
    total = int(successes.sum())
    threshold = _log_choose(sizes, successes).sum() + _TIE
    weights = _every_table(total, np.sort(sizes))
    if weights is not None:
        chances = special.softmax(weights)
        return exact_test(FREEMAN_HALTON, chances[weights <= threshold].sum())
    tables = np.random.default_rng(0).multivariate_hypergeometric(sizes, total, size=_DRAWS)
    as_extreme = (_log_choose(sizes, tables).sum(axis=1) <= threshold).sum()
    return exact_test(f"{FREEMAN_HALTON} ({_DRAWS:,} random tables)", (as_extreme + 1) / (_DRAWS + 1))


def _every_table(total: int, sizes: Indices) -> Floats | None:
    """Return log Π C(n, k) of every table with these margins, or None if there are too many."""
    left, weights = np.array([min(total, sizes.sum() - total)]), np.zeros(1)
    for position, size in enumerate(sizes[:-1]):
        counts = np.arange(min(size, left.max()) + 1)
        if len(left) * len(counts) > _MOST_TABLES:
            return None
        left = np.subtract.outer(left, counts).ravel()
        weights = np.add.outer(weights, _log_choose(size, counts)).ravel()
        possible = (left >= 0) & (left <= sizes[position + 1 :].sum())
        left, weights = left[possible], weights[possible]
    return weights + _log_choose(sizes[-1], left)


def _log_choose(n: Indices, k: Indices) -> Floats:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
