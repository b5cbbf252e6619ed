"""Warnings for data on which a model that pools variances is known to mislead. They change no number."""

from functools import reduce

import numpy as np
from scipy import stats
from scipy.linalg import helmert

from analysis.stats.data.sample import Sample
from analysis.stats.data.scales import Floats
from analysis.stats.inference.findings import terms_of

_UNEQUAL_SIZES = 1.5
_UNEQUAL_VARIANCES = 2
_LOW_SPHERICITY = 0.75


def spread_warnings(sample: Sample) -> list[str]:
    """Warn of unequal variances where they mislead: if group sizes differ, or a contrast omits groups.

    They count as unequal when the largest over the smallest passes an F test, corrected for all pairs.
    """
    groups = [np.nanmean(block, axis=1) for block in sample.by_group() if len(block) > 1]
    sizes = [len(group) for group in groups]
    has_unequal_sizes = max(sizes) > _UNEQUAL_SIZES * min(sizes)
    omits_groups = any(len(levels) > 2 for levels in sample.between.values())
    if len(groups) < 2 or not (has_unequal_sizes or omits_groups):
        return []
    narrow, wide = min(groups, key=_variance), max(groups, key=_variance)
    by_chance = stats.f.isf(0.05 / (len(groups) * (len(groups) - 1)), len(wide) - 1, len(narrow) - 1)
    if _variance(wide) <= max(by_chance, _UNEQUAL_VARIANCES) * _variance(narrow):
        return []
    return ["The groups differ in spread, while the model assumes that they do not: p may be off."]


def sphericity_warnings(sample: Sample) -> list[str]:
    """Warn of each within term with a low Huynh-Feldt ε = ((df + 1) e - 2) / (q (df - e)).

    Here e = tr(S)² / tr(S²), and S is the covariance of q orthonormal contrasts, pooled over groups, of
    people with every condition.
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
        if q == 1 or df <= q or term == (sample.waves,) or not (scatter**2).any():
            continue
        e = np.trace(scatter) ** 2 / (scatter**2).sum()
        if ((df + 1) * e - 2) / (q * (df - e)) < _LOW_SPHERICITY:
            warnings.append(
                f"Some differences between the levels of {' × '.join(term)} vary much more than others, "
                "while the model assumes that they vary alike (sphericity): p may be too small."
            )
    return warnings


def _variance(values: Floats) -> float:
    return float(values.var(ddof=1))
