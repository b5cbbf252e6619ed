"""The base class of recommenders, and what goes into and comes out of one."""

import logging
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from catalogues.data import Array, CatalogueData
from catalogues.specs import RecommenderSpec
from core import translation
from core.database import sqlite_lock
from core.tables.cells import storable
from core.translation import translate

logger = logging.getLogger(__name__)

S = TypeVar("S", bound=RecommenderSpec)

NEUTRAL_STARS = 3
LONGEST_EXPLANATION = 1_000


@dataclass(frozen=True)
class Query:
    """One request for a list. Items are catalogue indices."""

    ratings: Mapping[int, float]
    """The tester's stars, from 1 to 5."""
    exclude: Set[int]
    length: int
    seed: int
    candidates: Array | None = None
    """Whether each item may be listed, if the step has a filter."""
    weights: Mapping[int, float] = field(default_factory=dict)
    """How much a rating counts, where the tester has changed that from 1."""
    context: Mapping[str, str] = field(default_factory=dict)
    """The `study`, `mode`, `participant`, `step` and `condition` that the list is for."""
    uploaded: Mapping[str, Sequence[tuple[str, str]]] = field(default_factory=dict)
    """For each fixed recommender that has a list for this tester: its item ids and explanations."""

    def profile(self) -> tuple[Array, Array, Array]:
        """Return the rated items in ascending order, their stars and their weights."""
        rated = sorted(self.ratings)
        stars, weights = [self.ratings[item] for item in rated], [self.weights.get(item, 1) for item in rated]
        return np.array(rated, dtype=int), np.array(stars, dtype=float), np.array(weights, dtype=float)

    def opinions(self) -> tuple[Array, Array]:
        """Return the rated items, and for each (stars - 3) * weight."""
        rated, stars, weights = self.profile()
        return rated, (stars - NEUTRAL_STARS) * weights


@dataclass(frozen=True)
class Recommendation:
    item: int
    score: float | None = None
    is_fallback: bool = False
    """The recommender ran out of items or failed, and another fills the place."""
    explanation: str = ""
    """The recommender's own words, if it gives them with the item."""
    failure: str = ""
    """Why the recommender failed, if it did."""


class RecommenderError(Exception):
    """No list can be had this time. The message is stored with the list that stands in for it."""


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
        """Learn whatever is needed before testers arrive, and return it as named arrays."""
        return {}

    @abstractmethod
    def rank(self, query: Query) -> list[Recommendation]:
        """Return up to `query.length` allowed items, best first."""

    def scores(self, query: Query) -> Array | None:
        """Return every item's score, if `rank` lists the best of these; -inf for one never to be listed."""
        return None

    def predict(self, query: Query) -> Array | None:
        """Return every item's predicted stars, if it predicts them."""
        return None

    def reason(self, item: int, query: Query) -> str:
        """Tell the tester why `rank` chose the item, where `influences` has no answer."""
        return ""

    def influences(self, items: Array, query: Query) -> Array | None:
        """Return what each rated item (a row, in ascending order) adds to the score of each of `items`."""
        return None

    @property
    def may_be_short(self) -> bool:
        """Whether a short list is shown as it is."""
        return False

    def allowed(self, items: Array, query: Query) -> Array:
        """Return the `items` that the query neither excludes nor filters out, in their order."""
        mask = np.ones(len(self.data.items), bool) if query.candidates is None else query.candidates.copy()
        mask[list(query.exclude)] = False
        return items[mask[items]]

    def ordered(self, scores: Array, query: Query, above: float = -math.inf) -> Array:
        """Return the allowed items from the highest score down. Of equals, the more rated comes first."""
        items = self.data.most_rated
        items = self.allowed(items[scores[items] > above], query)
        return items[np.argsort(-scores[items], kind="stable")]

    def best(self, scores: Array, query: Query, above: float = -math.inf) -> list[Recommendation]:
        """Return the list of the allowed items with the highest scores."""
        # Only these can be among the best, and sorting all the rest would take most of the time.
        if (open_items := self.allowed(np.flatnonzero(scores > above), query)).size > query.length > 0:
            above = np.nextafter(np.partition(scores[open_items], -query.length)[-query.length], -np.inf)
        top = self.ordered(scores, query, above)[: query.length]
        return [Recommendation(int(item), float(scores[item])) for item in top]

    def checked(self, query: Query) -> list[Recommendation]:
        """Return what `rank` gives or, if that fails or breaks the rules, a fallback list that says why."""
        is_built_in = type(self).__module__.startswith("catalogues.")
        try:
            with nullcontext() if is_built_in else sqlite_lock.released():
                ranked = list(self.rank(query))
            return self._valid(ranked[: query.length], query)
        except Exception as error:
            return self.after_failure(error, query)

    def after_failure(self, error: Exception, query: Query) -> list[Recommendation]:
        failure = storable(str(error)) or "it gave no cause"
        if not isinstance(error, RecommenderError):
            logger.error("The recommender %s failed.", self.spec.key, exc_info=error)
            failure = f"an unexpected {type(error).__name__}; the server log has the details"
        return [replace(entry, is_fallback=True, failure=failure) for entry in self.stand_in(query)]

    def stand_in(self, query: Query) -> list[Recommendation]:
        """Return the fallback list, which by default holds the most rated items."""
        items = self.allowed(self.data.most_rated, query)[: query.length]
        return [Recommendation(int(item), None, True, self.popularity(item)) for item in items]

    def _valid(self, entries: list[Recommendation], query: Query) -> list[Recommendation]:
        items = [operator.index(entry.item) for entry in entries]
        if not all(0 <= item < len(self.data.items) for item in items):
            raise RecommenderError("it listed an item that is not in the catalogue")
        if len(set(items)) < len(items):
            raise RecommenderError("it listed an item twice")
        if barred := set(items).difference(self.allowed(np.array(items, dtype=int), query).tolist()):
            key = self.data.items[min(barred)].key
            raise RecommenderError(f"it listed the item {key}, which is excluded or not a candidate")
        if not all(entry.score is None or math.isfinite(entry.score) for entry in entries):
            raise RecommenderError("it gave a score that is not a finite number")
        return entries

    def recommend(self, query: Query) -> list[Recommendation]:
        """Return a full list, unless the catalogue itself runs out."""
        ranked = self.checked(query)
        if len(ranked) == query.length or (ranked and self.may_be_short):
            return ranked
        taken = query.exclude | {entry.item for entry in ranked}
        rest = replace(query, exclude=taken, length=query.length - len(ranked))
        return ranked + Recommender.stand_in(self, rest)

    def popularity(self, item: int) -> str:
        """Tell the tester how many people rated the item."""
        if not self.data.user_count:
            return translate("From the catalogue")
        counts = {
            "number": translation.format_count(self.data.rater_counts[item]),
            "count": translation.format_count(self.data.user_count),
        }
        if self.data.simulated:
            return translate("Rated by {number} of {count} simulated raters", **counts)
        if self.data.is_implicit:
            return translate("Chosen by {number} of {count} people", **counts)
        return translate("Rated by {number} of {count} people", **counts)


class Scorer(Recommender[S]):
    """A recommender that scores the whole catalogue."""

    @abstractmethod
    def scores(self, query: Query) -> Array: ...

    def rank(self, query: Query) -> list[Recommendation]:
        return self.best(self.scores(query), query)


def only_above(floor: float, scores: Array) -> Array:
    return np.where(scores > floor, scores, -np.inf)
