"""A recommender as a plug-in. Once it is installed, studies can use `type: newest`."""

import numpy as np
from pydantic import Field

from catalogues.plugins import CatalogueData, Query, Recommendation, Recommender, RecommenderSpec


class NewestSpec(RecommenderSpec, name="newest"):
    """The most recent items."""

    label = "Newest first"

    since: int = Field(0, description="Older items are never listed.")


class Newest(Recommender[NewestSpec]):
    spec_class = NewestSpec

    @classmethod
    def fit(cls, spec: NewestSpec, data: CatalogueData) -> dict[str, np.ndarray]:
        return {"years": np.array([item.attributes.get("year", 0) for item in data.items])}

    def rank(self, query: Query) -> list[Recommendation]:
        return self.best(self.arrays["years"], query, above=self.spec.since - 1)

    def reason(self, item: int, query: Query) -> str:
        return f"From {self.arrays['years'][item]}"
