"""Type III tests and contrasts of marginal means, from least squares or the mixed model."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from ._assumptions import sphericity_warnings, spread_warnings
from ._effect_sizes import d_z, eta_squared, hedges_g
from ._findings import (
    Difference,
    Finding,
    Findings,
    NotEstimableError,
    Pair,
    Term,
    f_test,
    pairs_of,
    t_test,
    terms_of,
)
from ._hypotheses import pair_weights, require_every_cell, term_weights
from ._intervals import t_interval
from ._reml import fit_reml
from ._sample import Sample, cross
from ._scales import Floats, is_negligible

ANOVA = "Type III ANOVA"
MIXED_MODEL = "Linear mixed model (REML, Satterthwaite)"


@dataclass(frozen=True)
class _Model:
    method: str
    sample: Sample
    means: Floats
    covariance: Floats  # of the means
    person_covariance: Floats  # of one person's values
    df: Callable[[Floats], float]  # of a weighted sum of the means


def anova(sample: Sample) -> Findings:
    """Between factors only: cell means, with one variance pooled on n - cells degrees of freedom."""
    residuals = cell_residuals(sample)
    df = sample.n - sample.group_count
    variance = (residuals**2).sum() / df
    covariance = np.diag(variance / sample.cell_sizes().ravel())
    model = _Model(
        ANOVA, sample, sample.cell_means().ravel(), covariance, np.array([[variance]]), lambda _: df
    )
    return Findings(_test_terms(model), spread_warnings(sample))


def mixed_model(sample: Sample) -> Findings:
    """A random intercept per person, and one per person and level of each within term but the highest.

    With within factors a and b that is lme4's (1 | p) + (1 | p:a) + (1 | p:b). The intercept alone would
    take a person's repeats of a, one for each level of b, as independent evidence about a.
    """
    residuals = cell_residuals(sample)
    conditions = cross(sample.within)
    components = [
        [
            [all(row[factor] == column[factor] for factor in term) for column in conditions]
            for row in conditions
        ]
        for term in [(), *terms_of(sample.within)[:-1]]
    ]
    # Fitting standardised residuals makes the optimiser's tolerances free of the unit.
    unit = float(np.nanstd(residuals))
    fit = fit_reml(residuals / unit, sample.groups, np.array(components, dtype=float))
    model = _Model(
        MIXED_MODEL,
        sample,
        means=(sample.cell_means() + unit * fit.means).ravel(),
        covariance=unit**2 * block_diag(*fit.covariances),
        person_covariance=unit**2 * fit.person_covariance,
        df=fit.satterthwaite_df,
    )
    warnings = spread_warnings(sample) + sphericity_warnings(sample)
    if fit.singular:
        warnings.append(
            "A variance between participants was estimated at zero (a singular fit). The tests stand, unless "
            "the conditions compete, so that more in one means less in another: then p can be too small."
        )
    return Findings(_test_terms(model), warnings)


def cell_residuals(sample: Sample) -> Floats:
    """Values minus their cell's mean, if every cell has one and some variance is left."""
    require_every_cell(sample)
    if sample.n <= sample.group_count:
        raise NotEstimableError("there are too few people to estimate how they vary")
    residuals = sample.values - sample.cell_means()[sample.groups]
    if is_negligible(float(np.nanstd(residuals)), sample.values):
        raise NotEstimableError("the values do not vary within any condition")
    return residuals


def _test_terms(model: _Model) -> dict[Term, Finding]:
    return {term: _test_term(model, term) for term in terms_of(model.sample.factors)}


def _test_term(model: _Model, term: Term) -> Finding:
    """F is the mean squared t of the term's uncorrelated contrasts."""
    factors = model.sample.factors
    weights = term_weights(factors, term)
    variances, rotation = np.linalg.eigh(weights @ model.covariance @ weights.T)
    contrasts = rotation.T @ weights
    f = float(np.mean((contrasts @ model.means) ** 2 / variances))
    df1, df2 = len(contrasts), _pooled_df(np.array([model.df(contrast) for contrast in contrasts]))
    pairs = pairs_of(factors[term[0]]) if len(term) == 1 else []
    differences = {pair: _difference(model, term[0], pair) for pair in pairs}
    return Finding(f_test(model.method, f, df1, df2), eta_squared(f, df1, df2), differences)


def _pooled_df(dfs: Floats) -> float:
    """The df that gives F the same mean as the squared t values: 2E / (E - q), E = Σ df / (df - 2)."""
    if np.allclose(dfs, dfs[0], rtol=1e-8):
        return float(dfs.mean())
    if dfs.min() <= 2:
        return 2.0
    expectation = (dfs / (dfs - 2)).sum()
    return float(2 * expectation / (expectation - len(dfs)))


def _difference(model: _Model, factor: str, pair: Pair) -> Difference:
    """The effect size divides by the model's standard deviation of one person's score.

    That score is the person's own difference for a within factor, and their mean for a between factor.
    """
    sample = model.sample
    weights = pair_weights(sample.factors, factor, pair)
    estimate, df = float(weights @ model.means), model.df(weights)
    error = math.sqrt(weights @ model.covariance @ weights)
    if factor in sample.within:
        score = pair_weights(sample.within, factor, pair)
        sd, standardise = math.sqrt(score @ model.person_covariance @ score), d_z
    else:
        sd, standardise = math.sqrt(model.person_covariance.mean()), hedges_g
    size = standardise(estimate / sd, error / sd, df)
    return Difference(t_interval(estimate, error, df), size, t_test(model.method, estimate / error, df))
