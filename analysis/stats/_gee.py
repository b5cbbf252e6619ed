"""Estimating equations with a sandwich covariance over people: logistic GEE, HC3 and weighted means.

A person adds A to the information and U to the score. Their influence is (ΣA)⁻¹ U, or with Mancl and
DeRouen's correction (ΣA - A)⁻¹ U, which for one row each is HC3.
statsmodels' GEE loops over people in Python, which is too slow for reports.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse, special

from . import _fits
from ._effect_sizes import standardiser
from ._findings import TOO_FEW_PEOPLE, Findings, Fit, NotEstimableError
from ._fits import Matrix
from ._hypotheses import pair_weights
from ._intervals import t_interval
from ._linear_models import least_squares
from ._sample import Rows, Sample
from ._scales import Floats

GEE = "Logistic GEE (bias-reduced)"
HC3 = "Type III test with HC3 errors"
WEIGHTED = "Weighted means (bias-reduced sandwich errors)"

_EDGE = 1e-9
_ONE_PERSON = "one person alone decides a condition or a covariate"


def has_extreme_cell(sample: Sample) -> bool:
    """Whether a cell has infinite log odds or one person only. With an empty cell no model can help."""
    sizes = sample.cell_sizes()
    if sizes.min() == 0:
        return False
    means = sample.cell_means()
    return bool(sizes.min() == 1 or means.min() < _EDGE or means.max() > 1 - _EDGE)


def gee(sample: Sample) -> Findings:
    """Of each person's rates. Tests and odds ratios are on log odds, and intervals on proportions."""
    found = logistic(sample, sample.rows.averaged(), GEE)
    logits, cells = found.require_fit(), sample.group_count * sample.values.shape[1]
    means = special.expit(logits.estimates[:cells])
    slopes = means * (1 - means)
    covariance = logits.covariance[:cells, :cells] * np.outer(slopes, slopes)
    rates = Fit(GEE, means, covariance, logits.df, is_sandwich=True)
    for factor in sample.factors:
        differences = found.terms[(factor,)].differences
        for pair, difference in differences.items():
            own = _fits.weighted(rates, pair_weights(sample.factors, factor, pair))
            differences[pair] = replace(difference, interval=t_interval(*(own or (0.0, math.inf, 1))))
    return replace(found, fit=rates)


def logistic(
    sample: Sample, rows: Rows, method: str, bias_reduced: bool = True, exchangeable: bool = False
) -> Findings:
    """With the correction, tests have people minus between columns degrees of freedom; without it, z."""
    matrix = _fits.design_matrix(sample, rows)
    estimates, correlation = np.zeros(matrix.x.shape[1]), 0.0
    for _ in range(100):
        means = special.expit(matrix.x @ estimates)
        if not (means.min() > _EDGE and means.max() < 1 - _EDGE):
            raise NotEstimableError("a condition or covariate predicts the outcome perfectly")
        sd = np.sqrt(means * (1 - means))
        residuals = (rows.values - means) / sd
        if exchangeable:
            correlation = _correlation(rows, residuals)
        information, scores = _of_people(rows, matrix.x * sd[:, None], residuals, correlation)
        step = np.linalg.solve(information.sum(axis=0), scores.sum(axis=0))
        estimates += step
        if np.abs(step).max() < 1e-9:
            break
    else:
        raise NotEstimableError("the logistic model did not converge")
    df = _df(sample, rows, matrix) if bias_reduced else math.inf
    covariance = _sandwich(information, scores, bias_reduced)
    fit = Fit(method, estimates, covariance, lambda _: df, scale="odds ratio", is_sandwich=True)
    return _fits.findings(sample, matrix, fit, figures={"correlation": correlation} if exchangeable else {})


def linear(sample: Sample, method: str) -> Findings:
    """Least squares, weighted if the rows have weights. HC3 keeps the classical F, as car::Anova does."""
    rows = sample.rows.averaged()
    matrix = _fits.design_matrix(sample, rows)
    estimates, residuals = least_squares(sample, matrix, rows)
    roots = np.ones(len(residuals)) if rows.weights is None else np.sqrt(rows.weights / rows.weights.mean())
    x = matrix.x * roots[:, None]
    step = np.linalg.solve(x.T @ x, x.T @ (roots * residuals))
    covariance = _sandwich(*_of_people(rows, x, roots * residuals - x @ step, 0.0), bias_reduced=True)
    df, spread = _df(sample, rows, matrix), np.zeros_like(sample.values)
    spread[rows.people, rows.conditions] = rows.values - sample.cell_means().ravel()[matrix.cells]
    spread /= np.sqrt(np.maximum(sample.observed.sum(axis=0) - sample.group_count, 1))
    size, unit = standardiser(sample, spread.T @ spread), float(residuals.std())
    fit = Fit(method, estimates + step, covariance, lambda _: df, size, is_sandwich=method != HC3, unit=unit)
    return _fits.findings(sample, matrix, fit)


def _df(sample: Sample, rows: Rows, matrix: Matrix) -> float:
    covariates = [len(own) for name, own in matrix.places.items() if not rows.adjustments[name].is_period]
    if (df := sample.n - sample.group_count - sum(covariates)) < 1:
        raise NotEstimableError(TOO_FEW_PEOPLE)
    return df


def _correlation(rows: Rows, residuals: Floats) -> float:
    """The mean product of two residuals of one person, over their variance."""
    counts = np.bincount(rows.people)
    products = (np.bincount(rows.people, residuals) ** 2).sum() - residuals @ residuals
    correlation = products / max((counts * (counts - 1)).sum(), 1) / max(np.mean(residuals**2), _EDGE)
    if not -1 / max(counts.max() - 1, 1) + _EDGE < correlation < 1 - _EDGE:
        raise NotEstimableError("no one correlation fits everybody's trials")
    return float(correlation)


def _of_people(rows: Rows, x: Floats, residuals: Floats, correlation: float) -> tuple[Floats, Floats]:
    """A and U. An exchangeable correlation r has an inverse proportional to I - 11' r / (1 + (m - 1) r)."""
    counts = np.bincount(rows.people)
    _fits.require_room(len(counts) * x.shape[1] ** 2)
    total = sparse.csc_array((np.ones(len(x)), rows.people, np.arange(len(x) + 1)))
    data = np.column_stack([x, residuals])
    sums, share = total @ data, correlation / (1 + (counts - 1) * correlation)
    products = np.stack([total @ (data * column[:, None]) for column in x.T], axis=1)
    products -= share[:, None, None] * sums[:, :-1, None] * sums[:, None, :]
    return products[..., :-1], products[..., -1]


def _sandwich(information: Floats, scores: Floats, bias_reduced: bool) -> Floats:
    total = information.sum(axis=0)
    bread = total - information * bias_reduced
    if (np.linalg.slogdet(bread)[1] - np.linalg.slogdet(total)[1]).min() < -20:
        raise NotEstimableError(_ONE_PERSON)
    influences = np.linalg.solve(bread, scores[..., None])[..., 0]
    return influences.T @ influences
