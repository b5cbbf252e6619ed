"""Warnings for data on which a model that pools variances is known to mislead. They change no number."""

from functools import reduce

import numpy as np
from scipy.linalg import helmert

from ._findings import terms_of
from ._sample import Sample

_UNEQUAL_SIZES = 1.5
_UNEQUAL_VARIANCES = 3
_LOW_SPHERICITY = 0.75


def spread_warnings(sample: Sample) -> list[str]:
    """A pooled variance misleads when the groups differ in both size and spread."""
    groups = [np.nanmean(block, axis=1) for block in sample.by_group() if len(block) > 1]
    sizes, variances = [len(group) for group in groups], [group.var(ddof=1) for group in groups]
    if max(sizes) > _UNEQUAL_SIZES * min(sizes) and max(variances) > _UNEQUAL_VARIANCES * min(variances):
        return [
            "The groups differ in both size and spread, while the model assumes one spread: p may be off."
        ]
    return []


def sphericity_warnings(sample: Sample) -> list[str]:
    """Huynh and Feldt's ε = ((df + 1) e - 2) / (q (df - e)) per within term, where e = tr(S)² / tr(S²).

    S is the covariance of q orthonormal contrasts, pooled over groups, of people with every condition.
    """
    complete = [block[~np.isnan(block).any(axis=1)] for block in sample.by_group()]
    centred = [block - block.mean(axis=0) for block in complete if len(block) > 1]
    if not centred:
        return []
    residuals = np.concatenate(centred)
    df = len(residuals) - len(centred)
    warnings = []
    for term in terms_of(sample.within):
        parts = [
            helmert(len(levels)) if factor in term else np.ones((1, len(levels)))
            for factor, levels in sample.within.items()
        ]
        contrasts = residuals @ reduce(np.kron, parts).T
        scatter, q = contrasts.T @ contrasts, contrasts.shape[1]
        if q == 1 or df <= q or not (scatter**2).any():
            continue
        e = np.trace(scatter) ** 2 / (scatter**2).sum()
        if ((df + 1) * e - 2) / (q * (df - e)) < _LOW_SPHERICITY:
            warnings.append(
                f"Some differences between the levels of {' × '.join(term)} vary much more than others, "
                "while the model assumes that they vary alike (sphericity): p may be too small."
            )
    return warnings
