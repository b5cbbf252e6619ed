"""The EASE recommender."""

import numpy as np

from catalogues.data import Array, CatalogueData
from catalogues.recommenders.base import Query, Scorer, only_above
from catalogues.specs import EaseSpec


class Ease(Scorer[EaseSpec]):
    """Steck's (2019) model: score(i) = the sum over rated items j of (stars(j) - 3) * B(j, i).

    With P the inverse of X'X + regularisation * I over likes X, B(j, i) = -P(j, i) / P(i, i) and B(i, i) = 0.
    """

    spec_class = EaseSpec

    @classmethod
    def fit(cls, spec: EaseSpec, data: CatalogueData) -> dict[str, Array]:
        from scipy import linalg  # the web process never needs it

        liked = data.load_ratings().likes(len(data.items))
        kept = np.argsort(-liked.sum(axis=0), kind="stable")[: spec.max_items]
        gram = (liked[:, kept].T @ liked[:, kept]).toarray().astype(float)
        gram[np.diag_indices_from(gram)] += spec.regularisation
        weights = linalg.inv(gram, overwrite_a=True)
        weights /= -weights.diagonal().copy()
        np.fill_diagonal(weights, 0)
        places = np.full(len(data.items), -1)
        places[kept] = np.arange(len(kept))
        return {"items": kept, "places": places, "weights": np.ascontiguousarray(weights, np.float32)}

    def _rows(self, query: Query) -> tuple[Array, Array]:
        """Return each rated item's row of B and its opinion, which is 0 for an item outside the model."""
        rated, opinions = query.opinions()
        places = self.arrays["places"][rated]
        return places, np.where(places >= 0, opinions, 0)

    def scores(self, query: Query) -> Array:
        (rows, opinions), scores = self._rows(query), np.zeros(len(self.data.items))
        scores[self.arrays["items"]] = opinions @ self.arrays["weights"][rows]
        return only_above(0, scores)

    def influences(self, items: Array, query: Query) -> Array:
        (rows, opinions), columns = self._rows(query), self.arrays["places"][items]
        return np.where(columns >= 0, opinions[:, None] * self.arrays["weights"][np.ix_(rows, columns)], 0)
