"""Internal consistency of a set of questions. Neither SciPy nor statsmodels has alpha or omega."""

import math

import numpy as np
import pandas as pd
from scipy import stats

from analysis.stats.data.reading import complete_rows, numbers
from analysis.stats.data.scales import Floats, is_constant, is_negligible, is_valid
from analysis.stats.inference.intervals import TAIL
from analysis.stats.measurement.factor_model import fit_factors
from analysis.stats.results import Interval, NotEstimable, NotEstimableError, Reliability

_FEWEST_TO_KEY = 10
_WRONG_WAY = -0.1


def reliability(answers: pd.DataFrame) -> Reliability | NotEstimable:
    """Return Cronbach's alpha from one row a person and one column a question, reversed where needed.

    alpha = k / (k - 1) × (1 - the sum of the questions' variances / the variance of their sum), and
    Feldt's limits are 1 - (1 - alpha) F(n - 1, (n - 1)(k - 1)). Only people who answered every question
    count. Alpha can be negative. A question without variance still counts in k; its item-rest
    correlation is None.

    Omega is (Σλ)² / ((Σλ)² + Σθ), from the loadings and residual variances of a one-factor model.
    """
    scores = complete_rows(answers)
    n, k = scores.shape
    if k < 2:
        return NotEstimable("there are fewer than two questions")
    if n < 3:
        return NotEstimable("fewer than three people answered every question")
    if is_negligible(scores.sum(axis=1).std(), scores):
        return NotEstimable("everyone has the same total score")
    names = list(map(str, answers.columns))
    varies = np.array([not is_constant(column) for column in scores.T])
    covariance = np.cov(scores, rowvar=False) * np.outer(varies, varies)
    if (alpha := _alpha(covariance)) is None:
        return NotEstimable("everyone has the same total score")
    low, high = 1 - (1 - alpha) * stats.f.ppf([1 - TAIL, TAIL], n - 1, (n - 1) * (k - 1))
    values = numbers(answers)
    pairwise = pd.DataFrame(np.where(is_valid(values, "number"), values, np.nan)).cov().to_numpy()
    correlations = np.atleast_2d(np.corrcoef(scores, rowvar=False)) if varies.all() else None
    return Reliability(
        n,
        Interval(alpha, float(low), float(high)),
        _item_rest(names, covariance),
        omega=_omega(correlations, scores.std(axis=0)),
        standardised_alpha=None if correlations is None else _alpha(correlations),
        alpha_if_dropped={name: _alpha(_without(covariance, at)) for at, name in enumerate(names)},
        pairwise_alpha=_alpha(pairwise),
        pairwise_item_rest=_item_rest(names, pairwise),
        warnings=_keying_warnings(names, covariance) if n >= _FEWEST_TO_KEY else [],
    )


def _without(covariance: Floats, place: int) -> Floats:
    return np.delete(np.delete(covariance, place, axis=0), place, axis=1)


def _has_variance(covariance: Floats) -> bool:
    """Return whether the sum of these questions varies."""
    return bool(covariance.sum() > 1e-12 * np.trace(covariance) > 1e-100)


def _alpha(covariance: Floats) -> float | None:
    k = len(covariance)
    if k < 2 or not _has_variance(covariance):
        return None
    return min(float(k / (k - 1) * (1 - np.trace(covariance) / covariance.sum())), 1.0)


def _item_rest(names: list[str], covariance: Floats) -> dict[str, float | None]:
    """Return each question's correlation with the sum of the others."""
    correlations: dict[str, float | None] = dict.fromkeys(names)
    for at, name in enumerate(names):
        variance, rest = covariance[at, at], _without(covariance, at)
        if variance > 1e-100 and _has_variance(rest):
            r = (covariance[at].sum() - variance) / math.sqrt(variance) / math.sqrt(rest.sum())
            correlations[name] = float(np.clip(r, -1, 1))
    return correlations


def _omega(correlations: Floats | None, sds: Floats) -> float | NotEstimable:
    if correlations is None:
        return NotEstimable("everyone gave the same answer to one question")
    if len(sds) < 3:
        return NotEstimable("it needs three questions")
    try:
        fit = fit_factors(correlations, np.zeros(len(sds), dtype=np.intp))
    except NotEstimableError as error:
        return NotEstimable(str(error))
    if fit.residuals.min() < -1e-6:
        return NotEstimable("the one-factor model has a negative variance")
    common = (fit.loadings @ sds) ** 2
    return float(common / (common + fit.residuals @ sds**2))


def _keying_warnings(names: list[str], covariance: Floats) -> list[str]:
    """Warn of wrongly keyed questions.

    One wrong key taints the others, so the worst question is reversed until none opposes the rest.
    """
    signs = np.ones(len(names))
    for _ in names:
        with_rest = [
            value or 0.0 for value in _item_rest(names, covariance * np.outer(signs, signs)).values()
        ]
        if min(with_rest) >= _WRONG_WAY:
            break
        signs[np.argmin(with_rest)] *= -1
    fewer = signs if signs.sum() >= 0 else -signs
    return [
        f"The question {name} looks wrongly keyed: its answers run against the others'. Check whether it is "
        "reversed as it should be."
        for name, sign in zip(names, fewer, strict=True)
        if sign < 0
    ]
