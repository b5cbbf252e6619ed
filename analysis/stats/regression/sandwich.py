"""Estimating equations with a sandwich covariance over people: logistic GEE and HC3.

A person adds A to the information and U to the score. Their influence is (ΣA)⁻¹ U, or with Mancl and
DeRouen's correction (ΣA - A)⁻¹ U, which for one row each is HC3.

statsmodels' `GEE` gives the same errors, but loops over people in Python and takes 15 times as long for 500.
Its HC3 is NaN if a cell has one person.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse, special

from analysis.stats.data.sample import Rows, Sample
from analysis.stats.data.scales import Floats
from analysis.stats.inference.findings import TOO_FEW_PEOPLE, Findings, Fit
from analysis.stats.regression.design import DesignMatrix, design_matrix, require_room
from analysis.stats.regression.linear import least_squares
from analysis.stats.regression.wald import findings_of
from analysis.stats.results import NotEstimableError

GEE = "Logistic GEE (bias-reduced)"
HC3 = "Type III test with HC3 errors"

_EDGE = 1e-9


def has_extreme_cell(sample: Sample) -> bool:
    """Return whether a cell has infinite log odds or one person. With an empty cell, no model can help."""
    sizes = sample.cell_sizes()
    if sizes.min() == 0:
        return False
    means = sample.cell_means()
    return bool(sizes.min() == 1 or means.min() < _EDGE or means.max() > 1 - _EDGE)


def rates_model(sample: Sample) -> Findings:
    """Model each person's rates. Tests and odds ratios are on log odds, and the fit is of proportions.

    A cell's proportion is the mean of what the model predicts there for everybody. That of an average person
    would be more extreme.
    """
    rows = sample.rows.averaged()
    findings, matrix = logistic(sample, rows, GEE), design_matrix(sample, rows)
    logits, cells = findings.fit, matrix.cell_count
    assert logits is not None
    adjustments = matrix.x[:, cells:]
    chances = special.expit(np.add.outer(logits.estimates[:cells], adjustments @ logits.estimates[cells:]))
    slopes = chances * (1 - chances) / len(adjustments)
    gradient = np.hstack([np.diag(slopes.sum(axis=1)), slopes @ adjustments])
    covariance = gradient @ logits.covariance @ gradient.T
    return replace(findings, fit=Fit(GEE, chances.mean(axis=1), covariance, logits.df, is_sandwich=True))


def logistic(
    sample: Sample, rows: Rows, method: str, bias_reduced: bool = True, exchangeable: bool = False
) -> Findings:
    """Fit a logistic GEE. Bias-reduced tests have people minus between columns as df; the others use z."""
    matrix = design_matrix(sample, rows)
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
    return findings_of(sample, matrix, fit, figures={"correlation": correlation} if exchangeable else {})


def hc3(sample: Sample) -> Findings:
    """Fit least squares with HC3 errors. It keeps the classical F, as R's car::Anova does."""
    rows = sample.rows.averaged()
    matrix = design_matrix(sample, rows)
    estimates, residuals = least_squares(sample, matrix, rows)
    covariance = _sandwich(*_of_people(rows, matrix.x, residuals, 0.0), bias_reduced=True)
    df = _df(sample, rows, matrix)
    return findings_of(
        sample, matrix, Fit(HC3, estimates, covariance, lambda _: df, unit=float(residuals.std()))
    )


def _df(sample: Sample, rows: Rows, matrix: DesignMatrix) -> float:
    if (df := sample.n - sample.group_count - len(matrix.covariate_columns(rows))) < 1:
        raise NotEstimableError(TOO_FEW_PEOPLE)
    return df


def _correlation(rows: Rows, residuals: Floats) -> float:
    """Return the mean product of two residuals of one person, over their variance."""
    counts = np.bincount(rows.people)
    products = (np.bincount(rows.people, residuals) ** 2).sum() - residuals @ residuals
    correlation = products / max((counts * (counts - 1)).sum(), 1) / max(np.mean(residuals**2), _EDGE)
    if not -1 / max(counts.max() - 1, 1) + _EDGE < correlation < 1 - _EDGE:
        raise NotEstimableError("no one correlation fits everybody's trials")
    return float(correlation)


def _of_people(rows: Rows, x: Floats, residuals: Floats, correlation: float) -> tuple[Floats, Floats]:
    """Return each person's A and U.

    The inverse of an exchangeable correlation r is proportional to I - 11' r / (1 + (m - 1) r).
    """
    counts = np.bincount(rows.people)
    require_room(len(counts) * x.shape[1] ** 2)
    total = sparse.csc_array((np.ones(len(x)), rows.people, np.arange(len(x) + 1)))
    data = np.column_stack([x, residuals])
    sums, share = total @ data, correlation / (1 + (counts - 1) * correlation)
    products = np.stack([total @ (data * column[:, None]) for column in x.T], axis=1)
    products -= share[:, None, None] * sums[:, :-1, None] * sums[:, None, :]
    return products[..., :-1], products[..., -1]


def _sandwich(information: Floats, scores: Floats, bias_reduced: bool) -> Floats:
    total = information.sum(axis=0)
    bread = total - information if bias_reduced else np.broadcast_to(total, information.shape)
    if (np.linalg.slogdet(bread)[1] - np.linalg.slogdet(total)[1]).min() < -20:
        raise NotEstimableError("one person alone decides a condition or a covariate")
    influences = np.linalg.solve(bread, scores[..., None])[..., 0]
    return influences.T @ influences
