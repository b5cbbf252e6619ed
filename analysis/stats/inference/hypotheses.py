"""Effects as weights on the cell means, in the order of `Sample.cell_means().ravel()`.

Every cell counts equally, whatever its size. That makes these the type III hypotheses of a full
factorial model with sum coding.
"""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.data.sample import Factors, Sample, cross
from analysis.stats.data.scales import Floats
from analysis.stats.inference.findings import Pair, Term
from analysis.stats.results import NotEstimableError


def term_weights(factors: Factors, term: Term) -> Floats:
    """Return a row for each degree of freedom: a level against the first, averaged over other factors.

    F is the same in any basis, but Satterthwaite's pooled degrees of freedom are not. This is the basis
    that lmerTest uses for several factors; for a single factor its df can differ in the third digit.
    """
    return _averaged(factors, {factor: _against_first(len(factors[factor])) for factor in term})


def pair_weights(factors: Factors, factor: str, pair: Pair) -> Floats:
    """Return the weights of the later level's marginal mean minus the earlier's."""
    levels = np.eye(len(factors[factor]))
    return level_weights(factors, factor, levels[pair[1]] - levels[pair[0]])


def level_weights(factors: Factors, factor: str, weights: ArrayLike) -> Floats:
    """Spread the weights of one factor's levels over the cells."""
    return _averaged(factors, {factor: np.array([weights], dtype=float)})[0]


def require_every_cell(sample: Sample) -> None:
    """Raise NotEstimableError if a cell is empty, because every effect weighs every cell."""
    for levels, size in zip(cross(sample.factors), sample.cell_sizes().ravel(), strict=True):
        if size == 0:
            raise NotEstimableError(f"nobody has a value for {' with '.join(levels.values())}")


def _against_first(count: int) -> Floats:
    levels = np.eye(count)
    return levels[1:] - levels[0]


def _averaged(factors: Factors, chosen: dict[str, Floats]) -> Floats:
    parts = [chosen.get(name, np.full((1, len(levels)), 1 / len(levels))) for name, levels in factors.items()]
    return reduce(np.kron, parts)
