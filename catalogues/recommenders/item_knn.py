import numpy as np

from catalogues.data import Array, CatalogueData
from catalogues.recommenders.base import Query, Recommendation, Recommender
from catalogues.specs import ItemKnnSpec

_NEUTRAL_STARS = 3
_BLOCK_CELLS = 4_000_000


class ItemKnn(Recommender[ItemKnnSpec]):
    """score(i) = the sum over rated items j of (stars(j) - 3) * similarity(j, i).

    similarity(j, i) = people who liked both / (sqrt(liked j * liked i) + shrinkage), kept for the
    nearest neighbours of j. Only items with a positive score are recommended.
    """

    spec_class = ItemKnnSpec

    @classmethod
    def fit(cls, spec: ItemKnnSpec, data: CatalogueData) -> dict[str, Array]:
        ratings, count = data.load_ratings(), len(data.items)
        liked = ratings.matrix(count, ratings.liked())
        liked.eliminate_zeros()
        by_item, by_user = liked.T.tocsr(), liked.tocsr()
        norms = np.sqrt(liked.sum(axis=0))
        keep = min(spec.neighbours, count)
        neighbours, weights = np.empty((count, keep), np.int32), np.empty((count, keep), np.float32)
        # In blocks, because the whole item-by-item matrix would not fit in memory.
        step = max(1, _BLOCK_CELLS // count)
        for start in range(0, count, step):
            rows = np.arange(start, min(start + step, count))
            both = (by_item[rows] @ by_user).toarray()
            similarity = both / np.maximum(np.outer(norms[rows], norms) + spec.shrinkage, 1)
            similarity[rows - start, rows] = 0
            neighbours[rows] = np.argsort(-similarity, axis=1, kind="stable")[:, :keep]
            weights[rows] = np.take_along_axis(similarity, neighbours[rows], axis=1)
        return {"neighbours": neighbours, "weights": weights}

    def _contributions(self, query: Query) -> tuple[Array, Array, Array]:
        """The rated items, each one's neighbours, and what it adds to their scores."""
        rated = np.array(sorted(query.ratings), dtype=int)
        opinions = np.array([query.ratings[item] - _NEUTRAL_STARS for item in rated], dtype=float)
        return rated, self.arrays["neighbours"][rated], opinions[:, None] * self.arrays["weights"][rated]

    def rank(self, query: Query) -> list[Recommendation]:
        _, neighbours, amounts = self._contributions(query)
        scores = np.bincount(neighbours.ravel(), amounts.ravel(), minlength=len(self.data.items))
        items = self.allowed(np.flatnonzero(scores > 0), query.exclude)
        best = items[np.argsort(-scores[items], kind="stable")[: query.length]]
        return [Recommendation(int(item), float(scores[item])) for item in best]

    def reason(self, item: int, query: Query) -> str:
        rated, neighbours, amounts = self._contributions(query)
        shares = (amounts * (neighbours == item)).sum(axis=1)
        strongest = [place for place in np.argsort(-shares, kind="stable")[:2] if shares[place] > 0]
        return "Because you liked " + " and ".join(self.data.items[rated[place]].title for place in strongest)
