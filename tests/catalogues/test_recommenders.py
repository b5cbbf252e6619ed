import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from catalogues import storage
from catalogues.data import CatalogueData, ItemData, Ratings
from catalogues.recommenders import RECOMMENDERS
from catalogues.recommenders.base import Query
from catalogues.recommenders.explanations import explain
from catalogues.specs import RecommenderSpec
from tests.support.evaluations import board, evaluate


def data_of(items, ratings):
    counts = np.bincount(ratings.items, minlength=len(items))
    return CatalogueData(items, counts, len(ratings.user_keys), False, lambda: ratings)


def build(data, kind, base=None, **settings):
    spec = RecommenderSpec.registry[kind](key="r", type=kind, **settings, **({"base": "b"} if base else {}))
    return RECOMMENDERS[kind](spec, data, RECOMMENDERS[kind].fit(spec, data), [base] if base else [])


def fitted(data, kind, goal=None):
    return _fitted_once(data, kind, goal)  # the cache would take an omitted goal for another call


@cache
def _fitted_once(data, kind, goal):
    """The web service has no address, so its list is the one that stands in for it."""
    settings = {"base": fitted(data, "item_knn"), "goal": goal} if goal else {}
    return build(data, kind, **settings, **({"items": list(data.index_of)} if kind == "fixed" else {}))


def ask(recommender, ratings, length=5, seed=1):
    return [entry.item for entry in recommender.recommend(Query(ratings, set(ratings), length, seed))]


@pytest.fixture
def tiny():
    """Five films; a 5 is a like and a 1 is not."""
    stars = np.array([[5, 5, 0, 0, 1], [5, 5, 5, 0, 0], [5, 0, 0, 1, 0], [1, 5, 5, 5, 0]])
    genres = [["War"], ["War"], ["War", "Drama"], ["Comedy"], []]
    items = [ItemData(str(i), "ABCDE"[i], {"genres": genres[i]}) for i in range(5)]
    users, rated = np.nonzero(stars)
    return data_of(items, Ratings(np.array(list("wxyz")), users, rated, stars[users, rated], users * 0.0))


@pytest.fixture(scope="module")
def film_data(film_source):
    return data_of(film_source.items, film_source.ratings)


def test_every_spec_has_a_recommender():
    assert set(RECOMMENDERS) == set(RecommenderSpec.registry)


@pytest.mark.parametrize(
    "ratings", [{}, {0: 5, 7: 4, 20: 1}, {3: 1, 4: 2}], ids=["none", "mixed", "dislikes"]
)
@pytest.mark.parametrize(
    ("kind", "goal"),
    [
        (k, g)
        for k in RECOMMENDERS
        for g in (["diversity", "novelty", "serendipity"] if k == "rerank" else [None])
    ],
)
def test_the_contract_of_every_recommender(film_data, kind, goal, ratings):
    recommender = fitted(film_data, kind, goal)
    query = Query(ratings, {*ratings, *film_data.most_rated[:40].tolist()}, 10, seed=3)
    entries = recommender.recommend(query)
    assert len({entry.item for entry in entries} - query.exclude) == 10
    assert entries == recommender.recommend(query)
    assert all(entry.score is None or math.isfinite(entry.score) for entry in entries)
    assert all(explain(recommender, entries, query)) or kind == "fixed"
    assert not any(entry.failure for entry in entries) or kind == "http"
    odd = replace(query, candidates=np.arange(300) % 2 == 1)
    assert [entry.item % 2 for entry in recommender.recommend(odd)] == [1] * 10
    nearly_all = replace(query, exclude=set(range(3, 300)))
    assert sorted(entry.item for entry in recommender.recommend(nearly_all)) == [0, 1, 2]


def test_popular_counts_raters_and_says_so(tiny):
    recommender, query = build(tiny, "popular"), Query({}, {0}, 2, 1)
    entries = recommender.recommend(query)
    assert [entry.item for entry in entries] == [1, 2]
    assert explain(recommender, entries, query)[0] == "Rated by 3 of 4 people"


def test_random_differs_between_seeds(film_data):
    recommender = build(film_data, "random")
    assert ask(recommender, {}, seed=1) != ask(recommender, {}, seed=2)


def test_item_knn_matches_a_worked_case(tiny):
    # Likes: A 3, B 3, C 2, D 1. Liked with A: B twice, C once. Liked with D: B once, C once.
    recommender, query = build(tiny, "item_knn", shrinkage=1), Query({0: 5, 3: 2}, {0, 3}, 3, 1)
    entries = recommender.recommend(query)
    assert [(entry.item, entry.is_fallback) for entry in entries] == [(1, False), (2, False), (4, True)]
    assert entries[0].score == pytest.approx(2 * 2 / (3 + 1) - 1 / (3**0.5 + 1))
    assert entries[1].score == pytest.approx(2 * 1 / (6**0.5 + 1) - 1 / (2**0.5 + 1))
    explanations = explain(recommender, entries, query)
    assert explanations == ["Because you liked A", "Because you liked A", "Rated by 1 of 4 people"]


def test_distances_are_jaccard_on_genres_or_else_cosine_on_ratings(tiny):
    first, rest = np.array([0]), np.arange(5)
    assert tiny.distances(first, rest).tolist() == [[0, 0, 0.5, 1, 1]]
    bare = replace(tiny, items=[ItemData(item.key, item.title, {}) for item in tiny.items])
    assert bare.distances(first, rest)[0, 1] == pytest.approx(1 - 55 / (76**0.5 * 75**0.5))


@pytest.mark.parametrize(
    ("goal", "ratings", "expected"),
    [
        ("novelty", {}, [4, 2, 3, 1, 0]),  # raters: 4, 3, 2, 2, 1
        ("diversity", {}, [0, 3, 4, 2, 1]),
        ("serendipity", {0: 5}, [3, 2, 1, 4]),  # relevance 1, .5, .5, 0 times distance 0, .5, 1, 1
    ],
)
def test_rerank_follows_its_goal_at_weight_one_and_its_base_at_zero(tiny, goal, ratings, expected):
    base = build(tiny, "popular")
    assert ask(build(tiny, "rerank", base, goal=goal, weight=1), ratings) == expected
    assert ask(build(tiny, "rerank", base, goal=goal, weight=0), ratings) == ask(base, ratings)


def test_rerank_explains_through_its_base(tiny):
    recommender, query = (
        build(tiny, "rerank", build(tiny, "item_knn"), goal="novelty"),
        Query({0: 5}, {0}, 1, 1),
    )
    assert explain(recommender, recommender.recommend(query), query) == ["Because you liked A"]


def scores_of(recommender, ratings, **more):
    query = Query(ratings, set(ratings), 300, 1, **more)
    return {entry.item: entry.score for entry in recommender.rank(query)}


def test_user_knn_matches_a_worked_case(tiny):
    # w likes A B; x likes A B C; y likes A; z likes B C D. With A at +2 and D at -1, z is no neighbour.
    w, x = 2 / 2**0.5, 2 / 3**0.5
    assert scores_of(build(tiny, "user_knn"), {0: 5, 3: 2}) == pytest.approx({1: w + x, 2: x})
    assert scores_of(build(tiny, "user_knn", neighbours=2), {0: 5, 3: 2}) == pytest.approx({1: w})


def test_content_matches_a_worked_case_and_needs_no_ratings(tiny):
    items = [
        replace(item, attributes={"genres": genres})
        for item, genres in zip(tiny.items, (["a"], ["a", "b"], ["b"], ["a"], []), strict=True)
    ]
    recommender = build(data_of(items, Ratings.none()), "content", word_weight=0)
    a, b = math.log(1 + 5 / 3), math.log(1 + 5 / 2)
    assert scores_of(recommender, {0: 4}) == pytest.approx({3: 1, 1: a / math.hypot(a, b)})


def test_ease_equals_a_ridge_regression_of_each_item_on_the_others(film_data):
    likes = film_data.load_ratings().likes(300).toarray().astype(float)
    target, others = 0, np.arange(1, 300)
    stacked = np.vstack([likes[:, others], 100**0.5 * np.eye(299)])
    weights = np.linalg.lstsq(stacked, np.append(likes[:, target], np.zeros(299)))[0]
    up, down = others[np.argmax(weights)], others[np.argmin(weights)]
    expected = 2 * weights.max() - weights.min()
    assert scores_of(fitted(film_data, "ease"), {up: 5, down: 2})[target] == pytest.approx(expected, rel=1e-4)


@pytest.mark.slow
def test_implicit_fold_in_solves_the_weighted_least_squares_over_all_items(film_data):
    recommender, ratings = fitted(film_data, "implicit_mf"), {0: 5, 7: 4, 20: 1}
    factors, spec = recommender.arrays["factors"], recommender.spec
    roots, targets = np.ones(300), np.zeros(300)
    roots[list(ratings)], targets[list(ratings)] = (1 + spec.confidence) ** 0.5, [1, 0.5, -1]
    stacked = np.vstack([roots[:, None] * factors, spec.regularisation**0.5 * np.eye(spec.factors)])
    tester = np.linalg.lstsq(stacked, np.append(roots * targets, np.zeros(spec.factors)))[0]
    scores = scores_of(recommender, ratings)
    assert list(scores.values()) == pytest.approx((factors @ tester)[list(scores)])


def test_explicit_factorisation_recovers_a_matrix_of_rank_one():
    rng = np.random.default_rng(1)
    stars = 3 + 2 * np.outer(rng.choice([-1, 1], 80), rng.choice([-1, 1], 60))
    users, rated = np.nonzero(rng.random(stars.shape) < 0.6)
    ratings = Ratings(np.arange(80).astype(str), users, rated, stars[users, rated] * 1.0, users * 0.0)
    recommender = build(
        data_of([ItemData(str(i), "", {}) for i in range(60)], ratings),
        "explicit_mf",
        factors=2,
        regularisation=0.5,
    )
    predicted = recommender.predict(Query(dict(enumerate(stars[0, :30])), set(), 1, 1))
    assert np.abs(predicted - stars[0])[30:].mean() < 0.4


@pytest.mark.parametrize("kind", ["item_knn", "user_knn", "content", "ease", "implicit_mf"])
def test_the_ratings_behind_an_item_add_up_to_its_score_and_a_weight_of_zero_removes_one(film_data, kind):
    recommender, ratings = fitted(film_data, kind), {0: 5, 7: 4, 20: 1, 31: 5}
    query = Query(ratings, set(ratings), 10, 1)
    entries = recommender.rank(query)
    parts = recommender.influences(np.array([entry.item for entry in entries]), query)
    assert parts.sum(axis=0) == pytest.approx([entry.score for entry in entries], rel=1e-5)
    for text, column in zip(explain(recommender, entries, query), parts.T, strict=True):
        named = {item for item in ratings if film_data.items[item].title in text}
        assert named
        assert (
            named
            <= {item for item, part in zip(ratings, column, strict=True) if part > 0 and ratings[item] > 3}
            or "how you rated" in text
        )
    without = scores_of(recommender, {7: 4, 20: 1, 31: 5})
    without.pop(0, None)
    assert scores_of(recommender, ratings, weights={0: 0}) == pytest.approx(without)


@pytest.mark.parametrize(
    ("style", "template", "expected"),
    [
        ("attributes", "", ["Shares War with A, which you liked"] * 2 + ["Rated by 2 of 4 people"]),
        ("popularity", "", ["Rated by 3 of 4 people", "Rated by 2 of 4 people", "Rated by 2 of 4 people"]),
        (
            "template",
            "{title}: {genres}, like {because} {0.x}",
            ["B: War, like A {0.x}", "C: War, Drama, like A {0.x}", "Rated by 2 of 4 people"],
        ),
        ("template", "By {director}", ["Because you liked A"] * 2 + ["Rated by 2 of 4 people"]),
    ],
)
def test_each_style_says_only_what_holds_of_the_item(tiny, style, template, expected):
    recommender, query = build(tiny, "item_knn"), Query({0: 5}, {0}, 3, 1)
    assert explain(recommender, recommender.recommend(query), query, style, template) == expected


@pytest.mark.slow
def test_explicit_factorisation_says_liked_only_where_more_stars_would_raise_the_item(film_data):
    recommender, rng, named = fitted(film_data, "explicit_mf"), np.random.default_rng(1), 0
    for _ in range(30):
        ratings = {int(item): int(rng.integers(3, 6)) for item in rng.choice(film_data.most_rated[:80], 8)}
        query = Query(ratings, set(ratings), 5, 1)
        entries = recommender.rank(query)
        for entry, text in zip(entries, explain(recommender, entries, query), strict=True):
            for item in (item for item in ratings if "liked" in text and film_data.items[item].title in text):
                factors, named = recommender.arrays["factors"], named + 1
                rated = factors[sorted(ratings)]
                pull = factors[entry.item] @ np.linalg.solve(rated.T @ rated + 12 * np.eye(32), factors[item])
                assert pull > 0
    assert named > 100


@pytest.mark.slow
def test_on_held_out_ratings_the_learners_beat_the_baselines(db, movielens):
    learners = ["item_knn", "user_knn", "ease", "implicit_mf"]
    evaluation = evaluate(storage.save("ml", movielens), "popular", "explicit_mf", *learners, max_users=200)
    metrics = {key: entry["metrics"] for key, entry in board(evaluation).items()}
    for kind in learners:
        assert metrics[kind]["ndcg@10"]["estimate"] > metrics["popular"]["ndcg@10"]["estimate"] > 0.1
    assert metrics["explicit_mf"]["rmse"]["estimate"] < evaluation.results["rating_baseline"]["rmse"] - 0.05
