import numpy as np

from catalogues.recommenders.base import Query, Recommendation, Recommender
from catalogues.specs import PopularSpec, RandomSpec
from core.phrases import say


class Random(Recommender[RandomSpec]):
    spec_class = RandomSpec

    def rank(self, query: Query) -> list[Recommendation]:
        scores = np.random.default_rng(query.seed).random(len(self.data.items))
        items = self.allowed(np.argsort(-scores), query)[: query.length]
        return [Recommendation(int(item), float(scores[item])) for item in items]

    def reason(self, item: int, query: Query) -> str:
        return say("Drawn by chance from the catalogue")


class Popular(Recommender[PopularSpec]):
    spec_class = PopularSpec

    def rank(self, query: Query) -> list[Recommendation]:
        items = self.allowed(self.data.most_rated, query)[: query.length]
        return [Recommendation(int(item), float(self.data.rater_counts[item])) for item in items]

    def reason(self, item: int, query: Query) -> str:
        return self.popularity(item)
