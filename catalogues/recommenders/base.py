from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from catalogues.data import Array, CatalogueData
from catalogues.specs import RecommenderSpec

S = TypeVar("S", bound=RecommenderSpec)


@dataclass(frozen=True)
class Query:
    """One request for a list. Items are catalogue indices."""

    ratings: Mapping[int, float]
    """The tester's stars, from 1 to 5."""
    exclude: Set[int]
    length: int
    seed: int


@dataclass(frozen=True)
class Recommendation:
    item: int
    score: float
    is_fallback: bool = False
    """The recommender ran out of items, and a much-rated one fills the place."""


class Recommender(ABC, Generic[S]):
    spec_class: ClassVar[type[RecommenderSpec]]
    revision: ClassVar[int] = 1
    """Raise it when `fit` changes, so that new study versions do not reuse old models."""

    def __init__(
        self, spec: S, data: CatalogueData, arrays: Mapping[str, Array], bases: Sequence["Recommender[Any]"]
    ) -> None:
        self.spec, self.data, self.arrays, self.bases = spec, data, arrays, bases

    @classmethod
    def fit(cls, spec: S, data: CatalogueData) -> dict[str, Array]:
        """Whatever must be learnt before testers arrive."""
        return {}

    @abstractmethod
    def rank(self, query: Query) -> list[Recommendation]:
        """Up to `query.length` items that are not excluded, best first."""

    @abstractmethod
    def reason(self, item: int, query: Query) -> str:
        """Why `rank` chose the item, in words for the tester."""

    def recommend(self, query: Query) -> list[Recommendation]:
        """A full list, unless the catalogue itself runs out."""
        ranked = self.rank(query)
        if len(ranked) == query.length:
            return ranked
        spare = self.allowed(self.data.most_rated, query.exclude | {entry.item for entry in ranked})
        return ranked + [Recommendation(int(item), 0, True) for item in spare[: query.length - len(ranked)]]

    def explain(self, entry: Recommendation, query: Query) -> str:
        return self.popularity(entry.item) if entry.is_fallback else self.reason(entry.item, query)

    def popularity(self, item: int) -> str:
        raters = "simulated raters" if self.data.simulated else "people"
        return f"Rated by {self.data.rater_counts[item]:,} of {self.data.user_count:,} {raters}"

    @staticmethod
    def allowed(items: Array, exclude: Set[int]) -> Array:
        return items[~np.isin(items, list(exclude))]
