"""Which items to offer a tester for rating. No Django."""

import random
import unicodedata
from collections.abc import Callable, Sequence, Set

import numpy as np

from catalogues.data import Array, CatalogueData

_DIVERSE_AMONG = 1_000


def _by_chance(data: CatalogueData, pool: list[int], count: int, rng: random.Random) -> list[int]:
    return rng.sample(pool, count)


def _in_order(data: CatalogueData, pool: list[int], count: int, rng: random.Random) -> list[int]:
    return pool[:count]


def _divisive(data: CatalogueData, pool: list[int], count: int, rng: random.Random) -> list[int]:
    """By log(raters) * the entropy of their ratings: well known, and telling."""
    scores = np.log1p(data.rater_counts[pool]) * data.disagreement[pool]
    return [pool[place] for place in np.argsort(-scores, kind="stable")[:count]]


def _diverse(data: CatalogueData, pool: list[int], count: int, rng: random.Random) -> list[int]:
    """Each next item is the furthest from its nearest among those taken."""
    items = np.array(rng.sample(pool, min(len(pool), max(count, _DIVERSE_AMONG))), dtype=int)
    nearest, taken = np.ones(len(items)), []
    for _ in range(count):
        place = int(np.argmax(nearest))
        taken.append(int(items[place]))
        nearest = np.minimum(nearest, data.distances(items[place : place + 1], items)[0])
        nearest[place] = -1
    return taken


_STRATEGIES: dict[str, Callable[[CatalogueData, list[int], int, random.Random], list[int]]] = {
    "popular": _by_chance,
    "random": _by_chance,
    "most_rated": _in_order,
    "divisive": _divisive,
    "diverse": _diverse,
}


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
    """From the `pool_size` most rated, and from further down once those are used up."""
    if strategy == "random" or not data.user_count:  # without ratings, no item is better known than another
        pool_size = len(data.items)
    ranking = _ranking(data, candidates)[: pool_size + count + len(shown)].tolist()
    pool = [item for item in ranking[:pool_size] if item not in shown]
    pool += [item for item in ranking[pool_size:] if item not in shown][: max(0, count - len(pool))]
    return _STRATEGIES[strategy](data, pool, min(count, len(pool)), rng) if pool else []


def searchable(text: str) -> str:
    """Without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if letter.isalnum() or letter.isspace())


def search(
    data: CatalogueData, titles: Sequence[str], text: str, candidates: Array | None, count: int
) -> list[int]:
    """Items whose `searchable` title holds every word: those that begin so first, then the most rated."""
    words = searchable(text).split()
    found = [
        item for item in _ranking(data, candidates).tolist() if all(word in titles[item] for word in words)
    ]
    start = " ".join(words)
    return sorted(found, key=lambda item: not titles[item].startswith(start))[:count] if words else []
