"""A catalogue in memory, as importers make it and recommenders read it. No Django."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]

# On a scale from 1 to 5 this is 3.5 stars.
_LIKED_FROM = 0.625


@dataclass(frozen=True)
class ItemData:
    key: str
    title: str
    attributes: dict[str, Any]
    description: str = ""


@dataclass(frozen=True)
class Ratings:
    """One entry per rating, with `users` and `items` as indices. `times` is NaN where unknown."""

    user_keys: Array
    users: Array
    items: Array
    values: Array
    times: Array

    def matrix(self, item_count: int, values: Array | None = None) -> sparse.csc_array:
        entries = self.values if values is None else values
        shape = (len(self.user_keys), item_count)
        return sparse.csc_array((entries.astype(np.float32), (self.users, self.items)), shape=shape)

    def liked(self) -> Array:
        low, high = self.values.min(), self.values.max()
        return self.values >= low + _LIKED_FROM * (high - low)


@dataclass(frozen=True)
class Source:
    """What an importer read, ready to be stored."""

    items: list[ItemData]
    ratings: Ratings
    credit: str
    simulated: bool = False
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class CatalogueData:
    items: list[ItemData]
    rater_counts: Array
    user_count: int
    simulated: bool
    load_ratings: Callable[[], Ratings]
    """A function, because most lists are made without the ratings, which can be large."""

    @cached_property
    def most_rated(self) -> Array:
        """Every item's index, most rated first; ties keep the catalogue's order."""
        return np.argsort(-self.rater_counts, kind="stable")

    def novelty(self, items: Array) -> Array:
        """Self-information: -log2((raters + 1) / (users + 1))."""
        return -np.log2((self.rater_counts[items] + 1) / (self.user_count + 1))

    def distances(self, rows: Array, columns: Array) -> Array:
        """Jaccard distance on list attributes such as genres; cosine on ratings if no item has any.

        An item with nothing to compare is at distance 1 from every item.
        """
        by_tags = self._tags.nnz > 0
        vectors = self._tags if by_tags else self._rating_vectors
        left, right = vectors[rows], vectors[columns]
        shared = (left @ right.T).toarray()
        sizes = [part.multiply(part).sum(axis=1) for part in (left, right)]
        whole = np.add.outer(*sizes) - shared if by_tags else np.sqrt(np.multiply.outer(*sizes))
        return 1 - np.divide(shared, whole, out=np.zeros(shared.shape), where=whole > 0)

    @cached_property
    def _tags(self) -> sparse.csr_array:
        columns: dict[tuple[str, str], int] = {}
        cells = [
            (row, columns.setdefault((name, tag), len(columns)))
            for row, item in enumerate(self.items)
            for name, value in item.attributes.items()
            if isinstance(value, list)
            for tag in dict.fromkeys(value)
        ]
        places = np.array(cells, dtype=int).reshape(-1, 2).T
        return sparse.csr_array((np.ones(len(cells)), tuple(places)), shape=(len(self.items), len(columns)))

    @cached_property
    def _rating_vectors(self) -> sparse.csr_array:
        return self.load_ratings().matrix(len(self.items)).T.tocsr()
