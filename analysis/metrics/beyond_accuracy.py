"""Measures of a list other than its accuracy. Items are catalogue indices."""

from collections.abc import Collection, Sequence

import numpy as np

from catalogues.data import Array, CatalogueData


def _indices(items: Collection[int]) -> Array:
    return np.fromiter(items, dtype=int)


def popularity(data: CatalogueData, items: Sequence[int]) -> float | None:
    """Return the mean share of the catalogue's users who rated an item."""
    if not items or not data.user_count:
        return None
    return float(data.rater_counts[_indices(items)].mean() / data.user_count)


def novelty(data: CatalogueData, items: Sequence[int]) -> float | None:
    """Return the mean of -log2((raters + 1) / (users + 1))."""
    return float(data.novelty(_indices(items)).mean()) if items and data.user_count else None


def diversity(data: CatalogueData, items: Sequence[int]) -> float | None:
    """Return the mean distance over all pairs."""
    if len(items) < 2 or not data.distance_basis:
        return None
    distances = data.distances(_indices(items), _indices(items))
    return float((distances.sum() - distances.trace()) / (len(items) * (len(items) - 1)))


def unexpectedness(data: CatalogueData, items: Sequence[int], profile: Collection[int]) -> list[float] | None:
    """Return each item's distance to the nearest item of the profile."""
    if not items or not profile or not data.distance_basis:
        return None
    return data.distances(_indices(items), _indices(profile)).min(axis=1).tolist()


def serendipity(unexpected: Sequence[float], relevant: Sequence[bool | None]) -> float | None:
    """Return the mean of unexpectedness * relevance, over the items that were judged."""
    terms = [distance * hit for distance, hit in zip(unexpected, relevant, strict=True) if hit is not None]
    return sum(terms) / len(terms) if terms else None


def overlap(items: Sequence[int], others: Collection[int]) -> float | None:
    """Return the share of the list's items that are also among the others."""
    return sum(item in others for item in items) / len(items) if items else None


def popularity_bias(data: CatalogueData, items: Sequence[int], profile: Sequence[int]) -> float | None:
    """Return the list's popularity minus that of the items which the user rated."""
    listed, rated = popularity(data, items), popularity(data, profile)
    return None if listed is None or rated is None else listed - rated


def coverage(listings: Array) -> float | None:
    """Return the share of the catalogue that was listed at all, given how often each item was listed."""
    return float(np.mean(listings > 0)) if listings.any() else None


def gini(listings: Array) -> float | None:
    """Return the mean difference between two items' listings over twice their mean; 0 if all are equal."""
    count = len(listings)
    weights = 2 * np.arange(1, count + 1) - count - 1
    return float(weights @ np.sort(listings) / (count * listings.sum())) if listings.any() else None


def of_list(
    data: CatalogueData, items: Sequence[int], profile: Sequence[int], relevant: Sequence[bool]
) -> dict[str, float | None]:
    """Return every measure of one list. An item that is not known to be relevant counts as irrelevant."""
    unexpected = unexpectedness(data, items, profile)
    return {
        "diversity": diversity(data, items),
        "novelty": novelty(data, items),
        "serendipity": serendipity(unexpected, relevant) if unexpected else None,
        "popularity": popularity(data, items),
        "popularity_bias": popularity_bias(data, items, profile),
    }
