"""The user-based nearest-neighbour recommender."""

import numpy as np
from scipy import sparse

from catalogues.data import Array, CatalogueData
from catalogues.recommenders import sparse_arrays
from catalogues.recommenders.base import Query, Scorer, only_above
from catalogues.specs import UserKnnSpec


class UserKnn(Scorer[UserKnnSpec]):
    """score(i) = the sum of closeness(u) over the tester's nearest people u who liked i.

    closeness(u) = the sum of (stars(j) - 3) over the rated items j that u liked / sqrt(likes of u):
    a cosine, but for the tester's own constant. Only people and items above zero count.
    """

    spec_class = UserKnnSpec

    @classmethod
    def fit(cls, spec: UserKnnSpec, data: CatalogueData) -> dict[str, Array]:
        liked = data.load_ratings().likes(len(data.items))
        scale = 1 / np.sqrt(np.maximum(liked.sum(axis=1), 1))
        return sparse_arrays.pack("likes", liked) | sparse_arrays.pack("fans", liked.T.multiply(scale))

    def _neighbours(self, query: Query) -> tuple[Array, sparse.csr_array]:
        """Return what each rated item adds to each neighbour's closeness, and those neighbours' likes."""
        rated, opinions = query.opinions()
        fans = sparse_arrays.unpack("fans", self.arrays, len(self.arrays["likes_indptr"]) - 1)[rated]
        closeness = fans.T @ opinions
        people = np.flatnonzero(closeness > 0)
        people = people[np.argsort(-closeness[people], kind="stable")[: self.spec.neighbours]]
        likes = sparse_arrays.unpack("likes", self.arrays, len(self.data.items))
        return opinions[:, None] * fans[:, people].toarray(), likes[people]

    def scores(self, query: Query) -> Array:
        parts, likes = self._neighbours(query)
        return only_above(0, likes.T @ parts.sum(axis=0))

    def influences(self, items: Array, query: Query) -> Array:
        parts, likes = self._neighbours(query)
        return parts @ likes[:, items].toarray()
