"""Logistic GEE with an independence working correlation and Mancl and DeRouen's bias-reduced covariance.

With a free mean in every cell there is nothing to iterate: the fit is each cell's proportion p. A value's
leverage is 1/n of its cell, so the covariance of two cells is Σ r r' / ((n - 1)(n' - 1)) over people,
and dividing by each p(1 - p) carries it to log odds.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.linalg import block_diag

from ._findings import Difference, Finding, Findings, Pair, Term, f_test, pairs_of, t_test, terms_of
from ._hypotheses import pair_weights, require_every_cell, term_weights
from ._intervals import t_interval
from ._results import EffectSize, NotEstimable
from ._sample import Sample
from ._scales import Floats, exponentiated

GEE = "Logistic GEE (bias-reduced)"

_NO_VARIANCE = 1e-12  # of a log odds, which has no unit
_EDGE = 1e-9


@dataclass(frozen=True)
class _Estimates:
    values: Floats
    covariance: Floats

    def weighted(self, weights: Floats) -> tuple[float, float]:
        """A weighted sum and its standard error."""
        return float(weights @ self.values), math.sqrt(max(float(weights @ self.covariance @ weights), 0))


def has_extreme_cell(sample: Sample) -> bool:
    """Whether a cell has infinite log odds or one person only. With an empty cell no model can help."""
    sizes = sample.cell_sizes()
    if sizes.min() == 0:
        return False
    means = sample.cell_means()
    return bool(sizes.min() == 1 or means.min() < _EDGE or means.max() > 1 - _EDGE)


def gee(sample: Sample) -> Findings:
    """Tests and odds ratios are on log odds, with people minus groups degrees of freedom."""
    require_every_cell(sample)
    means = sample.cell_means()
    influences = [
        np.nan_to_num(block - mean) / (sizes - 1)
        for block, mean, sizes in zip(sample.by_group(), means, sample.cell_sizes(), strict=True)
    ]
    rates = _Estimates(means.ravel(), block_diag(*(block.T @ block for block in influences)))
    slopes = 1 / (rates.values * (1 - rates.values))
    logits = _Estimates(special.logit(rates.values), rates.covariance * np.outer(slopes, slopes))
    return Findings({term: _test_term(sample, rates, logits, term) for term in terms_of(sample.factors)})


def _test_term(sample: Sample, rates: _Estimates, logits: _Estimates, term: Term) -> Finding:
    """t for one degree of freedom; for q of them, Wald's statistic scaled like Hotelling's T²."""
    df = sample.n - sample.group_count
    pairs = pairs_of(sample.factors[term[0]]) if len(term) == 1 else []
    differences = {
        pair: found for pair in pairs if (found := _difference(sample, rates, logits, term[0], pair))
    }
    weights = term_weights(sample.factors, term)
    q = len(weights)
    estimates, covariance = weights @ logits.values, weights @ logits.covariance @ weights.T
    variances = np.linalg.eigvalsh(covariance)
    if q > df or variances.min() <= _NO_VARIANCE * max(variances.max(), np.diag(logits.covariance).max(), 1):
        reason = NotEstimable("too few people's outcomes differ between the conditions")
        return Finding(reason, None, differences)
    if q == 1:
        size = differences[0, 1].effect_size if differences else None
        return Finding(t_test(GEE, estimates[0] / math.sqrt(covariance[0, 0]), df), size, differences)
    wald = float(estimates @ np.linalg.solve(covariance, estimates))
    return Finding(f_test(GEE, wald / q * (df - q + 1) / df, q, df - q + 1), None, differences)


def _difference(
    sample: Sample, rates: _Estimates, logits: _Estimates, factor: str, pair: Pair
) -> Difference | None:
    df = sample.n - sample.group_count
    weights = pair_weights(sample.factors, factor, pair)
    log_ratio, error = logits.weighted(weights)
    if error**2 <= _NO_VARIANCE * max(np.diag(logits.covariance).max(), 1):
        return None
    ratio = exponentiated(t_interval(log_ratio, error, df))
    size = EffectSize("odds ratio", ratio.estimate, ratio.low, ratio.high)
    return Difference(t_interval(*rates.weighted(weights), df), size, t_test(GEE, log_ratio / error, df))
