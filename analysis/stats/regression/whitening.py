"""Taking the correlation out of each person's values, so that least squares stays right if some are missing.

If those with low scores drop out, plain least squares takes the loss for an effect.
"""

import numpy as np

from analysis.stats.data.sample import Rows, Sample
from analysis.stats.data.scales import Flags, Floats
from analysis.stats.regression.design import DesignMatrix, require_room
from analysis.stats.regression.reml import intercept_ratio

_SPARE_PEOPLE = 5
_MOST_ROUNDS = 500


def _has_free_covariance(sample: Sample) -> bool:
    """Return whether people dropped out between waves, and enough stayed to show how the waves correlate."""
    complete = sample.observed.all(axis=1).sum()
    needed = sample.group_count + sample.values.shape[1] + _SPARE_PEOPLE
    return sample.waves in sample.within and needed <= complete < sample.n


def whitened(sample: Sample, matrix: DesignMatrix, rows: Rows, y: Floats) -> tuple[Floats, Floats]:
    """Return x and y by person and condition. With complete data and no adjustments, nothing changes."""
    require_room(sample.values.size * matrix.x.shape[1])
    data = np.column_stack([matrix.x, y])
    if rows.weights is not None:
        data *= np.sqrt(rows.weights / rows.weights.mean())[:, None]
    data = sample.spread_out(rows, data, 0.0)
    if _has_free_covariance(sample):
        data = _by_free_covariance(data, sample.observed)
    elif len(y) > sample.n and (matrix.places or not sample.observed.all()):
        counts = sample.observed.sum(axis=1)
        kept = 1 / np.sqrt(1 + counts * intercept_ratio(matrix.x, y, rows.people))
        removed = ((1 - kept) / counts)[:, None] * data.sum(axis=1)
        data -= sample.observed[..., None] * removed[:, None]
    return data[..., :-1], data[..., -1]


def _by_free_covariance(data: Floats, observed: Flags) -> Floats:
    """Whiten by an unstructured covariance, fitted by maximum likelihood with the EM algorithm.

    Waves often spread out over time. One variance for all would misjudge how the leavers would have scored.
    """
    patterns, places, counts = np.unique(observed, axis=0, return_inverse=True, return_counts=True)
    both, identity = patterns[:, :, None] & patterns[:, None, :], np.eye(observed.shape[1])
    covariance = identity
    for _ in range(_MOST_ROUNDS):
        # The tiny ridge keeps a wave in which nobody varies from making the matrix singular.
        blocks = np.where(both, covariance, identity) + 1e-9 * identity
        roots = both * np.linalg.inv(np.linalg.cholesky(blocks))
        white = roots[places] @ data
        stacked = white.reshape(-1, data.shape[2])
        estimates = np.linalg.lstsq(stacked[:, :-1], stacked[:, -1], rcond=None)[0]
        slopes = covariance @ roots.swapaxes(1, 2)
        expected = (slopes[places] @ (white @ np.append(-estimates, 1))[..., None])[..., 0]
        unknown = np.tensordot(counts, covariance - slopes @ slopes.swapaxes(1, 2), 1)
        covariance, before = (expected.T @ expected + unknown) / len(data), covariance
        if np.abs(covariance - before).max() < 1e-6:
            break
    return white
