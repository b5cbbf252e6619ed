"""A recommender, trained on part of a catalogue and asked for lists as a study would ask."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.metrics import ranking
from analysis.offline.plan import Plan
from analysis.offline.splits import Case
from catalogues.data import Array, CatalogueData
from catalogues.recommenders import RECOMMENDERS
from catalogues.recommenders.base import Query, Recommendation, Recommender, RecommenderError
from core.tables.cells import storable

logger = logging.getLogger(__name__)

DEPTH = 1_000
"""How far down a recommender is asked if it cannot score the whole catalogue."""

_CONTEXT = {"study": "", "mode": "offline", "participant": "", "step": "", "condition": ""}


class ContenderError(Exception):
    """One recommender cannot be evaluated. The others still are."""

    @classmethod
    def from_fault(cls, key: str, error: Exception) -> "ContenderError":
        if isinstance(error, RecommenderError):
            return cls(storable(str(error)))
        logger.error("The recommender %s failed.", key, exc_info=error)
        return cls(f"an unexpected {type(error).__name__} stopped it; the server log has the details")


class Contender:
    def __init__(self, plan: Plan, key: str, data: CatalogueData) -> None:
        self.plan, self.key, self.data, self.model_bytes = plan, key, data, 0
        ratings, started = data.load_ratings(), time.perf_counter()
        try:
            self._recommender = self._trained(key)
        except Exception as error:
            raise ContenderError.from_fault(key, error) from error
        self.training_seconds = time.perf_counter() - started
        is_rated = ratings.feedback == "explicit"
        self._low, self._high = (
            float(end(ratings.values)) if is_rated else 0.0 for end in (np.nanmin, np.nanmax)
        )

    def _trained(self, key: str) -> Recommender[Any]:
        spec = self.plan.specs[key]
        arrays = (kind := RECOMMENDERS[spec.type]).fit(spec, self.data)
        self.model_bytes += sum(np.asarray(array).nbytes for array in arrays.values())
        return kind(spec, self.data, arrays, [self._trained(base) for base in spec.builds_on()])

    def query(self, case: Case) -> Query:
        """Return a query that does not depend on the held-out ratings, nor say who the user is."""
        values, span = case.known_values, self._high - self._low
        shares = np.nan_to_num((values - self._low) / span, nan=1) if span else np.ones(len(values))
        stars = dict(zip(case.known.tolist(), (1 + 4 * shares.clip(0, 1)).tolist(), strict=True))
        return Query(stars, frozenset(stars), self.plan.k, case.seed, context=dict(_CONTEXT))

    def top(self, query: Query) -> list[Recommendation]:
        """Return the list that a tester would see, padding included."""
        return self._recommender.recommend(query)

    def order(self, query: Query, top: Sequence[Recommendation]) -> Array:
        """Return `top` and then as much of the catalogue as it can rank, or nothing if it failed."""
        if any(entry.failure for entry in top):
            return np.empty(0, int)
        is_taken, parts = np.zeros(len(self.data.items), bool), []
        try:
            for part in (_items(top), *self._further(self._recommender, query)):
                parts.append(part[~is_taken[part]])
                is_taken[part] = True
        except Exception as error:
            raise ContenderError.from_fault(self.key, error) from error
        return np.concatenate(parts)

    def _further(self, recommender: Recommender[Any], query: Query) -> list[Array]:
        if (scores := recommender.scores(query)) is not None:
            return [recommender.ordered(scores, query), recommender.allowed(self.data.most_rated, query)]
        reorders = recommender.spec.reorders()
        deeper = recommender.checked(
            replace(query, length=recommender.spec.candidates if reorders else DEPTH)
        )
        ranked = _items([entry for entry in deeper if not entry.is_fallback])
        return [ranked, *(self._further(recommender.bases[0], query) if reorders else [])]

    def predict(self, query: Query, items: Array) -> Array | None:
        """Return predicted ratings on the catalogue's own scale, cut off at its ends."""
        try:
            stars = self._recommender.predict(query) if self._high > self._low else None
            if stars is not None and not np.isfinite(stars := np.asarray(stars, dtype=float)[items]).all():
                raise RecommenderError("it predicted a rating that is not a finite number")
        except Exception as error:
            raise ContenderError.from_fault(self.key, error) from error
        return None if stars is None else self._low + (stars.clip(1, 5) - 1) / 4 * (self._high - self._low)

    def ndcg(self, cases: Sequence[Case]) -> float | None:
        tops = (self.top(self.query(case)) for case in cases)
        lists = [_items([entry for entry in top if not entry.failure]) for top in tops]
        ranks = [ranks_of(case.relevant, listed) for case, listed in zip(cases, lists, strict=True)]
        return ranking.mean(hits(cases, ranks).ndcg(self.plan.k))


def _items(entries: Sequence[Recommendation]) -> Array:
    return np.array([entry.item for entry in entries], dtype=int)


def ranks_of(items: Array, order: Array) -> Array:
    """Return the ranks, from 1, of those items that are in `order`."""
    return np.flatnonzero(np.isin(order, items)) + 1


def hits(cases: Sequence[Case], ranks: Sequence[Array]) -> ranking.Hits:
    users = np.arange(len(cases))
    listed, every = (
        users.repeat([len(each) for each in ranks]),
        users.repeat([len(c.relevant) for c in cases]),
    )
    return ranking.Hits(
        len(cases), listed, np.concatenate(ranks), np.ones(len(listed)), every, np.ones(len(every))
    )
