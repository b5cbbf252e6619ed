"""Holm's correction for testing several hypotheses.

statsmodels' `multipletests` gives the same values, but collects garbage on every call, which takes about
0.1 s against 0.02 ms here, and a report calls it for every factor of every outcome.
"""

from collections.abc import Sequence

import numpy as np


def holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's adjusted p values, in the order given.

    The i-th smallest of m is multiplied by m - i + 1, raised to the adjusted value before it, and capped
    at 1. Raises ValueError for NaN or anything else outside 0 to 1.
    """
    p = np.asarray(p_values, dtype=float)
    if not np.all((p >= 0) & (p <= 1)):
        raise ValueError("every p value must be between 0 and 1")
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return [min(float(value), 1.0) for value in adjusted]
