"""How good and how quick the built-in recommenders are on a catalogue with explicit ratings.

    .venv/bin/python benchmarks/recommenders.py quality|tune|speed PATH

Each user's ratings are split at random: 70% to train, 10% to validate and 20% to test. `tune` never sees the
test part. `quality` fits the defaults on the first two parts and scores them on the third.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

SEED = 2024
K = 10
GRIDS: dict[str, dict[str, list[float]]] = {
    "item_knn": {"neighbours": [20, 50, 100, 300], "shrinkage": [0, 10, 50]},
    "user_knn": {"neighbours": [10, 20, 40, 80, 160]},
    "ease": {"regularisation": [50, 100, 200, 400, 800]},
    "implicit_mf": {"factors": [16, 32, 64], "regularisation": [10, 30, 60], "confidence": [1, 3, 10]},
    "explicit_mf": {"factors": [16, 32, 64], "regularisation": [6, 9, 12, 16]},
    "content": {"word_weight": [0, 0.15, 0.3, 0.5]},
}


def build(data: Any, name: str, bases: tuple[Any, ...] = (), **settings: Any) -> Any:
    from catalogues.recommenders import RECOMMENDERS

    kind = RECOMMENDERS[name]
    spec = kind.spec_class(key=name, type=name, **settings)
    return kind(spec, data, kind.fit(spec, data), bases)


class Split:
    """A catalogue with some ratings held out. Relevant means four stars or more, as they were given."""

    def __init__(self, source: Any, held_from: float, held_to: float) -> None:
        from catalogues.data import CatalogueData, Ratings

        whole = source.ratings
        order = np.lexsort((np.random.default_rng(SEED).random(len(whole.users)), whole.users))
        counts = np.bincount(whole.users)
        shares = np.empty(len(order))
        shares[order] = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
        self._whole, self._stars = whole, whole.stars()
        self._known, self._held = shares < held_from, (held_from <= shares) & (shares < held_to)
        columns = (column[self._known] for column in (whole.users, whole.items, whole.values, whole.times))
        train = Ratings(whole.user_keys, *columns)
        raters = np.bincount(train.items, minlength=len(source.items))
        self.data = CatalogueData(source.items, raters, len(counts), False, lambda: train)

    def queries(self) -> Iterator[tuple[Any, Any]]:
        """Each user as a tester, with the places of their held-out ratings."""
        from catalogues.recommenders.base import Query

        for user in range(self.data.user_count):
            own = self._whole.users == user
            known = own & self._known
            stars = dict(zip(self._whole.items[known].tolist(), self._stars[known].tolist(), strict=True))
            yield Query(stars, set(stars), K, user), np.flatnonzero(own & self._held)

    def ndcg(self, recommender: Any) -> float:
        from analysis.metrics.ranking import ndcg

        values = []
        for query, held in self.queries():
            if relevant := set(self._whole.items[held[self._whole.values[held] >= 4]].tolist()):
                hits = [entry.item in relevant for entry in recommender.recommend(query)]
                values.append(ndcg(hits, [1] * len(relevant), K))
        return float(np.mean(values))

    def rmse(self, recommender: Any = None) -> float:
        """On the catalogue's own scale. Without a recommender, of each item's mean rating."""
        whole, known = self._whole, self._known
        sums = np.bincount(whole.items[known], self._stars[known], len(self.data.items))
        raters = self.data.rater_counts
        means = np.where(raters > 0, sums / np.maximum(raters, 1), self._stars[known].mean())
        errors = [
            np.clip(recommender.predict(query) if recommender else means, 1, 5)[whole.items[held]]
            - self._stars[held]
            for query, held in self.queries()
        ]
        return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)) * np.ptp(whole.values) / 4)


def tune(source: Any) -> None:
    split = Split(source, 0.7, 0.8)
    for name, grid in GRIDS.items():
        for values in product(*grid.values()):
            settings = dict(zip(grid, values, strict=True))
            recommender = build(split.data, name, **settings)
            is_rated = name == "explicit_mf"
            figure = (
                f"RMSE {split.rmse(recommender):.4f}"
                if is_rated
                else f"NDCG@{K} {split.ndcg(recommender):.4f}"
            )
            print(name, settings, figure, flush=True)


def quality(source: Any) -> None:
    split = Split(source, 0.8, 1)
    print(f"{'item mean':12} RMSE {split.rmse():.4f}")
    for name in ("random", "popular", *GRIDS):
        started = time.perf_counter()
        recommender = build(split.data, name)
        seconds = time.perf_counter() - started
        error = f" RMSE {split.rmse(recommender):.4f}" if name == "explicit_mf" else ""
        print(
            f"{name:12} NDCG@{K} {split.ndcg(recommender):.4f}{error}, fitted in {seconds:.1f} s", flush=True
        )


def speed(source: Any) -> None:
    """Ten items with explanations, for 1,000 testers who rated 5 to 30 of the 300 most rated items."""
    from catalogues.recommenders.base import Query
    from catalogues.recommenders.explanations import explain

    data, rng = Split(source, 1, 1).data, np.random.default_rng(SEED)
    made = {name: build(data, name) for name in ("random", "popular", *GRIDS)}
    made["fixed"] = build(data, "fixed", items=[item.key for item in data.items[:100]])
    for goal in ("novelty", "serendipity", "diversity"):
        made[f"rerank for {goal}"] = build(data, "rerank", (made["item_knn"],), base="item_knn", goal=goal)
    for name, recommender in made.items():
        times = []
        for seed in range(1_000):
            shown = rng.choice(data.most_rated[:300], 40, replace=False).tolist()
            query = Query(
                {item: int(rng.integers(1, 6)) for item in shown[: rng.integers(5, 31)]}, set(shown), K, seed
            )
            started = time.perf_counter()
            explain(recommender, recommender.recommend(query), query)
            times.append(1_000 * (time.perf_counter() - started))
        print(f"{name:24} p50 {np.median(times):.2f} ms, p95 {np.percentile(times, 95):.2f} ms", flush=True)


def main() -> None:
    tasks = {task.__name__: task for task in (quality, tune, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("path", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        import django

        os.environ |= {"STUDYPLATFORM_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "studyplatform.settings"}
        django.setup()
        from catalogues.importing import reading

        tasks[options.task](reading.read_path(options.path))


if __name__ == "__main__":
    main()
