from dataclasses import replace

import numpy as np

from catalogues.data import Array
from catalogues.recommenders.base import Query, Recommendation, Recommender
from catalogues.specs import RerankSpec


def _rank_normalised(values: Array) -> Array:
    """Ranks scaled to 0..1, the highest value at 1; ties share their mean rank."""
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
        pool = self.bases[0].rank(replace(query, length=max(self.spec.candidates, query.length)))
        if not pool:
            return []
        items = np.array([entry.item for entry in pool])
        relevance = _rank_normalised(np.array([entry.score for entry in pool]))
        if self.spec.goal == "diversity":
            return self._diversify(items, relevance, query.length)
        if self.spec.goal == "novelty":
            goal = self.data.novelty(items)
        else:
            distances = self.data.distances(items, np.array(list(query.ratings), dtype=int))
            goal = relevance * distances.min(axis=1, initial=1)
        scores = self._mix(relevance, goal)
        best = np.argsort(-scores, kind="stable")[: query.length]
        return [Recommendation(int(items[place]), float(scores[place])) for place in best]

    def _mix(self, relevance: Array, goal: Array) -> Array:
        return (1 - self.spec.weight) * relevance + self.spec.weight * _rank_normalised(goal)

    def _diversify(self, items: Array, relevance: Array, length: int) -> list[Recommendation]:
        distances = self.data.distances(items, items)
        left, spread = np.arange(len(items)), np.zeros(len(items))
        chosen = []
        for _ in range(min(length, len(items))):
            scores = self._mix(relevance[left], spread[left])
            best = int(np.argmax(scores))
            chosen.append(Recommendation(int(items[left[best]]), float(scores[best])))
            spread += distances[left[best]]
            left = np.delete(left, best)
        return chosen

    def reason(self, item: int, query: Query) -> str:
        return self.bases[0].reason(item, query)
