"""Maximum likelihood for a factor model in which each question loads on one factor, by Fisher scoring.

The model is Σ = ΛΦΛ' + Θ, with Θ diagonal, and the fit minimises F = log|Σ| + tr(SΣ⁻¹) - log|S| - p.
statsmodels' `Factor` is exploratory: it cannot tie a question to one factor.
"""

import math
from dataclasses import dataclass

import numpy as np

from analysis.stats.data.scales import Floats, Indices
from analysis.stats.results import NotEstimableError


@dataclass(frozen=True)
class FactorFit:
    """The fitted model, for standardised questions and factors."""

    loadings: Floats
    correlations: Floats
    residuals: Floats
    implied: Floats
    discrepancy: float
    loading_covariance: Floats  # times the number of people


def fit_factors(observed: Floats, owners: Indices) -> FactorFit:
    """Fit the model to the correlation matrix `observed`. `owners` gives each question's factor."""
    p, count = len(owners), owners.max() + 1
    if np.linalg.eigvalsh(observed).min() < 1e-8:
        raise NotEstimableError("some answers follow exactly from others, or there are too few people")
    pattern, pairs, identity = np.eye(count)[owners], np.triu_indices(count, 1), np.eye(p)

    def unpack(point: Floats) -> tuple[Floats, Floats, Floats]:
        loadings, correlations = pattern * point[:p, None], np.eye(count)
        correlations[pairs] = correlations[pairs[::-1]] = point[2 * p :]
        return loadings, correlations, loadings @ correlations @ loadings.T + np.diag(point[p : 2 * p])

    def discrepancy(point: Floats) -> float:
        implied = unpack(point)[2]
        if np.linalg.eigvalsh(implied).min() <= 1e-10:
            return math.inf
        ratio = np.linalg.solve(implied, observed)
        return float(np.trace(ratio) - np.linalg.slogdet(ratio)[1] - p)

    point = _start(observed, pattern, pairs)
    value = discrepancy(point)
    for _ in range(500):
        loadings, correlations, implied = unpack(point)
        # Σ's slope in each parameter is uv' + vu'.
        u = np.column_stack([identity, identity / 2, loadings[:, pairs[0]]])
        v = np.column_stack([(loadings @ correlations)[:, owners], identity, loadings[:, pairs[1]]])
        inverse = np.linalg.inv(implied)
        mixed = u.T @ inverse @ v
        information = (u.T @ inverse @ u) * (v.T @ inverse @ v) + mixed * mixed.T
        score = (u * (inverse @ (observed - implied) @ inverse @ v)).sum(axis=0)
        step = np.linalg.solve(information + 1e-10 * np.eye(len(point)), score)
        if score @ step < 1e-13 or np.abs(point).max() > 50:
            break
        while (trial := discrepancy(point + step)) > value + 1e-14:
            step /= 2
        point, value = point + step, trial
    if score @ step > 1e-9 or np.abs(point).max() > 50 or np.linalg.eigvalsh(information).min() < 1e-7:
        raise NotEstimableError("the factor model did not converge; its questions may have little in common")
    signs = np.where(pattern.T @ point[:p] < 0, -1.0, 1.0)
    flips = signs[owners]
    return FactorFit(
        point[:p] * flips,
        correlations * np.outer(signs, signs),
        point[p : 2 * p],
        implied,
        max(value, 0.0),
        np.linalg.inv(information)[:p, :p] * np.outer(flips, flips),
    )


def _start(observed: Floats, pattern: Floats, pairs: tuple[Indices, ...]) -> Floats:
    """Return starting values from each factor's first principal component."""
    loadings = np.zeros_like(pattern)
    for factor, questions in enumerate(pattern.T.astype(bool)):
        sizes, directions = np.linalg.eigh(observed[np.ix_(questions, questions)])
        loadings[questions, factor] = 0.85 * math.sqrt(sizes[-1]) * directions[:, -1]
    scores = loadings.T @ observed @ loadings
    correlations = scores / np.sqrt(np.outer(np.diag(scores), np.diag(scores)))
    free_loadings = loadings.sum(axis=1)
    return np.concatenate([free_loadings, 1 - free_loadings**2, correlations[pairs]])
