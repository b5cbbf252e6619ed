"""A linear model in which each group keeps its own covariance. With one factor, its t is Welch's or paired.

It also serves for rates where a cell has no variance and so no log odds: pooling a large group at 100% with a
small one at 50% would hide most of the small one's error. A constant cell borrows the pooled variance,
because a few people who all succeeded do not make their cell certain.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag, orth

from analysis.stats.data.sample import Sample
from analysis.stats.data.scales import Flags, Floats, is_negligible
from analysis.stats.inference.effect_sizes import cohens_h, standardiser
from analysis.stats.inference.findings import (
    NO_VARIATION,
    SAME_DIFFERENCES,
    TOO_FEW_PEOPLE,
    Difference,
    Finding,
    Findings,
    Fit,
    Pair,
    Term,
    f_test,
    pairs_of,
    t_test,
    terms_of,
)
from analysis.stats.inference.hypotheses import pair_weights, require_every_cell, term_weights
from analysis.stats.inference.intervals import t_interval
from analysis.stats.results import NotEstimable, NotEstimableError

LINEAR_PROBABILITY = "Linear probability model (unequal variances)"

_NO_SPREAD = 1e-9  # as a share of the residuals' own


@dataclass(frozen=True)
class _Model:
    method: str
    sample: Sample
    means: Floats
    covariances: list[Floats]  # of each group's means
    sizes: Floats  # group, condition
    pooled: Floats  # of one person's values

    def spread(self, weights: Floats) -> tuple[Floats, float] | None:
        """Return the covariance M of the weighted sums, and tr(M)² / Σ tr(M_g²) / (n_g - 1) over groups.

        Those are Welch's degrees of freedom for two groups and Greenhouse and Geisser's for one. A group's
        n is that of its smallest cell in use.
        """
        covariance = weights @ block_diag(*self.covariances) @ weights.T
        if np.trace(covariance) <= _NO_SPREAD * max(each.max() for each in self.covariances):
            return None
        blocks = np.split(weights, len(self.sizes), axis=1)
        uncertainty = sum(
            ((block @ of_group @ block.T) ** 2).sum() / max(sizes[block.any(axis=0)].min() - 1, 1)
            for block, of_group, sizes in zip(blocks, self.covariances, self.sizes, strict=True)
            if block.any()
        )
        return covariance, float(np.trace(covariance) ** 2 / uncertainty)


def linear_probability(sample: Sample) -> Findings:
    model = _model(sample, LINEAR_PROBABILITY)
    return Findings({term: _test_term(model, term) for term in terms_of(sample.factors)})


def unpooled_fit(sample: Sample, method: str) -> Fit:
    model = _model(sample, method)

    def df(weights: Floats) -> float:
        spread = model.spread(weights[None])
        return spread[1] if spread else 1.0

    size, unit = standardiser(sample, model.pooled), math.sqrt(model.pooled.max())
    return Fit(method, model.means, block_diag(*model.covariances), df, size, unit=unit)


def _model(sample: Sample, method: str) -> _Model:
    residuals = np.nan_to_num(_cell_residuals(sample))
    sizes = sample.cell_sizes().astype(float)
    pooled = _pooled_covariance(residuals, sizes)
    covariances = [
        _group_covariance(residuals[sample.groups == g], sizes[g], pooled) for g in range(len(sizes))
    ]
    return _Model(method, sample, sample.cell_means().ravel(), covariances, sizes, pooled)


def _cell_residuals(sample: Sample) -> Floats:
    """Return the values minus their cell's mean, if every cell has one and some variance is left."""
    require_every_cell(sample)
    if sample.n <= sample.group_count:
        raise NotEstimableError(TOO_FEW_PEOPLE)
    residuals = sample.values - sample.cell_means()[sample.groups]
    if is_negligible(float(np.nanstd(residuals)), sample.values):
        raise NotEstimableError(NO_VARIATION)
    return residuals


def _pooled_covariance(residuals: Floats, sizes: Floats) -> Floats:
    """Pool the groups. A condition that is constant in all of them takes the variance of all cells."""
    df = (sizes - 1).sum(axis=0)
    scaled = residuals / np.sqrt(np.maximum(df, 1))
    borrowed = np.where(_is_flat(residuals, np.abs(residuals).max()), (residuals**2).sum() / df.sum(), 0)
    return scaled.T @ scaled + np.diag(borrowed)


def _group_covariance(residuals: Floats, sizes: Floats, pooled: Floats) -> Floats:
    scaled = residuals / np.sqrt(sizes * np.maximum(sizes - 1, 1))
    borrowed = np.where(_is_flat(residuals, math.sqrt(pooled.max())), 1 / np.sqrt(sizes), 0)
    return scaled.T @ scaled + pooled * np.outer(borrowed, borrowed)


def _is_flat(residuals: Floats, largest: float) -> Flags:
    """Return which conditions have no variance."""
    return np.abs(residuals).max(axis=0) <= _NO_SPREAD * largest


def _test_term(model: _Model, term: Term) -> Finding:
    """Test one degree of freedom by t, and more by the ANOVA-type F = |Lm|² / tr(M), with orthonormal L.

    Its first degrees of freedom are tr(M)² / tr(M²). Unlike Wald's test, it needs no inverse of M.
    """
    factors = model.sample.factors
    pairs = pairs_of(factors[term[0]]) if len(term) == 1 else []
    differences = {pair: difference for pair in pairs if (difference := _difference(model, term[0], pair))}
    weights = term_weights(factors, term)
    if len(weights) > 1:
        weights = orth(weights.T).T
    if not (spread := model.spread(weights)):
        return Finding(NotEstimable(SAME_DIFFERENCES))
    (covariance, df), estimates = spread, weights @ model.means
    variance = np.trace(covariance)
    if len(weights) == 1:
        size = differences[0, 1].effect_size if differences else None
        return Finding(t_test(model.method, estimates[0] / math.sqrt(variance), df), size, differences)
    test = f_test(model.method, (estimates**2).sum() / variance, variance**2 / (covariance**2).sum(), df)
    return Finding(test, None, differences)


def _difference(model: _Model, factor: str, pair: Pair) -> Difference | None:
    weights = pair_weights(model.sample.factors, factor, pair)
    if not (spread := model.spread(weights[None])):
        return None
    error, df = math.sqrt(spread[0].item()), spread[1]
    earlier, later = float(model.means[weights < 0].mean()), float(model.means[weights > 0].mean())
    test = t_test(model.method, (later - earlier) / error, df)
    size = cohens_h(earlier, later)
    return Difference(t_interval(later - earlier, error, df), size, test)
