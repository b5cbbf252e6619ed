"""The metrics against pytrec_eval, scikit-learn, SciPy and cases worked by hand."""

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from analysis.metrics import Confusion, beyond_accuracy, confusion, rating_errors, roc, runs, score_lists
from analysis.metrics.prediction import false_positive_rates

# "9" sorts after "10" as text, and "é" after "z".
ITEMS = st.sampled_from(["1", "2", "9", "10", "11", "007", "a", "B", "z", "é"])
USERS = st.sampled_from(["u1", "u2", "3", "40"])


def table(nested, column):
    rows = [(user, item, value) for user, values in nested.items() for item, value in values.items()]
    return pd.DataFrame(rows, columns=["user", "item", column])


def by_trec(run, truth, k):
    names = {"ndcg_cut": "ndcg", "P": "precision", "recall": "recall", "success": "hit_rate"}
    wanted = {f"{theirs}_{k}": f"{ours}@{k}" for theirs, ours in names.items()} | {
        "map": "map",
        "recip_rank": "mrr",
    }
    results = pytrec_eval.RelevanceEvaluator(
        truth, {f"{name}.{k}" for name in names} | {"map", "recip_rank"}
    ).evaluate(run)
    users = [user for user, values in truth.items() if max(values.values()) > 0]
    return {
        user: {ours: results.get(user, {}).get(theirs, 0) for theirs, ours in wanted.items()}
        for user in users
    }


def assert_same(ours, theirs):
    assert sorted(ours.users) == sorted(theirs)
    for name in next(iter(theirs.values()), ()):
        expected = [theirs[user][name] for user in ours.users]
        assert ours.per_user[name] == pytest.approx(expected, abs=1e-12), name
        assert ours.metrics[name] == pytest.approx(np.mean(expected), abs=1e-12)


@given(
    st.dictionaries(USERS, st.dictionaries(ITEMS, st.integers(-2, 4).map(lambda n: n / 2), min_size=1)),
    st.dictionaries(USERS, st.dictionaries(ITEMS, st.integers(0, 3), min_size=1), min_size=1),
    st.integers(1, 12),
    st.integers(0, 99),
)
def test_ranking_metrics_equal_trec_evals_with_ties_grades_and_any_order(run, truth, k, seed):
    ours = score_lists(table(run, "score").sample(frac=1, random_state=seed), table(truth, "relevance"), k)
    assert_same(ours, by_trec(run, truth, k))
    precision, recall = ours.per_user[f"precision@{k}"], ours.per_user[f"recall@{k}"]
    assert ours.per_user[f"f1@{k}"] * (precision + recall) == pytest.approx(2 * precision * recall)


@pytest.mark.parametrize("shape", ["sorted", "tied", "shuffled"])
def test_lists_that_cross_blocks_and_whole_number_ids(monkeypatch, shape):
    monkeypatch.setattr(runs, "_BLOCK", 64)
    rng, run, truth = np.random.default_rng(0), {}, {}
    for user in rng.permutation(60).tolist():
        items = rng.permutation(300)[: rng.choice([1, 5, 63, 64, 200])].tolist()
        run[str(user)] = {
            str(item): float(-(rank // (1 if shape == "sorted" else 3))) for rank, item in enumerate(items)
        }
        truth[str(user + 3)] = {str(item): int(rng.integers(3)) for item in rng.permutation(300)[:40]}
    rows = table(run, "score").astype({"user": int, "item": int})
    rows = rows.sample(frac=1, random_state=0) if shape == "shuffled" else rows
    ours = score_lists(rows, table(truth, "relevance"), 7)
    assert_same(ours, by_trec(run, truth, 7))
    assert (ours.without_list, ours.left_out) == (3, 3)


def test_the_worked_ranking():
    run = pd.DataFrame({"user": "u", "item": list("abcde"), "score": [5, 4, 3, 2, 1]})
    results = score_lists(run, pd.DataFrame({"user": "u", "item": list("cex")}), 5).metrics
    expected = {"precision@5": 0.4, "recall@5": 2 / 3, "f1@5": 0.5, "ndcg@5": 0.416181, "hit_rate@5": 1}
    assert results == pytest.approx(expected | {"map": (1 / 3 + 2 / 5) / 3, "mrr": 1 / 3}, abs=1e-6)
    assert results["ndcg@5"] == pytest.approx(0.886853 / 2.130930, abs=1e-6)


@pytest.mark.parametrize(
    ("counts", "rates"),
    [
        ((2, 3, 2, 3), (0.5, 0.4, 0.5, 4 / 9, 0.5, 0.5, 0.5)),
        ((7, 2, 3, 11), (18 / 23, 7 / 9, 0.7, 14 / 19, 2 / 13, 11 / 13, 0.3)),
        ((0, 0, 0, 5), (1, None, None, None, 0, 1, None)),
    ],
)
def test_worked_confusion_matrices(counts, rates):
    assert list(Confusion(*counts).rates.values()) == pytest.approx(rates)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=1, max_size=40))
def test_classification_equals_scikit_learns(cases):
    actual, scores = map(np.array, zip(*cases, strict=True))
    ours, (tn, fp, fn, tp) = (
        confusion(actual, scores > 3),
        sk.confusion_matrix(actual, scores > 3, labels=[0, 1]).ravel(),
    )
    assert ours == Confusion(tp, fp, fn, tn)
    assert ours.rates["accuracy"] == pytest.approx(sk.accuracy_score(actual, scores > 3))
    rates = sk.precision_recall_fscore_support(actual, scores > 3, average="binary", zero_division=np.nan)
    for name, theirs in zip(("precision", "recall", "f1"), rates, strict=False):
        assert ours.rates[name] == (None if np.isnan(theirs) else pytest.approx(theirs))
    if len(set(actual)) == 1:
        assert roc(actual, scores) is None
        return
    curve, (across, up, _) = roc(actual, scores), sk.roc_curve(actual, scores, drop_intermediate=False)
    assert (curve.false_positive_rates, curve.true_positive_rates) == (
        pytest.approx(across),
        pytest.approx(up),
    )
    assert curve.auc == pytest.approx(sk.auc(across, up))
    from_ranks = 1 - false_positive_rates(np.flatnonzero(actual) + 1, len(actual)).mean()
    assert from_ranks == pytest.approx(sk.roc_auc_score(actual, -np.arange(len(actual))))


@given(st.lists(st.tuples(st.integers(1, 10), st.floats(0, 10)), min_size=1, max_size=30))
def test_rating_errors_equal_scikit_learns(cases):
    actual, predicted = zip(*cases, strict=True)
    ours = rating_errors(actual, predicted)
    theirs = (sk.mean_absolute_error, sk.mean_squared_error, sk.root_mean_squared_error)
    assert [ours.mae, ours.mse, ours.rmse] == pytest.approx([metric(actual, predicted) for metric in theirs])
    assert ours.r2 == (pytest.approx(sk.r2_score(actual, predicted)) if len(set(actual)) > 1 else None)


@given(st.lists(st.integers(0, 20), min_size=1, max_size=30).filter(any))
def test_gini_is_half_the_relative_mean_difference(counts):
    differences = np.abs(np.subtract.outer(counts, counts)).mean()
    assert beyond_accuracy.gini(np.array(counts)) == pytest.approx(differences / 2 / np.mean(counts))


def test_undefined_is_not_zero():
    run = pd.DataFrame({"user": [1], "item": [1], "score": [1]})
    assert set(score_lists(run, run.assign(relevance=0)).metrics.values()) == {None}
    assert set(score_lists(run[:0], run).metrics.values()) == {0}
    assert rating_errors([], []).rmse is None
    assert beyond_accuracy.gini(np.zeros(3)) is beyond_accuracy.coverage(np.zeros(3)) is None


def test_imbalance_is_warned_of():
    assert "“not relevant” would score 0.9500" in Confusion(1, 1, 4, 94).warning
    assert "“relevant” would score 0.9000" in Confusion(80, 5, 10, 5).warning
    assert Confusion(30, 10, 10, 50).warning is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"item": [5, 5]}, "the user '1' has the item '5' twice"),
        ({"score": [1, np.nan]}, "a row has no score"),
        ({"user": ["a", None]}, "a row has no user"),
    ],
)
def test_a_faulty_run_is_refused(change, message):
    run = pd.DataFrame({"user": [1, 1], "item": [5, 6], "score": [2, 1]})
    with pytest.raises(ValueError, match=message):
        score_lists(run.assign(**change), run)
