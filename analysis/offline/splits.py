"""Which ratings a recommender learns from, and which it is judged by. No Django."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.metrics.ranking import places_within
from analysis.offline.plan import Plan
from catalogues.data import LIKED_FROM, Array, CatalogueData, Ratings
from core.errors import InputError

PROBED_USERS = 200


def generator(seed: int, purpose: str) -> np.random.Generator:
    """Return a generator from a hash, so that no recommender can tell the split's draws from its seed."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(f"{seed} {purpose}".encode()).digest()))


def relevant_from(values: Array) -> float | None:
    """Return the catalogues' rule for a like as a round number, or None if no rating has a value."""
    levels = np.unique(values[~np.isnan(values)])
    if len(levels) <= 2:
        return float(levels.mean()) if len(levels) else None
    line = levels[0] + LIKED_FROM * (levels[-1] - levels[0])
    return float(min(levels[levels >= line][0], math.ceil(2 * line) / 2))


@dataclass(frozen=True)
class Case:
    """One tested user: what the recommender is told of them, and what it is not."""

    user: int
    seed: int
    known: Array
    known_values: Array
    held: Array
    held_values: Array
    relevant: Array

    def without(self, items: Array) -> "Case":
        kept = ~np.isin(self.known, items)
        return replace(self, known=self.known[kept], known_values=self.known_values[kept])


class Masks(NamedTuple):
    """For each rating, whether it is trained on, told to the recommender, or held out."""

    training: Array
    known: Array
    held: Array


def _places(users: Array, *keys: Array) -> Array:
    """Return each rating's place among its user's, from 0. The last key counts first."""
    order, places = np.lexsort((*keys, users)), np.empty(len(users), int)
    places[order] = places_within(users[order]) - 1
    return places


class Splitter:
    """Splits a catalogue's ratings into folds, as a plan asks."""

    def __init__(self, plan: Plan, data: CatalogueData) -> None:
        self.plan, self.data, self.ratings = plan, data, data.load_ratings()
        values = self.ratings.values
        stated = plan.relevant_from is not None and self.ratings.feedback == "explicit"
        self.relevant_from = plan.relevant_from if stated else relevant_from(values)
        # An unrated use counts.
        self.is_relevant = ~(values < (self.relevant_from or 0))
        self._draws = generator(plan.seed, "split").random(len(values))
        self._turns = generator(plan.seed, "users").permutation(data.user_count)
        self._sizes = np.bincount(self.ratings.users)[self.ratings.users]

    def _holdout(self, fold: int) -> Masks:
        wanted = np.minimum(np.floor(self._sizes * self.plan.test_share + 0.5), self._sizes - 1)
        held = _places(self.ratings.users, self._draws) < wanted
        return Masks(~held, ~held, held)

    def _kfold(self, fold: int) -> Masks:
        users = self.ratings.users
        held = (_places(users, self._draws) + self._turns[users]) % self.plan.folds == fold
        return Masks(~held, ~held, held)

    @cached_property
    def _is_dated(self) -> Array:
        if not (dated := ~np.isnan(self.ratings.times)).any():
            raise InputError(
                f"The {self.plan.split} split needs the time of each rating, and this catalogue has none. "
                "Use holdout, kfold or cold_start."
            )
        return dated

    def _leave_last_out(self, fold: int) -> Masks:
        users, dated = self.ratings.users, self._is_dated
        places = _places(users, self._draws, np.where(dated, -self.ratings.times, np.inf))
        held = dated & (places < np.minimum(self.plan.last, np.bincount(users, dated)[users] - 1))
        return Masks(dated & ~held, dated & ~held, held)

    @cached_property
    def _moment(self) -> float:
        return float(
            np.quantile(self.ratings.times[self._is_dated], 1 - self.plan.test_share, method="higher")
        )

    def _temporal(self, fold: int) -> Masks:
        before = self.ratings.times < self._moment
        return Masks(before, before, self.ratings.times >= self._moment)

    def _cold_start(self, fold: int) -> Masks:
        users = self.ratings.users
        is_new = (self._turns[users] % self.plan.folds == fold) & (self._sizes > self.plan.given)
        is_given = _places(users, self._draws) < self.plan.given
        return Masks(~is_new, is_new & is_given, is_new & ~is_given)

    def masks(self, fold: int) -> Masks:
        way: Callable[[int], Masks] = getattr(self, f"_{self.plan.split}")
        return way(fold)

    def _testable(self, masks: Masks) -> Array:
        return np.intersect1d(self.ratings.users[masks.known], self.ratings.users[masks.held])

    def tested(self, masks: Masks) -> Array:
        """Return the users who are tested, in random order."""
        users = self._testable(masks)
        most = math.ceil(self.plan.max_users / (self.plan.folds if self.plan.split == "cold_start" else 1))
        return users[np.argsort(self._turns[users])][:most]

    def fold(self, number: int) -> "Fold":
        masks, ratings = self.masks(number), self.ratings
        items, values = ratings.items, ratings.values
        order = np.argsort(ratings.users, kind="stable")
        ends = np.concatenate([[0], np.bincount(ratings.users, minlength=self.data.user_count).cumsum()])
        seeds, cases = generator(self.plan.seed, f"lists {number}").integers(2**62, size=len(ends)), []
        for user in self.tested(masks).tolist():
            rows = order[ends[user] : ends[user + 1]]
            known, held = rows[masks.known[rows]], rows[masks.held[rows]]
            relevant = items[held[self.is_relevant[held]]]
            cases.append(
                Case(user, int(seeds[user]), items[known], values[known], items[held], values[held], relevant)
            )
        return Fold(self.data.with_ratings(ratings.only(masks.training)), cases)

    def without_held(self, number: int) -> CatalogueData:
        """Return the data without a fold's held-out ratings. Unlike in a fold, users keep their numbers."""
        ratings, kept = self.ratings, ~self.masks(number).held
        columns = (column[kept] for column in (ratings.users, ratings.items, ratings.values, ratings.times))
        return self.data.with_ratings(Ratings(ratings.user_keys, *columns))

    def check(self) -> None:
        """Refuse a split that leaves nothing to learn from or to judge by."""
        if not self.is_relevant.any():
            highest = np.nanmax(self.ratings.values)
            raise InputError(f"No rating is {self.relevant_from:g} or more; the highest is {highest:g}.")
        for number in range(self.plan.fold_count):
            masks = self.masks(number)
            judged = self.ratings.users[masks.held & self.is_relevant]
            if not masks.training.any() or not np.isin(self.tested(masks), judged).any():
                raise InputError(
                    f"The {self.plan.split} split leaves no user with both known ratings and a relevant "
                    "held-out one, or nothing to train on. Try another split, or other settings for it."
                )

    def _description(self) -> str:
        plan = self.plan
        if plan.split == "holdout":
            return f"A random {100 * plan.test_share:g}% of each user’s ratings was held out."
        if plan.split == "kfold":
            return f"Each user’s ratings were dealt into {plan.folds} folds, each held out in turn."
        if plan.split == "leave_last_out":
            return (
                f"Each user’s latest {plan.last} rating(s) were held out; "
                "other users’ later ratings stayed in training."
            )
        if plan.split == "temporal":
            return f"Every rating from {_day(self._moment)} on was held out."
        return (
            f"In each of {plan.folds} folds, a share of the users was taken out of training. "
            f"Each of them gave {plan.given} rating(s), drawn by chance, and was judged by the rest."
        )

    def notes(self) -> list[str]:
        plan, first = self.plan, self.masks(0)
        notes = [self._description()]
        if undated := int((~(first.training | first.known | first.held)).sum()):
            notes.append(f"{undated:,} rating(s) without a time were left out.")
        testable = len(self._testable(first))
        if plan.fold_count == 1 and (new := len(np.unique(self.ratings.users[first.held])) - testable):
            notes.append(f"{new:,} user(s) with no earlier rating were not tested; cold_start is for those.")
        if len(self.tested(first)) < testable:
            notes.append(f"A seeded sample of at most {plan.max_users:,} users was tested.")
        is_rated = self.relevant_from is not None
        return [
            *notes,
            f"Relevant means rated {self.relevant_from:g} or more." if is_rated else "Every use is relevant.",
        ]


def _day(seconds: float) -> str:
    # On Windows, fromtimestamp refuses times before 1970.
    return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=float(seconds)):%Y-%m-%d %H:%M} UTC"


@dataclass(frozen=True)
class Fold:
    data: CatalogueData
    """All that a recommender is given to learn from."""
    cases: list[Case]

    @property
    def training(self) -> Ratings:
        return self.data.load_ratings()

    @property
    def probes(self) -> list[Case]:
        """The users of the checks that train many times."""
        return [case for case in self.cases if len(case.relevant)][:PROBED_USERS]
