"""The recommender that serves lists made elsewhere."""

import numpy as np

from catalogues.recommenders.base import Query, Recommendation, Recommender, RecommenderError
from catalogues.specs import FixedSpec


class Fixed(Recommender[FixedSpec]):
    """The tester's uploaded list, or else the one in the design."""

    spec_class = FixedSpec

    def rank(self, query: Query) -> list[Recommendation]:
        listed = query.uploaded.get(self.spec.key) or [(key, "") for key in self.spec.items]
        if not listed:
            raise RecommenderError("no list was uploaded for this tester")
        if unknown := [key for key, _ in listed if key not in self.data.index_of]:
            raise RecommenderError(f"the item {unknown[0]} is not in this version's catalogue")
        texts = {self.data.index_of[key]: text for key, text in listed}
        items = self.allowed(np.array(list(texts)), query)[: query.length]
        if not len(items):
            raise RecommenderError("every item of its list was shown before or is filtered out")
        return [Recommendation(item, explanation=texts[item]) for item in items.tolist()]

    @property
    def may_be_short(self) -> bool:
        return True
