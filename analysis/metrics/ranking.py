"""How well a list agrees with somebody's judgements."""

import math
from collections.abc import Sequence
from itertools import combinations


def precision(relevant: Sequence[bool], k: int) -> float | None:
    """Hits in the top k, over k, also for a shorter list."""
    return sum(relevant[:k]) / k if k else None


def _discounted(gains: Sequence[float]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, start=1))


def ndcg(gains: Sequence[float], every_gain: Sequence[float], k: int) -> float | None:
    """The sum of gain / log2(rank + 1) in the top k, over that of the best ordering of `every_gain`."""
    best = _discounted(sorted(every_gain, reverse=True)[:k])
    return _discounted(gains[:k]) / best if best else None


def agreement(places: Sequence[float]) -> float | None:
    """Kendall's tau-b between a list's order and the places that somebody gave its items."""
    signs = [(later > earlier) - (later < earlier) for earlier, later in combinations(places, 2)]
    untied = sum(map(abs, signs))
    return sum(signs) / math.sqrt(untied * len(signs)) if untied else None
