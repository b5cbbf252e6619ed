"""A covariance of least-squares estimates that pools no variances, and the ANOVA-type F test that uses it.

The covariance is Bell and McCaffrey's (2002) CR2, clustered by person. The F and its Welch-type degrees of
freedom follow Brunner, Dette and Munk (1997). statsmodels has neither.
"""

import math

import numpy as np

from analysis.stats.data.scales import Floats, Indices
from analysis.stats.inference.findings import SAME_DIFFERENCES, f_test
from analysis.stats.results import NotEstimable, Test

_ROUNDING = 1e-9


class CR2:
    """The least-squares fit of `y` (person, condition) on `x` (person, condition, column).

    Both are zero where a person lacks a condition. `groups` numbers the people who may share a spread, and
    `unit` is a typical spread, against which a variance can be called zero. `weights` are those of the
    people, if `x` and `y` were multiplied by their roots.
    """

    def __init__(
        self, x: Floats, y: Floats, groups: Indices, unit: float, weights: Floats | None = None
    ) -> None:
        stacked = x.reshape(-1, x.shape[2])
        self.inverse = np.linalg.inv(stacked.T @ stacked)
        self._pulls = x @ self.inverse  # how far each value moves each estimate
        self.estimates = np.einsum("pcj,pc->j", self._pulls, y)
        residuals = y - x @ self.estimates
        # The fit is drawn towards each person's own values, so their residuals are too small by these shares.
        shares, directions = np.linalg.eigh(np.eye(x.shape[1]) - self._pulls @ x.swapaxes(1, 2))
        pulls, is_free = directions.swapaxes(1, 2) @ self._pulls, shares > _ROUNDING
        corrected = np.einsum("pcd,pc->pd", directions, residuals) / np.sqrt(
            np.where(is_free, shares, np.inf)
        )
        self._influences = np.einsum("pdj,pd->pj", pulls, corrected)
        self._decided_alone = pulls[~is_free]
        self.covariance = self._influences.T @ self._influences
        self._members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        self._weights = 1.0 if weights is None else weights / weights.mean()
        self._least_variance = _ROUNDING * unit**2 / len(y)

    def _spread(self, weights: Floats) -> tuple[Floats, float] | NotEstimable:
        """Return the covariance V of the weighted sums, and tr(V)² / Σ tr(V_g²) / df_g over the groups."""
        loads = ((self._pulls @ weights.T) ** 2).sum(axis=(1, 2)) * self._weights
        # Somebody who is alone in a covariate's category decides its estimate, but harms no other.
        if ((self._decided_alone @ weights.T) ** 2).sum() > _ROUNDING * loads.sum():
            return NotEstimable("one person alone decides the estimate, so its error is unknown")
        covariance, influences = weights @ self.covariance @ weights.T, self._influences @ weights.T
        if not np.trace(covariance) > self._least_variance * (weights**2).sum():
            return NotEstimable(SAME_DIFFERENCES)
        loads, influences = loads / loads.sum(), influences / math.sqrt(np.trace(covariance))
        uncertainty = 0.0
        for people in self._members:
            if loads[people].sum() > _ROUNDING**2:
                df = max(loads[people].sum() ** 2 / (loads[people] ** 2).sum() - 1, 1)
                uncertainty += ((influences[people].T @ influences[people]) ** 2).sum() / df
        return covariance, 1 / uncertainty

    def df(self, weights: Floats) -> float:
        """Return the degrees of freedom of one weighted sum of the estimates, or NaN if it has no error."""
        spread = self._spread(weights[None])
        return math.nan if isinstance(spread, NotEstimable) else spread[1]

    def test(self, method: str, weights: Floats, sums: Floats) -> Test | NotEstimable:
        """Test that the `sums` Lb of rows L of weights are zero: F = |Lb|² / tr(V), on tr(V)² / tr(V²) df.

        Unlike Wald's F, it needs no inverse of V, which a small sample estimates badly. In return it
        depends on how the rows are scaled, so they should be orthonormal.
        """
        spread = self._spread(weights)
        if isinstance(spread, NotEstimable):
            return spread
        covariance, df = spread
        variance = np.trace(covariance)
        f = (sums**2).sum() / variance
        return f_test(method, f, 1 / ((covariance / variance) ** 2).sum(), df)
