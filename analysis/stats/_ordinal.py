"""Proportional odds: logit P(Y ≤ j) = threshold j - xβ.

statsmodels' OrderedModel differentiates numerically, which is slow and too rough for standard errors.
"""

import math

import numpy as np
from scipy import linalg, special

from . import _fits
from ._findings import Findings, Fit, NotEstimableError, chi_square_test, terms_of
from ._hypotheses import term_weights
from ._results import Check
from ._sample import Sample
from ._scales import Floats, Indices

PROPORTIONAL_ODDS = "Proportional odds model"
LIKELIHOOD_RATIO = "Likelihood-ratio test"

_MOST_POINTS = 30
_LARGEST_VARIANCE = 1e3


def proportional_odds(sample: Sample) -> Findings:
    """Wald tests. The first cell is the baseline, at zero."""
    matrix, (points, answers) = _fits.design_matrix(sample, sample.rows), _answers(sample)
    if len(points) < 2:
        raise NotEstimableError("everyone gave the same answer")
    if len(points) > _MOST_POINTS:
        raise NotEstimableError(f"there are more than {_MOST_POINTS} different answers")
    found, covariance, log_likelihood = _maximise(matrix.x[:, 1:], answers)
    cuts = len(points) - 1
    fit = Fit(
        PROPORTIONAL_ODDS,
        np.append(0.0, found[cuts:]),
        linalg.block_diag(0.0, covariance[cuts:, cuts:]),
        lambda _: math.inf,
        scale="odds ratio",
    )
    figures = {
        f"threshold above {point:g}": float(cut) for point, cut in zip(points, found[:cuts], strict=False)
    }
    return _fits.findings(sample, matrix, fit, figures={**figures, "log likelihood": log_likelihood})


def likelihood_ratios(sample: Sample) -> list[Check]:
    """Each term against the model in which its type III hypothesis holds."""
    x, answers = _fits.design_matrix(sample, sample.rows).x, _answers(sample)[1]
    full, checks = _maximise(x[:, 1:], answers)[2], []
    for term in terms_of(sample.factors):
        weights = term_weights(sample.factors, term)
        free = linalg.null_space(np.pad(weights, ((0, 0), (0, x.shape[1] - weights.shape[1])))[:, 1:])
        statistic = max(2 * (full - _maximise(x[:, 1:] @ free, answers)[2]), 0.0)
        test = chi_square_test(LIKELIHOOD_RATIO, "chi-square", statistic, len(weights))
        checks.append(Check(list(term), LIKELIHOOD_RATIO, test))
    return checks


def _answers(sample: Sample) -> tuple[Floats, Indices]:
    return np.unique(sample.rows.values, return_inverse=True)


def _maximise(x: Floats, answers: Indices) -> tuple[Floats, Floats, float]:
    """The thresholds and β, their covariance and the log likelihood, by Newton's method."""
    top = answers.max()
    marks = np.eye(top + 2)[:, 1:-1]
    upper, lower = (np.column_stack([marks[answers + shift], -x]) for shift in (1, 0))

    def chances(point: Floats) -> tuple[Floats, Floats, float]:
        above = np.where(answers == top, 1.0, special.expit(upper @ point))
        below = np.where(answers == 0, 0.0, special.expit(lower @ point))
        return above, below, float(np.log(above - below).sum()) if (above > below).all() else -math.inf

    point = np.append(
        special.logit(np.cumsum(np.bincount(answers))[:-1] / len(answers)), np.zeros(x.shape[1])
    )
    above, below, value = chances(point)
    for _ in range(50):
        first, second = (each * (1 - each) / (above - below) for each in (above, below))
        scores = first[:, None] * upper - second[:, None] * lower
        information = scores.T @ scores - (upper.T * first * (1 - 2 * above)) @ upper
        information += (lower.T * second * (1 - 2 * below)) @ lower
        if np.linalg.eigvalsh(information).min() < 1 / _LARGEST_VARIANCE:
            break
        covariance = np.linalg.inv(information)
        step = covariance @ scores.sum(axis=0)
        if np.abs(step).max() < 1e-8:
            return point, covariance, value
        while (found := chances(point + step))[2] < value - 1e-9:
            step /= 2
        point, (above, below, value) = point + step, found
    raise NotEstimableError("the answers of some conditions do not overlap, so their odds ratio is infinite")
