"""What a recommender costs as the data grows, and how soon it takes up a new item."""

import tracemalloc
from typing import Any

import numpy as np

from analysis.offline.contender import Contender
from analysis.offline.plan import Plan
from analysis.offline.quality import Result
from analysis.offline.splits import Fold, generator
from catalogues.data import CatalogueData
from core.background.jobs import Progress, part_of

SHARES = (0.125, 0.25, 0.5, 1)
RATINGS_OF_A_NEW_ITEM = (0, 1, 2, 5, 10, 20, 50, 100)

_NEW_ITEMS = 20


def measure(plan: Plan, key: str, fold: Fold, progress: Progress) -> Result:
    trials = _trials(plan, key, fold, part_of(progress, 0, 0.45))
    progress(0.45, f"Memory of {key}")
    peak = _peak_mb(plan, key, fold.data)
    new_items = _new_items(plan, key, fold, part_of(progress, 0.55, 1))
    return {"trials": trials, "training_mb": peak, "new_items": new_items}, {}


def _trial(
    plan: Plan, key: str, data: CatalogueData, fold: Fold, share: float, iterations: int | None
) -> dict[str, Any]:
    contender = Contender(plan, key, data)
    return {
        "share": share,
        "ratings": int(data.rater_counts.sum()),
        "iterations": iterations,
        "ndcg": contender.ndcg(fold.probes),
        "seconds": contender.training_seconds,
        "model_mb": contender.model_bytes / 2**20,
    }


def _trials(plan: Plan, key: str, fold: Fold, progress: Progress) -> list[dict[str, Any]]:
    """Train on more and more of the users and then, if it learns in rounds, with fewer rounds."""
    training, spec, trials = fold.training, plan.specs[key], []
    turns = generator(plan.seed, "growth").permutation(fold.data.user_count)[training.users]
    for done, share in enumerate(SHARES):
        progress(done / len(SHARES), f"{key} on {share:.0%} of the data")
        data = fold.data.with_ratings(training.only(turns < share * fold.data.user_count))
        trials.append(_trial(plan, key, data, fold, share, None))
    for rounds in (2**power for power in range(7) if 2**power < getattr(spec, "iterations", 0)):
        progress(1, f"{key} after {rounds} iteration(s)")
        specs = plan.specs | {key: spec.model_copy(update={"iterations": rounds})}
        shorter = plan.model_copy(update={"recommenders": list(specs.values())})
        trials.append(_trial(shorter, key, fold.data, fold, 1, rounds))
    return trials


def _peak_mb(plan: Plan, key: str, data: CatalogueData) -> float:
    """Measure the peak of memory in a training of its own, since tracing slows it down."""
    tracemalloc.start()
    try:
        Contender(plan, key, data)
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def _new_items(plan: Plan, key: str, fold: Fold, progress: Progress) -> dict[str, Any]:
    """Take much-rated items' ratings away and give them back, earliest first, until they reach a list."""
    training, data, rng = fold.training, fold.data, generator(plan.seed, "new items")
    pool = data.most_rated[: min(5 * _NEW_ITEMS, max(1, np.count_nonzero(data.rater_counts) // 5))]
    items = rng.choice(pool, min(_NEW_ITEMS, max(1, len(pool) // 3)), replace=False)
    turns = np.zeros(len(training.items), int)
    for item in items:
        rows = rng.permutation(np.flatnonzero(training.items == item))
        turns[rows[np.argsort(training.times[rows], kind="stable")]] = np.arange(1, len(rows) + 1)
    # An item with fewer ratings than a step asks for would pass for having had them all.
    steps = [count for count in RATINGS_OF_A_NEW_ITEM if count <= data.rater_counts[items].min()]
    probes, listed, reached = [case.without(items) for case in fold.probes], set[int](), []
    for done, count in enumerate(steps):
        progress(done / len(steps), f"{key} with new items of {count} rating(s)")
        if len(listed) < len(items):
            contender = Contender(plan, key, data.with_ratings(training.only(turns <= count)))
            tops = (contender.top(contender.query(case)) for case in probes)
            listed |= {entry.item for top in tops for entry in top if not entry.is_fallback} & set(
                items.tolist()
            )
        reached.append(len(listed))
    needed = next(
        (count for count, total in zip(steps, reached, strict=True) if 2 * total >= len(items)), None
    )
    return {"items": len(items), "ratings": steps, "reached": reached, "needed": needed}
