"""Tune the built-in recommenders' defaults on a catalogue with explicit ratings, or time their lists.

    .venv/bin/python benchmarks/recommenders.py tune|speed PATH

`tune` holds out an eighth of the training part of `evaluate`'s default split, and never sees its test part.
"""

import argparse
import time
from itertools import product
from pathlib import Path
from typing import Any

import django
import numpy as np

from benchmarks.harness import temporary_installation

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


def tune(data: Any) -> None:
    from analysis.metrics import rating_errors
    from analysis.offline import plan, quality
    from analysis.offline.contender import Contender
    from analysis.offline.splits import Splitter
    from core.background.jobs import no_progress

    fold = Splitter(plan.Plan(test_share=0.125), Splitter(plan.Plan(), data).fold(0).data).fold(0)
    for name, grid in GRIDS.items():
        for values in product(*grid.values()):
            settings = dict(zip(grid, values, strict=True))
            tried = plan.parse({"recommenders": [{"key": name, "type": name, **settings}]})
            if name == "explicit_mf":
                ratings = quality.measure(tried, name, fold, no_progress)[1]
                figure = f"RMSE {rating_errors(ratings['actual'], ratings['predicted']).rmse:.4f}"
            else:
                figure = f"NDCG@{K} {Contender(tried, name, fold.data).ndcg(fold.cases):.4f}"
            print(name, settings, figure, flush=True)


def speed(data: Any) -> None:
    """Time ten items with explanations, for 1,000 testers who rated 5 to 30 of the 300 most rated items."""
    from catalogues.recommenders.base import Query
    from catalogues.recommenders.explanations import explain

    rng = np.random.default_rng(2024)
    recommenders = {name: build(data, name) for name in ("random", "popular", *GRIDS)}
    recommenders["fixed"] = build(data, "fixed", items=[item.key for item in data.items[:100]])
    for goal in ("novelty", "serendipity", "diversity"):
        recommenders[f"rerank for {goal}"] = build(
            data, "rerank", (recommenders["item_knn"],), base="item_knn", goal=goal
        )
    for name, recommender in recommenders.items():
        times = []
        for seed in range(1_000):
            shown = rng.choice(data.most_rated[:300], 40, replace=False).tolist()
            ratings = {item: int(rng.integers(1, 6)) for item in shown[: rng.integers(5, 31)]}
            query = Query(ratings, set(shown), K, seed)
            started = time.perf_counter()
            explain(recommender, recommender.recommend(query), query)
            times.append(1_000 * (time.perf_counter() - started))
        print(f"{name:24} p50 {np.median(times):.2f} ms, p95 {np.percentile(times, 95):.2f} ms", flush=True)


def main() -> None:
    tasks = {task.__name__: task for task in (tune, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("path", type=Path)
    options = parser.parse_args()
    with temporary_installation():
        django.setup()
        from catalogues.data import CatalogueData
        from catalogues.importing import reading

        source = reading.read_path(options.path)
        empty = CatalogueData(source.items, np.empty(0), 0, False, lambda: source.ratings)
        tasks[options.task](empty.with_ratings(source.ratings))


if __name__ == "__main__":
    main()
