"""A recommender on the researcher's own server."""

import hashlib
import time
from dataclasses import replace
from typing import Any

import numpy as np
from django.core.cache import cache
from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr, ValidationError

from catalogues.recommenders import explanations
from catalogues.recommenders.base import (
    LONGEST_EXPLANATION,
    Query,
    Recommendation,
    Recommender,
    RecommenderError,
)
from catalogues.specs import HttpSpec
from core.web import outbound

_CONTRACT = 1
_MAX_TIMEOUTS, _PAUSE_SECONDS = 3, 10


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    item: StrictStr | StrictInt
    score: float | None = None
    explanation: str | None = Field(None, max_length=LONGEST_EXPLANATION)


class _Reply(BaseModel):
    items: list[_Entry]


class Service(Recommender[HttpSpec]):
    spec_class = HttpSpec

    def _request(self, query: Query) -> dict[str, Any]:
        def keys(items: Any) -> list[str]:
            return [self.data.items[item].key for item in items]

        rated, stars, weights = query.profile()
        ratings = zip(keys(rated), stars.tolist(), weights.tolist(), strict=True)
        mask = query.candidates
        return {
            "contract": _CONTRACT,
            **query.context,
            "length": query.length,
            "ratings": [{"item": key, "stars": value, "weight": weight} for key, value, weight in ratings],
            "exclude": keys(sorted(query.exclude)),
            "candidates": None if mask is None else keys(self.allowed(np.flatnonzero(mask), query)),
            "seed": query.seed % 2**32,
        }

    def _ask(self, query: Query) -> bytes:
        """Ask the service. After a few time-outs it gets a pause, or it would hold every web thread."""
        name = f"silent-{hashlib.sha256(self.spec.url.encode()).hexdigest()}"
        timeouts, until = cache.get(name, (0, 0))
        if timeouts >= _MAX_TIMEOUTS:
            if time.time() < until:
                raise RecommenderError(f"it was not asked, after {_MAX_TIMEOUTS} time-outs in a row")
            cache.set(name, (timeouts, time.time() + self.spec.timeout_seconds))  # one request tries it
        try:
            body = outbound.post_json(self.spec.url, self._request(query), self.spec.timeout_seconds)
        except outbound.SilenceError:
            cache.set(name, (cache.get(name, (0, 0))[0] + 1, time.time() + _PAUSE_SECONDS))
            raise
        except outbound.OutboundError:
            cache.delete(name)
            raise
        cache.delete(name)
        return body

    def rank(self, query: Query) -> list[Recommendation]:
        try:
            body = self._ask(query)
            entries = _Reply.model_validate_json(body).items[: query.length]
        except outbound.OutboundError as error:
            raise RecommenderError(str(error)) from None
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"][:3])) or "its body"
            raise RecommenderError(f"the reply breaks the contract at {place}: {first['msg']}") from None
        if not entries:
            raise RecommenderError("the reply has no items")
        index_of = self.data.index_of
        if unknown := [str(entry.item) for entry in entries if str(entry.item) not in index_of]:
            raise RecommenderError(f"it listed the item {unknown[0][:60]!r}, which is not in the catalogue")
        return [
            Recommendation(index_of[str(entry.item)], entry.score, explanation=entry.explanation or "")
            for entry in entries
        ]

    def stand_in(self, query: Query) -> list[Recommendation]:
        if not self.bases:
            return super().stand_in(query)
        entries = self.bases[0].recommend(query)
        texts = explanations.explain(self.bases[0], entries, query)
        return [replace(entry, explanation=text) for entry, text in zip(entries, texts, strict=True)]
