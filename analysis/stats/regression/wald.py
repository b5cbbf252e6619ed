"""Wald tests and contrasts of any fitted model.

statsmodels' `wald_test` belongs to its own models, and takes no Satterthwaite df.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import block_diag

from analysis.stats.data.sample import Sample
from analysis.stats.data.scales import Floats, exponentiated
from analysis.stats.inference.findings import (
    Difference,
    Finding,
    Findings,
    Fit,
    Term,
    chi_square_test,
    f_test,
    more_cautious,
    pairs_of,
    t_test,
    terms_of,
)
from analysis.stats.inference.hypotheses import pair_weights, term_weights
from analysis.stats.inference.intervals import t_interval
from analysis.stats.regression.design import DesignMatrix
from analysis.stats.results import Check, Coefficient, EffectSize, Interval, Model, NotEstimable, Scale, Test

_NO_VARIANCE = 1e-12


def weighted_sum(fit: Fit, weights: Floats) -> tuple[float, float, float] | None:
    """Return a weighted sum of the estimates, its standard error and its df, or None if it cannot vary."""
    weights = _padded(fit, weights[None])[0]
    variance = float(weights @ fit.covariance @ weights)
    if not variance > _least_variance(fit, weights[None]):
        return None
    df = fit.df(weights)
    return None if math.isnan(df) else (float(weights @ fit.estimates), math.sqrt(variance), df)


def wald_test(fit: Fit, weights: Floats) -> Test | NotEstimable:
    """Test that every row of weights gives zero. F is the mean squared t of the uncorrelated contrasts.

    With infinite df it becomes chi-square. A sandwich covariance is itself estimated, so there F is scaled
    like Hotelling's T².
    """
    weights = _padded(fit, weights)
    if fit.test:
        return fit.test(weights)
    variances, rotation = np.linalg.eigh(weights @ fit.covariance @ weights.T)
    contrasts, q = rotation.T @ weights, len(weights)
    too_few = NotEstimable("too few people's outcomes differ between the conditions")
    if not variances.min() > max(_least_variance(fit, weights), _NO_VARIANCE * variances.max()):
        return too_few
    f = float(np.mean((contrasts @ fit.estimates) ** 2 / variances))
    df = _pooled_df(np.array([fit.df(contrast) for contrast in contrasts]))
    if math.isinf(df):
        return chi_square_test(fit.method, "Wald chi-square", f * q, q)
    if not fit.is_sandwich:
        return f_test(fit.method, f, q, df)
    if q == 1:
        return t_test(fit.method, float(weights[0] @ fit.estimates) / math.sqrt(variances[0]), df)
    return too_few if q > df else f_test(fit.method, f * (df - q + 1) / df, q, df - q + 1)


def _padded(fit: Fit, weights: Floats) -> Floats:
    padded = np.zeros((len(weights), len(fit.estimates)))
    padded[:, : weights.shape[1]] = weights
    return padded


def _least_variance(fit: Fit, weights: Floats) -> float:
    """Return the variance below which there is only rounding error."""
    return _NO_VARIANCE * max(float((weights**2 @ np.diag(fit.covariance)).max()), fit.unit**2 * 1e-6)


def _pooled_df(dfs: Floats) -> float:
    """Return the df that gives F the mean of the squared t values: 2E / (E - q), E = Σ df / (df - 2)."""
    if np.isinf(dfs).all() or np.ptp(dfs) <= 1e-8 * dfs[0]:
        return float(dfs.mean())
    if dfs.min() <= 2:
        return 2.0
    expectation = (dfs / (dfs - 2)).sum()
    return float(2 * expectation / (expectation - len(dfs)))


def difference_of(fit: Fit, factor: str, weights: Floats) -> Difference | None:
    """Estimate and test one contrast. On a scale of odds or hazards, its ratio is also its effect size."""
    if not (total := weighted_sum(fit, weights)):
        return None
    estimate, error, df = total
    interval, test = t_interval(estimate, error, df), t_test(fit.method, estimate / error, df)
    if "ratio" not in fit.scale:
        difference = Difference(interval, fit.size(factor, weights, estimate, error, df), test)
        return (
            more_cautious(difference, difference_of(fit.rival, factor, weights)) if fit.rival else difference
        )
    return ratio_difference(interval, fit.scale, test)


def ratio_difference(logarithm: Interval, scale: Scale, test: Test) -> Difference:
    ratio = exponentiated(logarithm)
    return Difference(logarithm, EffectSize(scale, ratio.estimate, ratio.low, ratio.high), test)


def fit_against_first_cell(method: str, estimates: Floats, covariance: Floats, scale: Scale) -> Fit:
    """Return a fit with z tests for a model without an intercept, whose first cell is fixed at zero."""
    return Fit(
        method, np.append(0.0, estimates), block_diag(0.0, covariance), lambda _: math.inf, scale=scale
    )


def findings_of(
    sample: Sample,
    matrix: DesignMatrix,
    fit: Fit,
    size_of_term: Callable[[Term, Test], EffectSize | None] | None = None,
    variances: dict[str, float] | None = None,
    figures: dict[str, float] | None = None,
) -> Findings:
    """Test every term, pair of levels and adjustment.

    Without `size_of_term`, a factor of two levels has its pair's effect size, and any other term Cohen's w.
    """

    def of_term(term: Term) -> Finding:
        pairs = pairs_of(sample.factors[term[0]]) if len(term) == 1 else []
        differences = {
            pair: difference
            for pair in pairs
            if (difference := difference_of(fit, term[0], pair_weights(sample.factors, term[0], pair)))
        }
        test = wald_test(fit, term_weights(sample.factors, term))
        if size_of_term and isinstance(test, Test):
            return Finding(test, size_of_term(term, test), differences)
        if len(pairs) == 1 and differences:
            return Finding(test, differences[0, 1].effect_size, differences)
        return Finding(test, _cohens_w(test, sample.n), differences)

    terms, identity = {term: of_term(term) for term in terms_of(sample.factors)}, np.eye(len(fit.estimates))
    adjustments = [
        Check([name], fit.method, wald_test(fit, identity[at])) for name, at in matrix.places.items()
    ]
    coefficients = _coefficients(sample, matrix, fit)
    model = Model(fit.method, sample.n, len(matrix.x), coefficients, variances or {}, figures or {})
    return Findings(terms, list(matrix.warnings), fit, adjustments, model)


def _cohens_w(test: Test | NotEstimable, n: int) -> EffectSize | None:
    if isinstance(test, NotEstimable) or test.statistic is None or test.df1 is None:
        return None
    as_chi_square = {"t": test.statistic**2, "F": test.statistic * test.df1}
    chi_square = as_chi_square.get(test.statistic_name, test.statistic)
    return EffectSize("Cohen w", math.sqrt(chi_square / n), None, None)


def _coefficients(sample: Sample, matrix: DesignMatrix, fit: Fit) -> list[Coefficient]:
    wanted = [
        (f"{factor}: {level} against {levels[0]}", pair_weights(sample.factors, factor, (0, place)))
        for factor, levels in sample.factors.items()
        for place, level in enumerate(levels[1:], start=1)
    ]
    wanted += [(label, np.eye(len(fit.estimates))[at] / unit) for at, (label, unit) in matrix.units.items()]
    totals = [(name, weighted_sum(fit, weights)) for name, weights in wanted]
    return [coefficient(name, fit.method, *total) for name, total in totals if total]


def coefficient(name: str, method: str, estimate: float, error: float, df: float) -> Coefficient:
    return Coefficient(
        name, t_interval(estimate, error, df), float(error), t_test(method, estimate / error, df)
    )
