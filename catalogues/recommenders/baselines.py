"""The recommenders that ignore the tester: random and most rated items."""

import numpy as np

from catalogues.data import Array
from catalogues.recommenders.base import Query, Scorer
from catalogues.specs import PopularSpec, RandomSpec
from core.translation import translate


class Random(Scorer[RandomSpec]):
    spec_class = RandomSpec

    def scores(self, query: Query) -> Array:
        return np.random.default_rng(query.seed).random(len(self.data.items))

    def reason(self, item: int, query: Query) -> str:
        return translate("Drawn by chance from the catalogue")


class Popular(Scorer[PopularSpec]):
    spec_class = PopularSpec

    def scores(self, query: Query) -> Array:
        return self.data.rater_counts.astype(float)

    def reason(self, item: int, query: Query) -> str:
        return self.popularity(item)
