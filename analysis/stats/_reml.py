"""Profiled REML for a free mean in every cell and variance components within people.

One person's values have covariance V = Σ θ G, where each G marks the conditions that share a random
effect and the last G is the identity. People in one group who lack the same conditions share V, so the
work grows with the number of such patterns and not with the number of people. With W = V⁻¹ (zero at
missing conditions), a group's means have covariance C = (Σ W)⁻¹.

statsmodels' MixedLM is no substitute: it has no Satterthwaite degrees of freedom.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from ._findings import NotEstimableError
from ._sample import Indices
from ._scales import Floats

_LARGEST_LOG_RATIO = 21.0  # a variance a billion times the residual's
_NO_CONVERGENCE = "the mixed model did not converge"


@dataclass(frozen=True)
class RemlFit:
    means: Floats  # group, condition
    covariances: Floats  # group, condition, condition
    person_covariance: Floats
    singular: bool
    slopes: Floats  # dC/dθ for each θ above zero
    parameter_covariance: Floats  # of those θ

    def satterthwaite_df(self, weights: Floats) -> float:
        """2 v² / var(v) for the variance v of a weighted sum of the means, by the delta method."""
        blocks = weights.reshape(self.means.shape)
        variance = np.einsum("gi,gij,gj->", blocks, self.covariances, blocks)
        gradient = np.einsum("gi,agij,gj->a", blocks, self.slopes, blocks)
        return float(2 * variance**2 / (gradient @ self.parameter_covariance @ gradient))


@dataclass(frozen=True)
class _Patterns:
    """Sufficient statistics, one entry for each group and set of observed conditions."""

    groups: Indices
    counts: Floats
    masks: Floats  # 1 where both conditions are observed
    means: Floats
    scatter: Floats  # around `means`

    @classmethod
    def of(cls, values: Floats, groups: Indices) -> "_Patterns":
        keys = np.column_stack([groups, ~np.isnan(values)])
        keys, members, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        blocks = np.split(np.nan_to_num(values)[np.argsort(members.ravel())], np.cumsum(counts)[:-1])
        means = np.array([block.mean(axis=0) for block in blocks])
        scatter = [(block - mean).T @ (block - mean) for block, mean in zip(blocks, means, strict=True)]
        return cls(
            keys[:, 0], counts.astype(float), _outer(keys[:, 1:].astype(float)), means, np.array(scatter)
        )

    @property
    def residual_df(self) -> float:
        return float(self.counts @ _trace(self.masks) - (self.groups[-1] + 1) * self.means.shape[1])

    def group_sums(self, per_person: Floats) -> Floats:
        """Add up over the people of each group. The patterns are sorted by group."""
        weighted = np.einsum("p,p...->p...", self.counts, per_person)
        return np.add.reduceat(weighted, np.flatnonzero(np.diff(self.groups, prepend=-1)))


class _LeastSquares:
    """Generalised least squares at one covariance V."""

    def __init__(self, patterns: _Patterns, person_covariance: Floats) -> None:
        self.patterns = patterns
        # A 1 on the diagonal of a missing condition changes neither the rest of V⁻¹ nor |V|.
        padded = person_covariance * patterns.masks + np.eye(len(person_covariance)) * (1 - patterns.masks)
        self.weights = np.linalg.inv(padded) * patterns.masks
        information = patterns.group_sums(self.weights)
        self.covariances = np.linalg.inv(information)
        self.means = _apply(self.covariances, patterns.group_sums(_apply(self.weights, patterns.means)))
        self.offsets = patterns.means - self.means[patterns.groups]
        self.scatter = patterns.scatter + patterns.counts[:, None, None] * _outer(self.offsets)
        self.scale = float((self.weights * self.scatter).sum() / patterns.residual_df)
        self.log_determinants = float(
            patterns.counts @ np.linalg.slogdet(padded)[1] + np.linalg.slogdet(information)[1].sum()
        )

    def profiled_deviance(self) -> float:
        """log|V| + log|X'WX| + (N - p) log(r'Wr / (N - p)): -2 log likelihood at the best scale of V."""
        return self.log_determinants + self.patterns.residual_df * float(np.log(self.scale))

    def gradient(self, components: Floats) -> Floats:
        """tr(PG) - r'WGWr / scale for each G, where P = W - WXCX'W."""
        counts = self.patterns.counts[:, None, None]
        explained = counts * self.covariances[self.patterns.groups] + self.scatter / self.scale
        total = (counts * self.weights - self.weights @ explained @ self.weights).sum(axis=0)
        return (components * total).sum(axis=(1, 2))

    def curvature(self, components: Floats) -> tuple[Floats, Floats]:
        """The deviance's Hessian in θ, 2 y'PGPHPy - tr(PGPH) for each G and H, and dC/dθ."""
        patterns, weights, covariances = self.patterns, self.weights, self.covariances
        counts = patterns.counts[:, None, None]
        middle = 2 * weights @ (self.scatter + counts * covariances[patterns.groups]) - counts * np.eye(
            weights.shape[1]
        )
        per_person, sums, pulls = [], [], []
        for component in components:
            sandwich = weights @ component @ weights
            per_person.append((components * (middle @ sandwich).sum(axis=0)).sum(axis=(1, 2)))
            sums.append(patterns.group_sums(sandwich))
            pulls.append(patterns.group_sums(_apply(sandwich, self.offsets)))
        slopes = covariances @ np.array(sums) @ covariances
        hessian = (
            np.array(per_person)
            - np.einsum("agij,bgij->ab", slopes, np.array(sums))
            - 2 * np.einsum("agi,gij,bgj->ab", np.array(pulls), covariances, np.array(pulls))
        )
        return (hessian + hessian.T) / 2, slopes


def fit_reml(values: Floats, groups: Indices, components: Floats) -> RemlFit:
    """Fit people (rows, NaN where missing) with one random effect per matrix in `components`.

    The values should have a variance near 1, and no cell may be empty. A variance estimated at zero is
    treated as known, which gives lmerTest's degrees of freedom for a singular fit.
    """
    patterns = _Patterns.of(values, groups)
    _require_residual_variance(patterns, components)
    every = np.concatenate([components, [np.eye(values.shape[1])]])
    ratios = np.append(_best_ratios(patterns, components), 1.0)
    variances = ratios * _LeastSquares(patterns, np.tensordot(ratios, every, 1)).scale
    person_covariance = np.tensordot(variances, every, 1)
    solution = _LeastSquares(patterns, person_covariance)

    free = variances > 0
    hessian, slopes = solution.curvature(every[free])
    # The variances can be orders of magnitude apart, so judge and invert the Hessian at a unit diagonal.
    if np.diag(hessian).min() <= 0:
        raise NotEstimableError(_NO_CONVERGENCE)
    units = _outer(np.diag(hessian) ** -0.5)
    if np.linalg.eigvalsh(hessian * units).min() < 1e-8:
        raise NotEstimableError("the data cannot tell the mixed model's variances apart")
    parameter_covariance = 2 * np.linalg.inv(hessian * units) * units
    return RemlFit(
        solution.means, solution.covariances, person_covariance, not free.all(), slopes, parameter_covariance
    )


def _best_ratios(patterns: _Patterns, components: Floats) -> Floats:
    """Each variance over the residual's. Searching log(1 + ratio) reaches both zero and huge ratios."""
    identity = np.eye(components.shape[1])

    def objective(point: Floats) -> tuple[float, Floats]:
        solution = _LeastSquares(patterns, identity + np.tensordot(np.expm1(point), components, 1))
        gradient = solution.gradient(components) * np.exp(point)
        return solution.profiled_deviance() / patterns.residual_df, gradient / patterns.residual_df

    # Small unbalanced samples can have a second optimum, so start from both ends.
    searches = [
        optimize.minimize(
            objective,
            np.full(len(components), start),
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, _LARGEST_LOG_RATIO)] * len(components),
            options={"ftol": 1e-14, "gtol": 1e-9},
        )
        for start in (0.1, 3.0)
    ]
    best = min(searches, key=lambda search: search.fun)
    point = np.where(best.x < 1e-7, 0.0, best.x)
    # The optimiser's own verdict fails on rounding at the optimum, so judge by the gradient.
    if np.where(point > 0, np.abs(best.jac), -best.jac).max() > 1e-4:
        raise NotEstimableError(_NO_CONVERGENCE)
    return np.expm1(point)


def _require_residual_variance(patterns: _Patterns, components: Floats) -> None:
    """Something must be left after fitting the random effects as fixed, or the likelihood has no maximum."""
    shared = components.sum(axis=0) * patterns.masks
    identity = np.eye(components.shape[1])
    leftover = identity * patterns.masks - shared @ np.linalg.pinv(shared, rcond=1e-10, hermitian=True)
    sizes, directions = np.linalg.eigh(patterns.group_sums(leftover))
    fitted = sizes > 1e-8
    df = round(float(patterns.counts @ _trace(leftover))) - fitted.sum()
    if df < 1:
        raise NotEstimableError("too few people have values in several conditions")
    totals = _apply(directions.swapaxes(1, 2), patterns.group_sums(_apply(leftover, patterns.means)))
    scatter = patterns.scatter + patterns.counts[:, None, None] * _outer(patterns.means)
    if ((leftover * scatter).sum() - (totals[fitted] ** 2 / sizes[fitted]).sum()) / df < 1e-8:
        raise NotEstimableError("the differences between conditions are the same for everyone in a group")


def _apply(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("pij,pj->pi", matrices, vectors)


def _outer(vectors: Floats) -> Floats:
    return vectors[..., :, None] * vectors[..., None, :]


def _trace(matrices: Floats) -> Floats:
    return np.einsum("pii->p", matrices)
