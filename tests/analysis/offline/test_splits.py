"""What is held out, and that none of it can reach a recommender."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from analysis.offline import plan, quality
from analysis.offline.splits import Splitter, relevant_from
from catalogues import lineup
from catalogues.data import CatalogueData, ItemData, Ratings
from catalogues.plugins import Recommender
from catalogues.recommenders import RECOMMENDERS
from catalogues.specs import RandomSpec
from core.background.jobs import no_progress
from core.errors import InputError


def catalogue(**changes):
    rng = np.random.default_rng(5)
    seen = rng.random((40, 60)) < np.linspace(0.02, 0.5, 40)[:, None]
    seen[:, 0] = True
    users, items = np.nonzero(seen)
    values, times = (
        rng.integers(1, 6, len(users)).astype(float),
        rng.integers(0, 200, len(users)).astype(float),
    )
    ratings = Ratings(
        np.array([f"u{n}" for n in range(40)]), users.astype(np.int32), items.astype(np.int32), values, times
    )
    things = [ItemData(str(n), f"Item {n}", {}) for n in range(60)]
    return CatalogueData(things, np.empty(0), 0, False, Ratings.none).with_ratings(
        replace(ratings, **changes)
    )


def splitter(data=None, **settings):
    return Splitter(plan.parse(settings), data or catalogue())


@pytest.mark.parametrize("split", plan.SPLITS)
def test_a_split_is_seeded_and_keeps_the_parts_apart(split):
    first, again, other = (splitter(split=split, seed=seed).masks(0) for seed in (1, 1, 2))
    assert not (first.held & (first.training | first.known)).any()
    assert (first.held | first.training | first.known).all()
    assert np.array_equal(first, again)
    assert np.array_equal(first, other) == (split == "temporal")


def test_holdout_takes_the_share_of_each_user():
    own = splitter(test_share=0.25)
    sizes, held = np.bincount(own.ratings.users), np.bincount(own.ratings.users, own.masks(0).held)
    assert (abs(held - sizes / 4) <= 0.5).all()
    assert (held < sizes).all()


def test_kfold_holds_every_rating_out_once():
    own = splitter(split="kfold", folds=3)
    held = np.array([own.masks(fold).held for fold in range(3)])
    assert (held.sum(axis=0) == 1).all()
    assert np.ptp([np.bincount(own.ratings.users, each) for each in held], axis=0).max() == 1


def test_splits_by_time_never_train_on_what_came_later():
    own = splitter(split="temporal")
    times, masks = own.ratings.times, own.masks(0)
    assert times[masks.training].max() < times[masks.held].min()
    assert masks.held.mean() == pytest.approx(0.2, abs=0.01)
    masks = splitter(split="leave_last_out", last=2).masks(0)
    for mine in (own.ratings.users == user for user in range(40)):
        assert (mine & masks.held).sum() == min(2, mine.sum() - 1)
        assert times[mine & masks.training].max() <= times[mine & masks.held].min(initial=999)


def test_cold_start_users_are_strangers_with_a_testers_few_ratings():
    own = splitter(split="cold_start", folds=4)
    folds = [own.fold(number) for number in range(4)]
    for fold in folds:
        assert {len(case.known) for case in fold.cases} == {5}
        assert not {f"u{case.user}" for case in fold.cases} & set(fold.training.user_keys)
    tested = sorted(case.user for fold in folds for case in fold.cases)
    assert tested == np.flatnonzero(np.bincount(own.ratings.users) > 5).tolist()


def test_a_rating_without_a_time_is_on_neither_side():
    times = catalogue().load_ratings().times.copy()
    times[::10] = np.nan
    for split in ("temporal", "leave_last_out"):
        own = splitter(catalogue(times=times), split=split)
        assert not np.any(own.masks(0), axis=0)[::10].any()
        assert f"{len(times[::10])} rating(s) without a time were left out." in own.notes()
    with pytest.raises(InputError, match="needs the time of each rating"):
        splitter(catalogue(times=times * np.nan), split="temporal").check()


@pytest.mark.parametrize(
    ("scale", "line"),
    [(range(1, 6), 3.5), (np.arange(0.5, 5.5, 0.5), 3.5), (range(1, 11), 7), ((0, 1), 0.5), ((), None)],
)
def test_relevant_follows_the_scale(scale, line):
    assert relevant_from(np.array([*scale, np.nan])) == line


@pytest.mark.parametrize("split", plan.SPLITS)
def test_nothing_that_a_recommender_is_given_depends_on_the_held_out_ratings(monkeypatch, split):
    """A spy keeps all that it can reach, in two worlds that differ only in what is held out."""
    seen = []

    class Spy(Recommender):
        spec_class = RandomSpec

        @classmethod
        def fit(cls, spec, data):
            ratings = vars(data.load_ratings())
            assert all(column.base is None or column.base.size == column.size for column in ratings.values())
            own = {name: value for name, value in vars(data).items() if name != "load_ratings"}
            seen.append(
                pickle.dumps([own, ratings, data.disagreement, data.distances(np.arange(60), np.arange(60))])
            )
            return {}

        def rank(self, query):
            seen.append(pickle.dumps(query))
            return []

    monkeypatch.setitem(RECOMMENDERS._entries, "random", Spy)
    settings = {"split": split, "relevant_from": 0, "recommenders": lineup.from_texts(["random"])}
    first = splitter(**settings)
    ratings, held = first.ratings, first.masks(0).held
    items = ratings.items.copy()
    for mine in (ratings.users == user for user in range(40)):
        items[mine & held] = (
            np.setdiff1d(np.arange(60), ratings.items[mine])[: (mine & held).sum()]
            if (mine & held).sum() < 25
            else items[mine & held]
        )
    second = splitter(catalogue(items=items, values=np.where(held, 9, ratings.values)), **settings)
    worlds = []
    for own in (first, second):
        found = quality.measure(own.plan, "random", own.fold(0), no_progress)[1]
        worlds.append((seen.copy(), found["user:map"].tolist()))
        seen.clear()
    assert len(worlds[0][0]) > 5
    assert worlds[0][0] == worlds[1][0]
    assert worlds[0][1] != worlds[1][1]
