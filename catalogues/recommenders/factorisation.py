"""Matrix factorisation by alternating least squares. A tester is folded in by one more such step."""

import numpy as np
from scipy import sparse

from catalogues.data import Array, CatalogueData
from catalogues.recommenders.base import NEUTRAL_STARS, Query, Scorer, only_above
from catalogues.specs import ExplicitMfSpec, ImplicitMfSpec
from core.translation import translate

# A bias is a mean with this many zeros added, so that a few ratings move it little.
_DAMPING = 5
_BIAS_ROUNDS = 5
_BATCH_CELLS = 2_000_000


def _solve(rows: sparse.csr_array, others: Array, base: Array, weight: float) -> Array:
    """Solve (base + weight * Y'Y) x = Y'r for each row r, where Y holds the factors of r's columns."""
    size, counts = others.shape[1], np.diff(rows.indptr)
    solved = np.zeros((rows.shape[0], size))
    # Rows of one length make one stack of equations, which is far quicker than one by one.
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        step = max(1, _BATCH_CELLS // (size * max(size, count)))
        for batch in np.split(alike, range(step, len(alike), step)):
            cells = rows.indptr[batch, None] + np.arange(count)
            factors = others[rows.indices[cells]]
            transposed = factors.transpose(0, 2, 1)
            normal = base + weight * transposed @ factors
            solved[batch] = np.linalg.solve(normal, transposed @ rows.data[cells, None])[..., 0]
    return solved


def _item_factors(
    targets: sparse.csc_array, spec: ExplicitMfSpec | ImplicitMfSpec, weight: float, counts_blanks: bool
) -> Array:
    by_user, by_item = targets.tocsr(), targets.T.tocsr()
    ridge = spec.regularisation * np.eye(spec.factors)
    items = np.random.default_rng(0).normal(0, 0.1, (targets.shape[1], spec.factors))
    for _ in range(spec.iterations):
        users = _solve(by_user, items, ridge + items.T @ items if counts_blanks else ridge, weight)
        items = _solve(by_item, users, ridge + users.T @ users if counts_blanks else ridge, weight)
    return items


class ExplicitMf(Scorer[ExplicitMfSpec]):
    """stars(i) = mean + bias(tester) + bias(i) + factors(tester) . factors(i), for items with ratings."""

    spec_class = ExplicitMfSpec

    @classmethod
    def fit(cls, spec: ExplicitMfSpec, data: CatalogueData) -> dict[str, Array]:
        ratings, shape = data.load_ratings(), (data.user_count, len(data.items))
        stars = ratings.stars()
        is_rated = ~np.isnan(stars)
        users, items, mean = ratings.users[is_rated], ratings.items[is_rated], stars[is_rated].mean()
        rest, user_bias = stars[is_rated] - mean, np.zeros(shape[0])
        user_counts = np.bincount(users, minlength=shape[0])
        item_counts = np.bincount(items, minlength=shape[1])
        for _ in range(_BIAS_ROUNDS):
            item_bias = np.bincount(items, rest - user_bias[users], shape[1]) / (item_counts + _DAMPING)
            user_bias = np.bincount(users, rest - item_bias[items], shape[0]) / (user_counts + _DAMPING)
        residuals = sparse.csc_array(
            (rest - item_bias[items] - user_bias[users], (users, items)), shape=shape
        )
        factors = _item_factors(residuals, spec, 1, counts_blanks=False)
        return {"mean": np.array(mean), "biases": item_bias, "factors": factors, "is_known": item_counts > 0}

    def _fold_in(self, query: Query) -> tuple[float, Array]:
        """Return the tester's bias, and a column for what each rating adds to their factors."""
        rated, stars, weights = query.profile()
        rest = stars - self.arrays["mean"] - self.arrays["biases"][rated]
        factors = self.arrays["factors"][rated]
        bias = float(weights @ rest / (weights.sum() + _DAMPING))
        normal = self.spec.regularisation * np.eye(self.spec.factors) + (factors.T * weights) @ factors
        return bias, np.linalg.solve(normal, factors.T * (weights * (rest - bias)))

    def predict(self, query: Query) -> Array:
        """Return every item's stars, not cut off at 1 and 5."""
        bias, parts = self._fold_in(query)
        return self.arrays["mean"] + bias + self.arrays["biases"] + self.arrays["factors"] @ parts.sum(axis=1)

    def scores(self, query: Query) -> Array:
        return np.where(self.arrays["is_known"], self.predict(query), -np.inf)

    def influences(self, items: Array, query: Query) -> Array:
        (bias, columns), (rated, stars, _) = self._fold_in(query), query.profile()
        parts = (self.arrays["factors"][items] @ columns).T
        # To this model, four stars for what most people give five is a disappointment, not a like.
        disappoints = stars < self.arrays["mean"] + bias + self.arrays["biases"][rated]
        is_misread = disappoints & (stars > NEUTRAL_STARS)
        # Where the ratings together lower an item, it is there in spite of them.
        return np.where((parts.sum(axis=0) > 0) & ~is_misread[:, None], parts, 0)

    def reason(self, item: int, query: Query) -> str:
        if self.arrays["biases"][item] <= 0:
            return translate("Among the best that are left")
        if self.data.simulated:
            return translate("Rated above average by simulated raters")
        return translate("Rated above average by other people")


class ImplicitMf(Scorer[ImplicitMfSpec]):
    """Hu, Koren and Volinsky's (2008) model: a like is a 1 with the weight 1 + confidence, all else a 0.

    The tester's target for a rated item is (stars - 3) / 2. Only positive scores are recommended.
    """

    spec_class = ImplicitMfSpec

    @classmethod
    def fit(cls, spec: ImplicitMfSpec, data: CatalogueData) -> dict[str, Array]:
        targets = data.load_ratings().likes(len(data.items)) * (1 + spec.confidence)
        factors = _item_factors(targets, spec, spec.confidence, counts_blanks=True)
        return {"factors": factors, "base": factors.T @ factors + spec.regularisation * np.eye(spec.factors)}

    def _fold_in(self, query: Query) -> Array:
        (rated, opinions), weights = query.opinions(), query.profile()[2]
        factors, confidence = self.arrays["factors"][rated], self.spec.confidence
        normal = self.arrays["base"] + confidence * (factors.T * weights) @ factors
        return np.linalg.solve(normal, factors.T * ((1 + confidence) * opinions / 2))

    def scores(self, query: Query) -> Array:
        return only_above(0, self.arrays["factors"] @ self._fold_in(query).sum(axis=1))

    def influences(self, items: Array, query: Query) -> Array:
        return (self.arrays["factors"][items] @ self._fold_in(query)).T
