"""The recommender that reorders another's items for diversity, novelty or serendipity."""

from dataclasses import replace

import numpy as np

from catalogues.data import Array
from catalogues.recommenders.base import Query, Recommendation, Recommender
from catalogues.specs import RerankSpec


def _rank_normalised(values: Array) -> Array:
    """Return ranks scaled to 0..1, with the highest value at 1. Ties share their mean rank."""
    ordered = np.sort(values)
    ranks = (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") - 1) / 2
    return ranks / max(len(values) - 1, 1)


class Rerank(Recommender[RerankSpec]):
    """score = (1 - weight) * relevance + weight * goal, both rank-normalised over the base's candidates.

    Novelty is self-information. Serendipity is relevance times the distance to the nearest rated item.
    Diversity is the mean distance to the items already listed, so that list is built greedily.
    Ties keep the base's order.
    """

    spec_class = RerankSpec

    def rank(self, query: Query) -> list[Recommendation]:
        pool = self.bases[0].checked(replace(query, length=max(self.spec.candidates, query.length)))
        if not pool or pool[0].failure:
            return pool[: query.length]
        items = np.array([entry.item for entry in pool])
        # A list that comes without scores is relevant in its order.
        known = [entry.score for entry in pool if entry.score is not None]
        relevance = _rank_normalised(np.array(known) if len(known) == len(pool) else -np.arange(len(pool)))
        if self.spec.goal == "diversity":
            best = self._diversify(items, relevance, query.length)
        else:
            scores = self._mix(relevance, self._goal(items, relevance, query))
            best = [(place, scores[place]) for place in np.argsort(-scores, kind="stable")[: query.length]]
        return [replace(pool[place], score=float(score)) for place, score in best]

    def _goal(self, items: Array, relevance: Array, query: Query) -> Array:
        if self.spec.goal == "novelty":
            return self.data.novelty(items)
        distances = self.data.distances(items, np.array(list(query.ratings), dtype=int))
        return relevance * distances.min(axis=1, initial=1)

    def _mix(self, relevance: Array, goal: Array) -> Array:
        return (1 - self.spec.weight) * relevance + self.spec.weight * _rank_normalised(goal)

    def _diversify(self, items: Array, relevance: Array, length: int) -> list[tuple[int, float]]:
        distances = self.data.distances(items, items)
        left, spread = np.arange(len(items)), np.zeros(len(items))
        chosen = []
        for _ in range(min(length, len(items))):
            scores = self._mix(relevance[left], spread[left])
            best = int(np.argmax(scores))
            chosen.append((left[best], scores[best]))
            spread += distances[left[best]]
            left = np.delete(left, best)
        return chosen

    def reason(self, item: int, query: Query) -> str:
        return self.bases[0].reason(item, query)

    def influences(self, items: Array, query: Query) -> Array | None:
        return self.bases[0].influences(items, query)

    @property
    def may_be_short(self) -> bool:
        return self.bases[0].may_be_short
