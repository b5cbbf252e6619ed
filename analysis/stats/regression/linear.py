"""ANOVA and ANCOVA by least squares, with type III tests and contrasts of marginal means."""

import math

import numpy as np
from statsmodels.regression.linear_model import OLS

from analysis.stats.data.sample import Rows, Sample
from analysis.stats.data.scales import Floats, is_negligible
from analysis.stats.inference.effect_sizes import eta_squared, standardiser
from analysis.stats.inference.findings import NO_VARIATION, TOO_FEW_PEOPLE, Findings, Fit, Term
from analysis.stats.regression.design import DesignMatrix, design_matrix
from analysis.stats.regression.wald import findings_of
from analysis.stats.results import EffectSize, NotEstimableError, Test

ANOVA = "Type III ANOVA"
ANCOVA = "Type III ANCOVA"


def anova(sample: Sample) -> Findings:
    """Test between factors, with one variance pooled on n - columns degrees of freedom."""
    rows = sample.rows.averaged()
    matrix = design_matrix(sample, rows)
    _require_people(sample, matrix)
    ols = OLS(rows.values, matrix.x).fit()
    _require_variation(ols.resid, rows)
    size = standardiser(sample, np.array([[ols.scale + explained_variance(matrix, rows, ols.params)]]))
    method = ANCOVA if rows.adjustments else ANOVA
    fit = Fit(method, ols.params, ols.cov_params(), lambda _: ols.df_resid, size, unit=math.sqrt(ols.scale))
    return findings_of(sample, matrix, fit, partial_eta_squared, {"residual": float(ols.scale)})


def least_squares(sample: Sample, matrix: DesignMatrix, rows: Rows) -> tuple[Floats, Floats]:
    """Return the estimates and residuals that other models start from.

    `OLS` agrees to 14 digits, but takes 30 times as long on many trials, and the mixed model's optimiser
    magnifies the difference until a small sample's df change in the fifth digit.
    """
    _require_people(sample, matrix)
    centre = rows.values.mean()
    estimates = np.linalg.solve(matrix.x.T @ matrix.x, matrix.x.T @ (rows.values - centre))
    residuals = rows.values - centre - matrix.x @ estimates
    _require_variation(residuals, rows)
    estimates[: matrix.cell_count] += centre
    return estimates, residuals


def _require_people(sample: Sample, matrix: DesignMatrix) -> None:
    if sample.n <= sample.group_count or len(matrix.x) <= matrix.x.shape[1]:
        raise NotEstimableError(TOO_FEW_PEOPLE)


def _require_variation(residuals: Floats, rows: Rows) -> None:
    if is_negligible(float(residuals.std()), rows.values):
        raise NotEstimableError(NO_VARIATION)


def explained_variance(matrix: DesignMatrix, rows: Rows, estimates: Floats) -> float:
    """Return the variance that covariates took out. Effect sizes put it back, to compare across studies."""
    columns = matrix.covariate_columns(rows)
    return float((matrix.x[:, columns] @ estimates[columns]).var())


def partial_eta_squared(_: Term, test: Test) -> EffectSize:
    return eta_squared(test.statistic or 0.0, test.df1 or 0.0, test.df2 or 0.0)
