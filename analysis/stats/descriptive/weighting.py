"""Weights that make a sample look like a population. Neither SciPy nor statsmodels can rake."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.stats.data.reading import require_columns
from analysis.stats.results import NotEstimable


def rake(members: pd.DataFrame, shares: Mapping[str, float]) -> list[float] | NotEstimable:
    """Return a weight for each row, with a mean of 1, by iterative proportional fitting.

    Each column of `members` says who is in one group, and `shares` gives that group's part of the population,
    from 0 to 1. Groups may overlap.
    """
    require_columns(members, list(shares))
    if not all(0 <= share <= 1 for share in shares.values()):
        raise ValueError("every share must be between 0 and 1")
    if members.empty:
        return NotEstimable("there is nobody to weight")
    groups, weights = [], np.ones(len(members))
    for name, share in shares.items():
        inside = members[name].to_numpy(dtype=bool)
        if inside.any() != (share > 0) or inside.all() != (share == 1):
            return NotEstimable(
                f"{inside.mean():.0%} of the sample is in {name}, and no weight makes that {share:.0%}"
            )
        if 0 < share < 1:
            groups.append((inside, share))
    for _ in range(2_000):
        if all(abs(weights[inside].sum() / len(weights) - share) < 1e-9 for inside, share in groups):
            return weights.tolist()
        for inside, share in groups:
            current = weights[inside].sum() / len(weights)
            correction = np.where(inside, share / current, (1 - share) / max(1 - current, 1e-12))
            weights = np.maximum(weights * correction, 1e-12)
    return NotEstimable("no weights give this sample all the shares at once")
