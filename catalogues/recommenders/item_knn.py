"""The item-based nearest-neighbour recommender."""

import numpy as np

from catalogues.data import Array, CatalogueData
from catalogues.recommenders.base import Query, Scorer, only_above
from catalogues.specs import ItemKnnSpec

_BLOCK_CELLS = 4_000_000


class ItemKnn(Scorer[ItemKnnSpec]):
    """score(i) = the sum over rated items j of (stars(j) - 3) * similarity(j, i).

    similarity(j, i) = people who liked both / (sqrt(liked j * liked i) + shrinkage), kept for the
    nearest neighbours of j. Only items with a positive score are recommended.
    """

    spec_class = ItemKnnSpec

    @classmethod
    def fit(cls, spec: ItemKnnSpec, data: CatalogueData) -> dict[str, Array]:
        count = len(data.items)
        liked = data.load_ratings().likes(count)
        by_item, by_user = liked.T.tocsr(), liked.tocsr()
        norms = np.sqrt(liked.sum(axis=0))
        keep = min(spec.neighbours, count)
        neighbours, weights = np.zeros((count, keep), np.int32), np.zeros((count, keep), np.float32)
        # In blocks, because the whole item-by-item matrix would not fit in memory.
        step = max(16, _BLOCK_CELLS // count)
        for start in range(0, count, step):
            both = by_item[start : start + step] @ by_user
            for row in range(both.shape[0]):
                item, span = start + row, slice(*both.indptr[row : row + 2])
                others = both.indices[span]
                similarity = both.data[span] / np.maximum(norms[item] * norms[others] + spec.shrinkage, 1)
                similarity[others == item] = 0
                nearest = _highest(similarity, others, keep)
                neighbours[item, : len(nearest)] = others[nearest]
                weights[item, : len(nearest)] = similarity[nearest]
        return {"neighbours": neighbours, "weights": weights}

    def _spread(self, query: Query) -> tuple[Array, Array]:
        """Return each rated item's neighbours, and what it adds to their scores."""
        rated, opinions = query.opinions()
        return self.arrays["neighbours"][rated], opinions[:, None] * self.arrays["weights"][rated]

    def scores(self, query: Query) -> Array:
        neighbours, amounts = self._spread(query)
        scores = np.bincount(neighbours.ravel(), amounts.ravel(), minlength=len(self.data.items))
        return only_above(0, scores)

    def influences(self, items: Array, query: Query) -> Array:
        neighbours, amounts = self._spread(query)
        return np.einsum("rn,rni->ri", amounts, neighbours[:, :, None] == items)


def _highest(values: Array, ties: Array, count: int) -> Array:
    """Return the positions of the highest values, without sorting the rest."""
    places = np.arange(len(values))
    if len(values) > count:
        places = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return places[np.lexsort((ties[places], -values[places]))[:count]]
