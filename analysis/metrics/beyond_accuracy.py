"""What a list is like, apart from being right. Items are catalogue indices."""

from collections.abc import Collection, Sequence

import numpy as np

from catalogues.data import Array, CatalogueData


def _indices(items: Collection[int]) -> Array:
    return np.fromiter(items, dtype=int)


def popularity(data: CatalogueData, items: Sequence[int]) -> float | None:
    """The mean share of the catalogue's users who rated an item."""
    return (
        float(data.rater_counts[_indices(items)].mean() / data.user_count)
        if items and data.user_count
        else None
    )


def novelty(data: CatalogueData, items: Sequence[int]) -> float | None:
    """The mean of -log2((raters + 1) / (users + 1))."""
    return float(data.novelty(_indices(items)).mean()) if items and data.user_count else None


def diversity(data: CatalogueData, items: Sequence[int]) -> float | None:
    """The mean distance over all pairs."""
    if len(items) < 2 or not data.distance_basis:
        return None
    distances = data.distances(_indices(items), _indices(items))
    return float((distances.sum() - distances.trace()) / (len(items) * (len(items) - 1)))


def unexpectedness(data: CatalogueData, items: Sequence[int], profile: Collection[int]) -> list[float] | None:
    """Each item's distance to the nearest item of the profile."""
    if not items or not profile or not data.distance_basis:
        return None
    return data.distances(_indices(items), _indices(profile)).min(axis=1).tolist()


def serendipity(unexpected: Sequence[float], relevant: Sequence[bool | None]) -> float | None:
    """The mean of unexpectedness * relevance, over the items that were judged."""
    terms = [distance * hit for distance, hit in zip(unexpected, relevant, strict=True) if hit is not None]
    return sum(terms) / len(terms) if terms else None


def overlap(items: Sequence[int], others: Collection[int]) -> float | None:
    """The share of the list's items that are also among the others."""
    return sum(item in others for item in items) / len(items) if items else None
