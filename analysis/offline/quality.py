"""One recommender on one fold: every tested user's list, against what was held out."""

import time
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from analysis.metrics import beyond_accuracy
from analysis.metrics.prediction import false_positive_rates
from analysis.offline.contender import Contender, ContenderError, hits, ranks_of
from analysis.offline.plan import Plan
from analysis.offline.splits import Fold
from catalogues.data import Array, Ratings
from core.background.jobs import Progress

Result = tuple[dict[str, Any], dict[str, Array]]
"""What a part of an evaluation stores: plain data, and arrays."""

# Close together near zero, which is all that a list of K items reaches.
ROC_GRID = np.unique([0, *np.geomspace(1e-4, 0.01, 13).round(6), *np.linspace(0.01, 1, 100).round(2)])
PER_USER = "user:"

_OF_A_LIST = ("auc", "diversity", "novelty", "serendipity", "popularity", "popularity_bias", "padding")


def item_means(ratings: Ratings, item_count: int) -> Array:
    """Return each item's mean rating, or the mean of all for an item that has none."""
    rated = ~np.isnan(ratings.values)
    items, values = ratings.items[rated], ratings.values[rated]
    counts = np.bincount(items, minlength=item_count)
    usual = np.full(item_count, values.mean() if len(values) else np.nan)
    return np.divide(np.bincount(items, values, item_count), counts, out=usual, where=counts > 0)


def measure(plan: Plan, key: str, fold: Fold, progress: Progress) -> Result:
    progress(0, f"Training {key}")
    contender, cases, item_count = Contender(plan, key, fold.data), fold.cases, len(fold.data.items)
    contender.top(contender.query(cases[0]))  # the first list fills caches, so it is not timed
    of_lists = {name: np.full(len(cases), np.nan) for name in _OF_A_LIST}
    listings, confusion, curve = np.zeros(item_count, int), np.zeros(4, int), np.zeros(len(ROC_GRID))
    ranks, times, failures, rated = [], [], Counter[str](), defaultdict[str, list[Array]](list)
    means = item_means(fold.training, item_count)
    for place, case in enumerate(cases):
        progress(0.2 + 0.8 * place / len(cases), f"Lists of {key}")
        query, started = contender.query(case), time.perf_counter()
        top = contender.top(query)
        times.append(1_000 * (time.perf_counter() - started))
        failures.update({entry.failure for entry in top if entry.failure})
        has_value = ~np.isnan(case.held_values)
        if (predicted := contender.predict(query, items := case.held[has_value])) is not None:
            columns = np.full(len(items), case.user), case.held_values[has_value], predicted, means[items]
            for name, column in zip(("rater", "actual", "predicted", "baseline"), columns, strict=True):
                rated[name].append(column)
        order = contender.order(query, top) if len(case.relevant) else np.empty(0, int)
        ranks.append(ranks_of(case.relevant, order))
        if not len(case.relevant):
            continue
        listed, candidates = order[: plan.k], item_count - len(case.known)
        is_hit = np.isin(listed, case.relevant)
        hit_count, missed = int(is_hit.sum()), len(case.relevant) - int(is_hit.sum())
        confusion += (hit_count, len(listed) - hit_count, missed, candidates - len(listed) - missed)
        listings[listed] += 1
        values = beyond_accuracy.of_list(fold.data, listed.tolist(), case.known.tolist(), is_hit.tolist())
        values["padding"] = sum(entry.is_fallback for entry in top) / len(top) if len(listed) else None
        if len(order) == candidates and len(rates := false_positive_rates(ranks[-1], candidates)):
            values["auc"] = 1 - rates.mean()
            curve += np.searchsorted(rates, ROC_GRID, "right") / len(rates)
        for name, value in values.items():
            of_lists[name][place] = value
    if failures.total() == len(cases):
        raise ContenderError(failures.most_common(1)[0][0])
    per_user = hits(cases, ranks).per_user(plan.k) | of_lists
    arrays = {PER_USER + name: values for name, values in per_user.items()}
    arrays |= {name: np.concatenate(columns) for name, columns in rated.items()}
    arrays |= {"users": np.array([case.user for case in cases]), "milliseconds": np.array(times)}
    totals = {
        "coverage": beyond_accuracy.coverage(listings),
        "gini": beyond_accuracy.gini(listings),
        "training_seconds": contender.training_seconds,
        "model_mb": contender.model_bytes / 2**20,
    }
    return {"totals": totals, "failures": dict(failures)}, arrays | {"confusion": confusion, "curve": curve}
