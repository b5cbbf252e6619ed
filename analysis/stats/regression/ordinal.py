"""The proportional odds model: logit P(Y ≤ j) = threshold j - xβ.

statsmodels' `OrderedModel` differentiates numerically: it takes over 100 times as long, and its standard
errors differ in the sixth digit.
"""

import math

import numpy as np
from scipy import linalg, special

from analysis.stats.data.sample import Sample
from analysis.stats.data.scales import Floats, Indices
from analysis.stats.inference.findings import Findings, chi_square_test, terms_of
from analysis.stats.inference.hypotheses import term_weights
from analysis.stats.regression.design import design_matrix
from analysis.stats.regression.wald import findings_of, fit_against_first_cell
from analysis.stats.results import Check, NotEstimableError

PROPORTIONAL_ODDS = "Proportional odds model"
LIKELIHOOD_RATIO = "Likelihood-ratio test"

_MOST_POINTS = 30
_LARGEST_VARIANCE = 1e3


def proportional_odds(sample: Sample) -> Findings:
    """Fit the model to one answer from each person, and test its terms by Wald tests."""
    matrix = design_matrix(sample, sample.rows)
    points, answers = np.unique(sample.rows.values, return_inverse=True)
    if len(points) < 2:
        raise NotEstimableError("everyone gave the same answer")
    if len(points) > _MOST_POINTS:
        raise NotEstimableError(f"there are more than {_MOST_POINTS} different answers")
    estimates, covariance, log_likelihood = _maximise(matrix.x[:, 1:], answers)
    cuts = len(points) - 1
    fit = fit_against_first_cell(PROPORTIONAL_ODDS, estimates[cuts:], covariance[cuts:, cuts:], "odds ratio")
    figures = {f"threshold above {points[at]:g}": float(estimates[at]) for at in range(cuts)}
    return findings_of(sample, matrix, fit, figures={**figures, "log likelihood": log_likelihood})


def likelihood_ratios(sample: Sample) -> list[Check]:
    """Test each term against the model in which its type III hypothesis holds."""
    x, answers = design_matrix(sample, sample.rows).x, np.unique(sample.rows.values, return_inverse=True)[1]
    full, checks = _maximise(x[:, 1:], answers)[2], []
    for term in terms_of(sample.factors):
        weights = term_weights(sample.factors, term)
        free = linalg.null_space(np.pad(weights, ((0, 0), (0, x.shape[1] - weights.shape[1])))[:, 1:])
        statistic = max(2 * (full - _maximise(x[:, 1:] @ free, answers)[2]), 0.0)
        test = chi_square_test(LIKELIHOOD_RATIO, "chi-square", statistic, len(weights))
        checks.append(Check(list(term), LIKELIHOOD_RATIO, test))
    return checks


def _maximise(x: Floats, answers: Indices) -> tuple[Floats, Floats, float]:
    """Return the thresholds and β, their covariance and the log likelihood, by Newton's method."""
    top = answers.max()
    thresholds = np.eye(top + 2)[:, 1:-1]
    upper, lower = (np.column_stack([thresholds[answers + shift], -x]) for shift in (1, 0))

    def chances(point: Floats) -> tuple[Floats, Floats, float]:
        above = np.where(answers == top, 1.0, special.expit(upper @ point))
        below = np.where(answers == 0, 0.0, special.expit(lower @ point))
        return above, below, float(np.log(above - below).sum()) if (above > below).all() else -math.inf

    shares_below = np.cumsum(np.bincount(answers))[:-1] / len(answers)
    point = np.append(special.logit(shares_below), np.zeros(x.shape[1]))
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
        while (trial := chances(point + step))[2] < value - 1e-9:
            step /= 2
        point, (above, below, value) = point + step, trial
    raise NotEstimableError("the answers of some conditions do not overlap, so their odds ratio is infinite")
