"""How well lists agree with people's judgements. Studies, evaluations and `score` all use `Hits`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catalogues.data import Array


def places_within(groups: Array) -> Array:
    """Return each entry's place in its group, from 1. The groups are whole numbers in ascending order."""
    sizes = np.bincount(groups)
    return np.arange(1, len(groups) + 1) - (sizes.cumsum() - sizes)[groups]


def _ratio(parts: Array, wholes: Array) -> Array:
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes > 0)


@dataclass(frozen=True)
class Hits:
    """Where the lists of `count` users put their relevant items. Users are numbered from 0."""

    count: int
    users: Array
    ranks: Array
    gains: Array
    """These three have an entry for each relevant item that was listed. Ranks start at 1."""
    every_user: Array
    every_gain: Array
    """These two have one for each relevant item, listed or not."""

    def _sums(self, users: Array, values: Array) -> Array:
        return np.bincount(users, values, self.count).astype(float)

    def _discounted(self, users: Array, ranks: Array, gains: Array, k: int) -> Array:
        return self._sums(users, np.where(ranks <= k, gains, 0) / np.log2(ranks + 1))

    def precision(self, k: int) -> Array:
        """Return the hits in the top k over k, also for a shorter list."""
        return self._sums(self.users, self.ranks <= k) / k

    def ndcg(self, k: int) -> Array:
        """Return the sum of gain / log2(rank + 1) in the top k, over the most that is possible."""
        users, gains = self.every_user, self.every_gain
        if len(gains) and np.ptp(gains):
            gains = gains[np.lexsort((-gains, users))]
        users = np.sort(users)
        best = self._discounted(users, places_within(users), gains, k)
        return _ratio(self._discounted(self.users, self.ranks, self.gains, k), best)

    def per_user(self, k: int) -> dict[str, Array]:
        """Return every ranking metric, with NaN for a user who has nothing relevant."""
        relevant = np.bincount(self.every_user, minlength=self.count)
        top_hits = self._sums(self.users, self.ranks <= k)
        width = int(self.ranks.max(initial=0)) + 1
        users, ranks = np.divmod(np.sort(self.users.astype(np.int64) * width + self.ranks), width)
        places = places_within(users)
        values = {
            f"precision@{k}": self.precision(k),
            f"recall@{k}": _ratio(top_hits, relevant),
            f"f1@{k}": 2 * top_hits / (k + relevant),
            f"ndcg@{k}": self.ndcg(k),
            "map": _ratio(self._sums(users, places / ranks), relevant),
            "mrr": self._sums(users, np.where(places == 1, 1 / ranks, 0)),
            f"hit_rate@{k}": top_hits > 0,
        }
        return {name: np.where(relevant > 0, per_user, np.nan) for name, per_user in values.items()}


def _of_one(gains: Sequence[float], every_gain: Sequence[float]) -> Hits:
    listed, every = np.array(gains, dtype=float), np.array(every_gain, dtype=float)
    places = np.flatnonzero(listed)
    return Hits(1, np.zeros_like(places), places + 1, listed[places], np.zeros(len(every), int), every)


def precision(relevant: Sequence[bool], k: int) -> float | None:
    return float(_of_one(relevant, []).precision(k)[0]) if k else None


def ndcg(gains: Sequence[float], every_gain: Sequence[float], k: int) -> float | None:
    return defined(_of_one(gains, every_gain).ndcg(k)[0])


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def mean(values: Array) -> float | None:
    """Return the mean of the values that are defined, or None if there are none."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None
