"""The spread that the robust test's effect sizes are measured against.

It is pooled over the groups, as in a classical ANOVA, so that sizes compare with other papers'. Only their
intervals come from the robust test.
"""

from functools import reduce

import numpy as np
from scipy.linalg import helmert

from analysis.stats.data.sample import Rows, Sample
from analysis.stats.data.scales import Floats
from analysis.stats.inference.effect_sizes import eta_squared
from analysis.stats.inference.findings import Term
from analysis.stats.inference.hypotheses import term_weights
from analysis.stats.regression.design import DesignMatrix
from analysis.stats.results import EffectSize, Test


class PooledSpread:
    """The residual `covariance` of one person's conditions, with its `df`. `suffix` ends each size's name."""

    def __init__(
        self, sample: Sample, matrix: DesignMatrix, rows: Rows, estimates: Floats, suffix: str
    ) -> None:
        self._sample, self.suffix, cells = sample, suffix, matrix.cell_count
        self._means = estimates[:cells]
        self._inverse = np.linalg.inv(matrix.x.T @ matrix.x)[:cells, :cells]
        fitted = sample.group_count + len(matrix.covariate_columns(rows))
        self.df = max(float(sample.observed.sum(axis=0).mean()) - fitted, 1.0)
        residuals = sample.spread_out(rows, rows.values - matrix.x @ estimates, 0.0)
        self.covariance = _covariance(residuals, sample.observed.astype(float), fitted)

    def eta_squared(self, term: Term, test: Test) -> EffectSize | None:
        """Return the term's type III sum of squares over itself plus that of its error."""
        weights = term_weights(self._sample.factors, term)
        sums = weights @ self._means
        squares = sums @ np.linalg.solve(weights @ self._inverse @ weights.T, sums)
        parts = [
            helmert(len(levels), full=True)[slice(1, None) if factor in term else slice(1)]
            for factor, levels in self._sample.within.items()
        ]
        contrasts = reduce(np.kron, [np.ones((1, 1)), *parts])
        error = np.trace(contrasts @ self.covariance @ contrasts.T) / len(contrasts)
        if not error > 1e-12 * self.covariance.max():
            return None
        pooled = float(squares / len(weights) / error), len(weights), len(contrasts) * self.df
        name = f"partial eta squared{self.suffix}"
        return eta_squared(test.statistic or 0.0, test.df1 or 0.0, test.df2 or 0.0, name, pooled)


def _covariance(residuals: Floats, observed: Floats, fitted: int) -> Floats:
    """Return a covariance under which two conditions differ as they do among the people who had both.

    Conditions that too few people share are taken to be uncorrelated.
    """
    counts = observed.T @ observed
    df = np.maximum(counts - fitted, 1)
    squares = (residuals**2).T @ observed
    differences = (squares + squares.T - 2 * residuals.T @ residuals) / df
    variances = np.diag(squares / df)
    covariance = (np.add.outer(variances, variances) - differences) / 2
    return np.where(counts > fitted, covariance, np.diag(variances))
