"""The content-based recommender."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy import sparse

from catalogues.data import Array, CatalogueData, ItemData
from catalogues.recommenders import sparse_arrays
from catalogues.recommenders.base import Query, Scorer, only_above
from catalogues.specs import ContentSpec

_WORD = re.compile(r"[^\W\d_]{3,}")
# A word in more than this share of a large catalogue is "the" or "and", in whatever language.
_COMMON = 0.05
_ALWAYS_RARE = 10


class Content(Scorer[ContentSpec]):
    """score(i) = the sum over rated items j of (stars(j) - 3) * likeness(j, i).

    likeness mixes two cosines of TF-IDF vectors: on the attributes that testers see, with the year as its
    decade, and on the words of the title and description. Only positive scores are recommended.
    """

    spec_class = ContentSpec

    @classmethod
    def fit(cls, spec: ContentSpec, data: CatalogueData) -> dict[str, Array]:
        count = len(data.items)
        facts = _tf_idf(map(_facts, data.items), count)
        words = _tf_idf(map(_words, data.items), max(_ALWAYS_RARE, _COMMON * count))
        vectors = sparse.hstack([facts * (1 - spec.word_weight) ** 0.5, words * spec.word_weight**0.5])
        return sparse_arrays.pack("items", vectors) | {"width": np.array(vectors.shape[1])}

    @property
    def _vectors(self) -> sparse.csr_array:
        return sparse_arrays.unpack("items", self.arrays, int(self.arrays["width"]))

    def scores(self, query: Query) -> Array:
        (rated, opinions), vectors = query.opinions(), self._vectors
        return only_above(1e-9, vectors @ (vectors[rated].T @ opinions))

    def influences(self, items: Array, query: Query) -> Array:
        (rated, opinions), vectors = query.opinions(), self._vectors
        return opinions[:, None] * (vectors[rated] @ vectors[items].T).toarray()


def _facts(item: ItemData) -> set[str]:
    terms = set()
    for name, value in item.attributes.items():
        if name == "year" and isinstance(value, int):
            terms.add(f"decade={value // 10}")
        elif isinstance(value, list | str):
            terms |= {f"{name}={each.casefold()}" for each in (value if isinstance(value, list) else [value])}
    return terms


def _words(item: ItemData) -> set[str]:
    return set(_WORD.findall(f"{item.title} {item.description}".casefold()))


def _tf_idf(documents: Iterable[set[str]], max_uses: float) -> sparse.csr_array:
    """Return TF-IDF rows of length 1. A term of one item alone links nothing, so it is left out."""
    rows = list(documents)
    uses = Counter(term for row in rows for term in row)
    columns = {
        term: place for place, term in enumerate(sorted(t for t, n in uses.items() if 1 < n <= max_uses))
    }
    cells = [
        (place, columns[term]) for place, row in enumerate(rows) for term in sorted(row) if term in columns
    ]
    at, term_at = np.array(cells, dtype=int).reshape(-1, 2).T
    weights = np.log(1 + len(rows) / np.array([uses[term] for term in columns]))[term_at]
    weights /= np.sqrt(np.bincount(at, weights**2))[at]
    return sparse.csr_array((weights, (at, term_at)), shape=(len(rows), max(len(columns), 1)))
