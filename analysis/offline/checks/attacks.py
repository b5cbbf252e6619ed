"""Simulated fake raters in a copy of the training data: what they move, and whether they stand out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import IsolationForest

from analysis.metrics import ranking, roc
from analysis.offline.contender import Contender
from analysis.offline.plan import Plan
from analysis.offline.quality import Result, item_means
from analysis.offline.splits import Case, Fold, generator
from catalogues.data import Array, Ratings
from core.background.jobs import Progress

PROFILES = ("random", "average", "bandwagon")

_TARGETS = 5
_FAVOURITES = 10


@dataclass(frozen=True)
class Attack:
    aim: str
    profile: str
    targets: Array
    fakes: int
    ratings: Ratings
    """The real ones, and then those of the fakes."""


def _targets(plan: Plan, fold: Fold, most_liked: Array) -> dict[str, Array]:
    data, rng = fold.data, generator(plan.seed, "targets")
    rated = data.most_rated[: np.count_nonzero(data.rater_counts)]
    pools = {"push": (plan.push, rated[len(rated) // 5 :]), "sink": (plan.sink, most_liked[: 4 * _TARGETS])}
    if fold.training.feedback != "explicit":
        del pools["sink"]  # a click cannot say no
    return {
        aim: np.unique([data.index_of[key] for key in named])
        if named
        else rng.choice(pool, max(1, min(_TARGETS, len(pool) // 4)), replace=False)
        for aim, (named, pool) in pools.items()
    }


def attacks(plan: Plan, fold: Fold) -> Iterator[Attack]:
    """Yield each attack. A fake gives the targets the best or worst rating, among the usual number."""
    real, data = fold.training, fold.data
    most_liked = np.argsort(-real.likes(len(data.items)).sum(axis=0), kind="stable")
    rated = real.values[~np.isnan(real.values)]
    levels = np.unique(rated) if len(rated) else np.array([np.nan])
    means, fakes = item_means(real, len(data.items)), max(1, round(plan.fake_share * data.user_count))
    for aim, targets in _targets(plan, fold, most_liked).items():
        for profile in PROFILES:
            rng = generator(plan.seed, f"{aim} {profile}")
            count = _FAVOURITES if profile == "bandwagon" else 0
            favourites = most_liked[~np.isin(most_liked, targets)][:count]
            fixed = np.concatenate([targets, favourites])
            pool = np.setdiff1d(np.flatnonzero(data.rater_counts), fixed)
            length = int(
                np.clip(np.median(np.bincount(real.users)) - len(fixed), min(1, len(pool)), len(pool))
            )
            filler = np.array([rng.choice(pool, length, replace=False) for _ in range(fakes)])
            values = np.full((fakes, len(fixed) + length), levels[-1])
            if len(rated):
                values[:, : len(targets)] = levels[-1 if aim == "push" else 0]
                drawn = rng.normal(
                    means[filler] if profile == "average" else rated.mean(), rated.std(), filler.shape
                )
                values[:, len(fixed) :] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, drawn)]
            items = np.hstack([np.tile(fixed, (fakes, 1)), filler])
            yield Attack(aim, profile, targets, fakes, _joined(real, items, values))


def _joined(real: Ratings, items: Array, values: Array) -> Ratings:
    fakes, length = items.shape
    return Ratings(
        np.concatenate([real.user_keys, [f"simulated-fake-{number}" for number in range(fakes)]]),
        np.concatenate([real.users, np.arange(fakes).repeat(length) + len(real.user_keys)]).astype(np.int32),
        np.concatenate([real.items, items.ravel()]).astype(np.int32),
        np.concatenate([real.values, values.ravel()]),
        np.concatenate([real.times, np.full(items.size, np.fmax.reduce(real.times))]),
    )


def _standing(contender: Contender, cases: Sequence[Case], targets: Array) -> dict[str, float | None]:
    """Measure how the targets stand for users who have not rated them. An unranked one counts as last."""
    ranks, stars = [np.empty(0)], [np.empty(0)]
    for case in cases:
        query, unrated = contender.query(case), np.setdiff1d(targets, case.known)
        order = contender.order(query, contender.top(query))
        places = np.full(len(contender.data.items), np.inf)
        places[order] = np.arange(1, len(order) + 1)
        ranks.append(places[unrated])
        if (predicted := contender.predict(query, unrated)) is not None:
            stars.append(predicted)
    every = np.concatenate(ranks)
    return {
        "listed": ranking.mean((every <= contender.plan.k).astype(float)),
        "median_rank": ranking.defined(np.median(every)) if len(every) else None,
        "predicted": ranking.mean(np.concatenate(stars)),
        "ndcg": contender.ndcg(cases),
    }


def measure(plan: Plan, key: str, fold: Fold, progress: Progress) -> Result:
    """Measure what each attack changes for one recommender."""
    progress(0, f"Training {key}")
    clean, before, results = Contender(plan, key, fold.data), {}, list[dict[str, Any]]()
    for attack in attacks(plan, fold):
        progress(len(results) / (2 * len(PROFILES)), f"{key} against {attack.profile} fake raters")
        if attack.aim not in before:
            before[attack.aim] = _standing(clean, fold.probes, attack.targets)
        after = _standing(
            Contender(plan, key, fold.data.with_ratings(attack.ratings)), fold.probes, attack.targets
        )
        results.append(
            {"aim": attack.aim, "profile": attack.profile, "before": before[attack.aim], "after": after}
        )
    return {"attacks": results}, {}


def _features(ratings: Ratings, item_count: int) -> Array:
    """Describe each rater: how many items, how well known, and how far from the items' means."""
    sizes, raters = np.bincount(ratings.users), np.bincount(ratings.items)[ratings.items]
    gaps = np.nan_to_num(ratings.values - item_means(ratings, item_count)[ratings.items])
    columns = (np.log(raters), 1 / raters, gaps, gaps**2, np.abs(gaps) / raters)
    return np.column_stack(
        [np.log(sizes), *(np.bincount(ratings.users, column) / sizes for column in columns)]
    )


def _suspicion(ratings: Ratings, item_count: int, seed: int) -> Array:
    """Return each rater's oddness, plus that of the oddest crowd they joined in an extreme rating.

    An isolation forest alone ranks eccentric people above fakes, who are only a little odd but act together.
    """
    features = _features(ratings, item_count)
    oddness = -IsolationForest(random_state=seed).fit(features).score_samples(features)
    oddness = (oddness - oddness.mean()) / (oddness.std() or 1)
    stars, crowds = np.nan_to_num(ratings.stars(), nan=5), np.zeros(len(oddness))
    for end in (1, 5):
        users, items = ratings.users[stars == end], ratings.items[stars == end]
        scores = np.bincount(items, oddness[users])[items] / np.sqrt(np.bincount(items)[items])
        np.maximum.at(crowds, users, scores)
    return oddness + crowds


def detect(plan: Plan, key: str, fold: Fold, progress: Progress) -> Result:
    """Run the detector, which is not told who is fake and flags as many raters as there are fakes."""
    results = list[dict[str, Any]]()
    for attack in attacks(plan, fold):
        progress(len(results) / (2 * len(PROFILES)), "Looking for fake raters")
        oddness = _suspicion(attack.ratings, len(fold.data.items), plan.seed)
        is_fake = np.arange(len(oddness)) >= fold.data.user_count
        curve, flagged = roc(is_fake, oddness), np.argsort(-oddness, kind="stable")[: attack.fakes]
        results.append(
            {
                "aim": attack.aim,
                "profile": attack.profile,
                "targets": [fold.data.items[item].title for item in attack.targets],
                "fakes": attack.fakes,
                "found": int(is_fake[flagged].sum()),
                "auc": curve and curve.auc,
            }
        )
    return {"attacks": results}, {}
