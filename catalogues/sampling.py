"""Choose the items that a tester is offered for rating. No Django."""

import random
import unicodedata
from collections.abc import Sequence, Set

import numpy as np

from catalogues.data import Array, CatalogueData

_DIVERSE_AMONG = 1_000


def _divisive(data: CatalogueData, pool: list[int], count: int) -> list[int]:
    """Take the highest log(raters) * entropy of ratings: items that are well known and tell tastes apart."""
    scores = np.log1p(data.rater_counts[pool]) * data.disagreement[pool]
    return [pool[place] for place in np.argsort(-scores, kind="stable")[:count]]


def _diverse(data: CatalogueData, pool: list[int], count: int, rng: random.Random) -> list[int]:
    """Take one item after another, each the furthest from its nearest among those taken."""
    items = np.array(rng.sample(pool, min(len(pool), max(count, _DIVERSE_AMONG))), dtype=int)
    nearest, taken = np.ones(len(items)), []
    for _ in range(count):
        place = int(np.argmax(nearest))
        taken.append(int(items[place]))
        nearest = np.minimum(nearest, data.distances(items[place : place + 1], items)[0])
        nearest[place] = -1
    return taken


def _ranking(data: CatalogueData, candidates: Array | None) -> Array:
    return data.most_rated if candidates is None else data.most_rated[candidates[data.most_rated]]


def sample(
    data: CatalogueData,
    strategy: str,
    count: int,
    pool_size: int,
    shown: Set[int],
    candidates: Array | None,
    rng: random.Random,
) -> list[int]:
    """Choose among the `pool_size` most rated items, and from further down once those are used up."""
    if strategy == "random" or not data.user_count:  # without ratings, no item is better known than another
        pool_size = len(data.items)
    ranking = _ranking(data, candidates)[: pool_size + count + len(shown)].tolist()
    pool = [item for item in ranking[:pool_size] if item not in shown]
    pool += [item for item in ranking[pool_size:] if item not in shown][: max(0, count - len(pool))]
    count = min(count, len(pool))
    if not pool or strategy == "most_rated":
        return pool[:count]
    if strategy == "divisive":
        return _divisive(data, pool, count)
    if strategy == "diverse":
        return _diverse(data, pool, count, rng)
    return rng.sample(pool, count)  # "popular" and "random" differ only in their pool


def searchable(text: str) -> str:
    """Return the text without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if letter.isalnum() or letter.isspace())


def search(
    data: CatalogueData, titles: Sequence[str], text: str, candidates: Array | None, count: int
) -> list[int]:
    """Find items whose `searchable` title has every word: those that begin so, then the most rated."""
    words, ranking = searchable(text).split(), _ranking(data, candidates).tolist()
    matches = [item for item in ranking if all(word in titles[item] for word in words)]
    start = " ".join(words)
    return sorted(matches, key=lambda item: not titles[item].startswith(start))[:count] if words else []
