import math
from dataclasses import replace

import numpy as np
import pytest

from catalogues import movielens
from catalogues.data import CatalogueData, ItemData, Ratings
from catalogues.recommenders import RECOMMENDERS
from catalogues.recommenders.base import Query
from catalogues.specs import RecommenderSpec


def data_of(items, ratings):
    counts = np.bincount(ratings.items, minlength=len(items))
    return CatalogueData(items, counts, len(ratings.user_keys), False, lambda: ratings)


def build(data, kind, base=None, **settings):
    spec = RecommenderSpec.registry[kind](key="r", type=kind, **settings, **({"base": "b"} if base else {}))
    return RECOMMENDERS[kind](spec, data, RECOMMENDERS[kind].fit(spec, data), [base] if base else [])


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
    settings = {"base": build(film_data, "item_knn"), "goal": goal} if goal else {}
    recommender = build(film_data, kind, **settings)
    query = Query(ratings, {*ratings, *film_data.most_rated[:40].tolist()}, 10, seed=3)
    entries = recommender.recommend(query)
    assert len({entry.item for entry in entries} - query.exclude) == 10
    assert entries == recommender.recommend(query)
    assert all(math.isfinite(entry.score) and recommender.explain(entry, query) for entry in entries)
    nearly_all = replace(query, exclude=set(range(3, 300)))
    assert sorted(entry.item for entry in recommender.recommend(nearly_all)) == [0, 1, 2]


def test_popular_counts_raters_and_says_so(tiny):
    recommender, query = build(tiny, "popular"), Query({}, {0}, 2, 1)
    entries = recommender.recommend(query)
    assert [entry.item for entry in entries] == [1, 2]
    assert recommender.explain(entries[0], query) == "Rated by 3 of 4 people"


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
    explanations = [recommender.explain(entry, query) for entry in entries]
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
    assert recommender.explain(recommender.recommend(query)[0], query) == "Because you liked A"


def test_on_real_ratings_a_star_wars_fan_is_offered_its_sequels(reference):
    source = movielens.read_path(reference / "data/ml-latest-small")
    index = {item.key: place for place, item in enumerate(source.items)}
    offered = ask(build(data_of(source.items, source.ratings), "item_knn"), {index["260"]: 5}, length=2)
    assert set(offered) == {index["1196"], index["1210"]}
