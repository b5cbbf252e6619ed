"""Profiled REML with random effects for people, and optionally for items crossed with them.

The covariance is σ²V, with V = I + ZΛΛ'Z' + KDDK' for people's columns Z and items' columns K. Each person's
block is small, so people are eliminated first, in time that grows with their number; items then need one
dense matrix. Λ is linear in the parameters θ; the diagonal D has one of the last θ per grouping of items.

statsmodels' `MixedLM` is no substitute: it has no Satterthwaite df, and can misfit crossed effects. Names
spell the products: `zz` is Z'Z, `kwk` is K'WK, and d stands for the data, X beside y.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg, optimize, sparse

from analysis.stats.data.scales import Floats, Indices
from analysis.stats.inference.findings import SAME_DIFFERENCES, TOO_FEW_PEOPLE
from analysis.stats.regression.design import require_room
from analysis.stats.results import NotEstimableError

_LARGEST = 11.0  # of asinh θ: a variance a billion times the residual's
_ZERO = 1e-4
_NO_RESIDUAL = 1e-6
_STEP = 1e-4
_FEW_ROWS = 300
_NO_CONVERGENCE = "the mixed model did not converge"


@dataclass(frozen=True)
class RemlFit:
    estimates: Floats
    covariance: Floats
    person_covariance: Floats  # of the random effects
    item_variances: list[float]
    residual_variance: float
    singular: bool
    slopes: Floats  # of `covariance`, in uncorrelated parameters of variance 1

    def satterthwaite_df(self, weights: Floats) -> float:
        """Return 2 v² / var(v) for the variance v of a weighted sum of the estimates, by the delta method."""
        variance = weights @ self.covariance @ weights
        return float(2 * variance**2 / ((self.slopes @ weights @ weights) ** 2).sum())


@dataclass(frozen=True)
class _Point:
    """Generalised least squares at one θ. The slopes are in asinh θ."""

    estimates: Floats
    inverse: Floats  # of X'WX, for W = V⁻¹
    rss: float
    log_determinants: float  # of V and X'WX
    rss_slopes: Floats
    determinant_slopes: Floats


class _Problem:
    def __init__(
        self, x: Floats, y: Floats, people: Indices, z: Floats, basis: Floats, items: list[Indices]
    ) -> None:
        data, (rows, width), n = np.column_stack([x, y]), z.shape, people.max() + 1
        require_room(n * width * max(width, data.shape[1]))
        places = (people[:, None] * width + np.arange(width)).ravel()
        zt = sparse.csc_array((z.ravel(), places, np.arange(rows + 1) * width), shape=(n * width, rows))
        self.basis, self.df, self.rows = basis, rows - x.shape[1], rows
        self.cross = data.T @ data
        self.zz, self.zd = (zt @ z).reshape(n, width, width), (zt @ data).reshape(n, width, -1)
        self.has_items = bool(items)
        if items:
            indicators = [sparse.csr_array((np.ones(rows), codes, np.arange(rows + 1))) for codes in items]
            k = sparse.hstack(indicators, "csr")
            self.zk, self.kd, self.kk = sparse.csr_array(zt @ k), k.T @ data, (k.T @ k).toarray()
            self.groupings = np.repeat(np.arange(len(items)), [codes.max() + 1 for codes in items])

    def at(self, point: Floats) -> _Point:
        """Solve the model at one asinh θ: eliminate people, then items, then take the slopes."""
        point = np.clip(point, -_LARGEST, _LARGEST)
        theta, zz, zd = np.sinh(point), self.zz, self.zd
        factor, identity = self.factor(theta), np.eye(zz.shape[1])
        inner = identity + factor.T @ zz @ factor
        shrink = factor @ np.linalg.inv(inner) @ factor.T
        log_determinants = np.linalg.slogdet(inner)[1].sum()
        cross = self.cross - _stacked(zd).T @ _stacked(shrink @ zd)
        left = identity - zz @ shrink
        zwz, zwd = (left @ zz).sum(axis=0), left @ zd
        if self.has_items:
            taus, width = theta[len(self.basis) :], len(identity)
            scales = np.outer(taus[self.groupings], taus[self.groupings])
            kwk = self.kk - (self.zk.T @ (_block_diagonal(shrink) @ self.zk)).toarray()
            kd = self.kd - self.zk.T @ _stacked(shrink @ zd)
            root = linalg.cho_factor(np.eye(len(kwk)) + scales * kwk, lower=True)
            log_determinants += 2 * np.log(np.diag(root[0])).sum()
            inverse = np.tril(linalg.lapack.dpotri(root[0], lower=True)[0])
            inverse = scales * (inverse + np.tril(inverse, -1).T)
            effects, zwk = inverse @ kd, sparse.csr_array(_block_diagonal(left) @ self.zk)
            cross, kwd = cross - kd.T @ effects, kd - kwk @ effects
            zwd = zwd - (zwk @ effects).reshape(zwd.shape)
            parts = [zwk[each::width] for each in range(width)]
            zwz = zwz - np.array([[(a.T @ b).multiply(inverse).sum() for a in parts] for b in parts])
        fixed = np.linalg.inv(cross[:-1, :-1])
        estimates = fixed @ cross[:-1, -1]
        residual = np.append(-estimates, 1)
        pulls = zwd @ residual
        explained = (zwd[..., :-1] @ fixed @ zwd[..., :-1].swapaxes(1, 2)).sum(axis=0)
        slopes = [
            2 * (self.basis * (each @ factor)).sum(axis=(1, 2))
            for each in (-pulls.T @ pulls, zwz - explained)
        ]
        if self.has_items:
            trace = (
                np.diag(kwk)
                - (kwk @ inverse * kwk).sum(axis=1)
                - (kwd[:, :-1] @ fixed * kwd[:, :-1]).sum(axis=1)
            )
            of_items = (np.bincount(self.groupings, each) for each in (-((kwd @ residual) ** 2), trace))
            slopes = [np.append(each, 2 * taus * value) for each, value in zip(slopes, of_items, strict=True)]
        return _Point(
            estimates,
            fixed,
            max(float(residual @ cross @ residual), 1e-300),
            float(log_determinants + np.linalg.slogdet(cross[:-1, :-1])[1]),
            *(each * np.cosh(point) for each in slopes),
        )

    def factor(self, theta: Floats) -> Floats:
        return (theta[: len(self.basis), None, None] * self.basis).sum(axis=0)

    def objective(self, point: Floats) -> tuple[float, Floats]:
        """Return -2 log likelihood at the best σ², per residual degree of freedom, and its gradient."""
        solved = self.at(point)
        value = solved.log_determinants / self.df + np.log(solved.rss)
        return value, solved.determinant_slopes / self.df + solved.rss_slopes / solved.rss

    def require_residual_variance(self) -> None:
        """Check that variance is left once people's effects are fixed. Otherwise there is no maximum."""
        inverse = np.linalg.pinv(self.zz, rcond=1e-10, hermitian=True)
        cross = self.cross - _stacked(self.zd).T @ _stacked(inverse @ self.zd)
        sizes, directions = np.linalg.eigh(cross[:-1, :-1])
        fitted = sizes > 1e-8
        df = self.rows - round(float((inverse * self.zz).sum())) - fitted.sum()
        if df < 1:
            raise NotEstimableError("too few people have values in several conditions")
        if (cross[-1, -1] - ((directions.T @ cross[:-1, -1])[fitted] ** 2 / sizes[fitted]).sum()) / df < 1e-8:
            raise NotEstimableError(SAME_DIFFERENCES)


def fit_reml(
    x: Floats, y: Floats, people: Indices, z: Floats, basis: Floats, items: list[Indices]
) -> RemlFit:
    """Fit the model whose Λ is the sum of θ times each matrix of `basis`. `y` needs a variance near 1."""
    problem = _Problem(x, y, people, z, basis, items)
    if problem.df < 2:
        raise NotEstimableError(TOO_FEW_PEOPLE)
    problem.require_residual_variance()
    on_diagonal = np.append(np.einsum("kii->k", basis) > 0, [True] * len(items)).astype(bool)
    # Small unbalanced samples can have a second optimum. Searching asinh θ reaches both zero and huge ratios.
    starts = (0.4, 2.0) if len(y) < _FEW_ROWS else (0.7,)
    search = partial(optimize.minimize, problem.objective, jac=True, method="BFGS", options={"gtol": 1e-8})
    try:
        point = min((search(start * on_diagonal) for start in starts), key=lambda result: result.fun).x
    except np.linalg.LinAlgError:  # the items' variance grew until their matrix was singular
        raise NotEstimableError(_NO_CONVERGENCE) from None
    point = np.where(np.abs(point) < _ZERO, 0.0, point)
    if not np.abs(point).max() < _LARGEST:
        raise NotEstimableError(_NO_CONVERGENCE)
    best, theta = problem.at(point), np.sinh(point)
    scale, factor = best.rss / problem.df, problem.factor(theta)
    if items and scale < _NO_RESIDUAL:  # items explain everything, so there is no maximum to stop at
        raise NotEstimableError(_NO_CONVERGENCE)
    return RemlFit(
        best.estimates,
        scale * best.inverse,
        scale * factor @ factor.T,
        (scale * theta[len(basis) :] ** 2).tolist(),
        scale,
        not theta[on_diagonal].all(),
        _whitened_slopes(problem, point, best),
    )


def intercept_ratio(x: Floats, y: Floats, people: Indices) -> float:
    """Return the variance of people over the residual variance in the model (1 | p). It never fails."""
    problem = _Problem(x, y, people, np.ones((len(y), 1)), np.ones((1, 1, 1)), [])

    def slope(point: float) -> float:
        return float(problem.objective(np.array([point]))[1][0])

    # Beyond the upper end, rounding error swamps the slope, and a larger ratio changes no estimate.
    low, high = _ZERO, _LARGEST / 1.5
    if not slope(low) < 0:
        return 0.0
    point = optimize.brentq(slope, low, high, xtol=1e-9) if slope(high) > 0 else high
    return float(np.sinh(point) ** 2)


def _whitened_slopes(problem: _Problem, point: Floats, best: _Point) -> Floats:
    """Return the slopes of the estimates' covariance in uncorrelated parameters of variance 1.

    The parameters are asinh θ and log σ², whose covariance is twice the deviance's inverse Hessian. Nothing
    changes with a θ at zero, so it counts as known, which gives lmerTest's df for a singular fit.
    """
    scale, k = best.rss / problem.df, len(point)

    def gradient(solved: _Point) -> Floats:
        return solved.determinant_slopes + solved.rss_slopes / scale

    hessian, slopes = np.full((k + 1, k + 1), float(problem.df)), [scale * best.inverse] * (k + 1)
    hessian[k, :k] = hessian[:k, k] = -best.rss_slopes / scale
    for place, step in enumerate(_STEP * np.eye(k)):
        above, below = problem.at(point + step), problem.at(point - step)
        hessian[place, :k] = (gradient(above) - gradient(below)) / (2 * _STEP)
        slopes[place] = scale * (above.inverse - below.inverse) / (2 * _STEP)
    sizes, directions = np.linalg.eigh((hessian + hessian.T) / 2)
    rotated, known = np.tensordot(directions.T, slopes, 1), sizes > 1e-7 * problem.df
    # The optimiser's own verdict fails on rounding at the optimum, so judge by what a Newton step would gain.
    gain = ((directions[:k, known].T @ gradient(best)) ** 2 / sizes[known]).sum()
    if gain > 1e-4 or sizes.min() < -1e-3 * problem.df:
        raise NotEstimableError(_NO_CONVERGENCE)
    if np.abs(rotated[~known]).max(initial=0) > 1e-3 * np.abs(slopes[k]).max():
        raise NotEstimableError("the data cannot tell the mixed model's variances apart")
    return rotated[known] * np.sqrt(2 / sizes[known])[:, None, None]


def _stacked(blocks: Floats) -> Floats:
    return blocks.reshape(-1, blocks.shape[-1])


def _block_diagonal(blocks: Floats) -> sparse.csr_array:
    return sparse.bsr_array((blocks, np.arange(len(blocks)), np.arange(len(blocks) + 1))).tocsr()
