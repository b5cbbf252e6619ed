"""Well-known films with simulated ratings, so that a study can be tried with no download."""

import csv
from importlib.resources import files

import numpy as np

from catalogues.data import Array, ItemData, Ratings, Source

NAME = "films"

_RATERS = 800
_CREDIT = "The built-in film list (model-written descriptions) with simulated ratings"


def read() -> Source:
    with (files(__name__) / "films.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    items = [
        ItemData(
            row["id"],
            f"{row['title']} ({row['year']})",
            {"year": int(row["year"]), "genres": row["genres"].split("|"), "director": row["director"]},
            row["description"],
        )
        for row in rows
    ]
    fame = np.array([int(row["fame"]) for row in rows])
    return Source(items, _simulate_ratings(items, fame), _CREDIT, simulated=True)


def _simulate_ratings(items: list[ItemData], fame: Array) -> Ratings:
    """Simulate raters with a taste for genres and old or new films, who see what is famous or suits them."""
    rng = np.random.RandomState(1895)  # this generator's stream is frozen across NumPy versions
    genres = sorted({genre for item in items for genre in item.attributes["genres"]})
    tags = np.array([[genre in item.attributes["genres"] for genre in genres] for item in items], dtype=float)
    years = np.array([item.attributes["year"] for item in items])
    features = np.column_stack([tags / np.sqrt(tags.sum(axis=1, keepdims=True)), (years - 1995) / 40])
    taste = rng.normal(size=(_RATERS, features.shape[1])) @ features.T
    appetite = rng.normal(0, 0.5, (_RATERS, 1))
    seen = rng.random_sample(taste.shape) < 1 / (1 + np.exp(4.4 - 0.75 * fame - 1.1 * taste - appetite))
    stars = 3.1 + 0.75 * taste + rng.normal(0, 0.25, len(items)) + rng.normal(0, 0.6, taste.shape)
    users, rated = np.nonzero(seen)
    return Ratings(
        user_keys=np.array([f"simulated-{number}" for number in range(1, _RATERS + 1)]),
        users=users.astype(np.int32),
        items=rated.astype(np.int32),
        values=np.clip(np.rint(stars[seen]), 1, 5),
        times=np.full(len(users), np.nan),
    )
