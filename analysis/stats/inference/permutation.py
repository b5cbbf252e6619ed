"""A permutation test of whether people's vectors of answers differ between conditions.

The statistic is the squared distance between the conditions' mean vectors over its estimated variance, with
no variance pooled (the ANOVA-type statistic). The test is exact if the conditions do not differ at all, and
studentising keeps it close to its level if only their spreads do.

SciPy's `permutation_test` cannot shuffle within strata, or stop once the p is known to be large.
"""

from collections.abc import Callable

import numpy as np

from analysis.stats.data.sample import Factors
from analysis.stats.data.scales import Floats, Indices
from analysis.stats.inference.findings import Term, exact_test
from analysis.stats.results import NotEstimable, Test

PERMUTATION = "Permutation test"

_BATCH, _MOST_DRAWS, _ENOUGH_AS_EXTREME = 500, 10_000, 300
_TINY = 1e-9


def permutation_test(
    values: Floats, groups: Indices, between: Factors, within: Factors, term: Term
) -> Test | NotEstimable:
    """Test one term. `values` is people by within conditions by options, with NaN for a missing condition.

    Groups and conditions number the cross of their factors. The seed is fixed, so the p is repeatable.
    """
    scores = _scores(values, within, term)
    is_complete = ~np.isnan(scores).any(axis=(1, 2))
    scores, groups = scores[is_complete], groups[is_complete]
    hypothesis = _hypothesis(between, term)
    sizes = np.bincount(groups, minlength=len(hypothesis))
    if not sizes.all() or len(scores) < 2:
        return NotEstimable("too few people answered in every condition")
    rng = np.random.default_rng(0)
    flat = scores.reshape(len(scores), -1)
    squares = (flat**2).sum(axis=1)

    def statistic(sums: Floats, sums_of_squares: Floats) -> Floats:
        """`sums` is draws by groups by columns, and `sums_of_squares` is draws by groups."""
        means = sums / sizes[:, None]
        variances = (sums_of_squares - (sums * means).sum(axis=2)) / np.maximum(sizes - 1, 1)
        error = (variances / sizes) @ np.diag(hypothesis)
        return np.round(((hypothesis @ means) ** 2).sum(axis=(1, 2)), 12) / np.maximum(error, _TINY)

    def of_labels(labels: Indices) -> Floats:
        members = [(labels == group).astype(float) for group in range(len(sizes))]
        sums = np.stack([each @ flat for each in members], axis=1)
        return statistic(sums, np.stack([each @ squares for each in members], axis=1))

    strata = _strata(groups, between, term)
    in_strata = np.argsort(strata, kind="stable")

    def shuffle_people() -> Floats:
        order = np.argsort(strata + rng.random((_BATCH, len(groups))), axis=1)
        labels = np.empty_like(order)
        labels[:, in_strata] = groups[order]
        return of_labels(labels)

    def shuffle_levels() -> Floats:
        sums = [_shuffled_sums(scores[groups == group], rng) for group in range(len(sizes))]
        return statistic(np.stack(sums, axis=1), np.bincount(groups, squares).astype(float))

    draw = shuffle_people if between.keys() & set(term) else shuffle_levels
    return exact_test(PERMUTATION, _p_value(float(of_labels(groups[None])[0]), draw))


def _p_value(observed: float, draw: Callable[[], Floats]) -> float:
    """Draw until the p is known closely enough, which is soon if it is large."""
    as_extreme = draws = 0
    while draws < _MOST_DRAWS and as_extreme < _ENOUGH_AS_EXTREME:
        as_extreme += int((draw() >= observed * (1 - 1e-7)).sum())
        draws += _BATCH
    return (as_extreme + 1) / (draws + 1)


def _scores(values: Floats, within: Factors, term: Term) -> Floats:
    """Centre each person over the term's within factors, and average over the others.

    The result is people by the levels of the term's first within factor by everything else.
    """
    scores = values.reshape(len(values), *map(len, within.values()), -1)
    axes = dict(enumerate(within, start=1))
    others = tuple(axis for axis, factor in axes.items() if factor not in term)
    counts = (~np.isnan(scores)).sum(axis=others, keepdims=True)
    scores = np.nansum(scores, axis=others, keepdims=True) / np.where(counts, counts, np.nan)
    tested = [axis for axis in axes if axis not in others]
    for axis in tested:
        scores = scores - scores.mean(axis=axis, keepdims=True)
    scores = np.moveaxis(scores, tested[0], 1) if tested else scores
    return scores.reshape(len(scores), scores.shape[1] if tested else 1, -1)


def _hypothesis(between: Factors, term: Term) -> Floats:
    """Return the projection that centres groups over the term's factors and averages over the others."""
    means = {factor: np.full((len(levels),) * 2, 1 / len(levels)) for factor, levels in between.items()}
    parts = [np.eye(len(mean)) - mean if factor in term else mean for factor, mean in means.items()]
    hypothesis: Floats = np.ones((1, 1))
    for part in parts:
        hypothesis = np.kron(hypothesis, part)
    return hypothesis


def _strata(groups: Indices, between: Factors, term: Term) -> Indices:
    """Number each person's combination of the between factors that are not in the term."""
    strata = np.zeros_like(groups)
    shape = [len(levels) for levels in between.values()]
    for factor, levels in zip(between, np.unravel_index(groups, shape) if shape else (), strict=True):
        if factor not in term:
            strata = strata * len(between[factor]) + levels
    return strata


def _shuffled_sums(scores: Floats, rng: np.random.Generator) -> Floats:
    """Return, for each draw, the sum of the scores after shuffling each person's levels."""
    people, levels, _ = scores.shape
    places = np.argsort(rng.random((_BATCH, people, levels)), axis=2).reshape(_BATCH, -1)
    rows = scores.reshape(people * levels, -1)
    return np.hstack([(places == level).astype(float) @ rows for level in range(levels)])
