import io
import json

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.multitest import multipletests

from analysis.offline import plan, running
from analysis.offline.checks import attacks, clusters
from analysis.offline.splits import Splitter
from catalogues import storage
from catalogues.data import ItemData, Ratings, Source
from catalogues.recommenders import RECOMMENDERS
from core.background import jobs
from core.background.jobs import no_progress
from core.errors import InputError
from core.models import Job
from tests.support.evaluations import board, evaluate, file_of, start, work

pytestmark = pytest.mark.slow


def users_of(evaluation):
    return pd.read_csv(io.StringIO(file_of(evaluation, "users.csv")))


def test_the_leaderboard_equals_what_other_libraries_make_of_the_same_split(films):
    evaluation = evaluate(films, "popular", "explicit_mf", "item_knn", k=5)
    fold = Splitter(plan.parse(evaluation.settings), storage.load(films.pk).data).fold(0)
    counts, ours = np.bincount(fold.training.items, minlength=300), board(evaluation)["popular"]
    cases = {str(case.user): case for case in fold.cases if len(case.relevant)}
    run = {
        u: {str(i): counts[i] * 300.0 - i for i in range(300) if i not in c.known} for u, c in cases.items()
    }
    truth = {user: dict.fromkeys(map(str, case.relevant), 1) for user, case in cases.items()}
    theirs = pd.DataFrame(
        pytrec_eval.RelevanceEvaluator(
            truth, {"ndcg_cut.5", "P.5", "recall.5", "map", "recip_rank"}
        ).evaluate(run)
    ).T
    for name, own in {
        "ndcg_cut_5": "ndcg@5",
        "P_5": "precision@5",
        "recall_5": "recall@5",
        "map": "map",
        "recip_rank": "mrr",
    }.items():
        # The users are few for such skewed values, so each limit counts one more at its end of the range.
        low, high = (stats.ttest_1samp([*theirs[name], end], 0).confidence_interval() for end in (0, 1))
        expected = {"estimate": theirs[name].mean(), "low": low.low, "high": high.high}
        assert ours["metrics"][own] == pytest.approx(expected)
    classes = {user: [item in truth[user] for item in own] for user, own in run.items()}
    areas = [sk.roc_auc_score(classes[user], list(own.values())) for user, own in run.items()]
    assert ours["metrics"]["auc"]["estimate"] == pytest.approx(np.mean(areas))
    curve = ours["decisions"]["lists"]["roc"]
    assert sk.auc(curve["false_positive_rates"], curve["true_positive_rates"]) == pytest.approx(
        np.mean(areas), abs=0.005
    )
    tops = {user: sorted(own, key=own.get)[-5:] for user, own in run.items()}
    listed = [item in tops[user] for user, own in run.items() for item in own]
    matrix = sk.confusion_matrix(np.concatenate(list(classes.values())), listed)
    cells = ("true_negatives", "false_positives", "false_negatives", "true_positives")
    assert ours["decisions"]["lists"]["counts"] == dict(zip(cells, matrix.ravel(), strict=True))
    assert "Accuracy misleads" in file_of(evaluation, "report.html")
    shown = np.array(list(tops.values()), dtype=int)
    assert ours["metrics"]["coverage"]["estimate"] == len(np.unique(shown)) / 300
    novelty = -np.log2((counts[shown] + 1) / (len(fold.training.user_keys) + 1))
    assert ours["metrics"]["novelty"]["estimate"] == pytest.approx(novelty.mean())
    assert ours["metrics"]["rmse"] is None
    assert (
        board(evaluation)["explicit_mf"]["metrics"]["rmse"]["high"]
        < evaluation.results["rating_baseline"]["rmse"]
    )

    values = users_of(evaluation).pivot(index="user", columns="recommender", values="ndcg@5").dropna()
    pairs = [pair for pair in evaluation.results["pairs"] if pair["metric"] == "ndcg@5"]
    tests = [stats.ttest_rel(values[pair["first"]], values[pair["second"]]).pvalue for pair in pairs]
    assert [pair["p_holm"] for pair in pairs] == pytest.approx(multipletests(tests, method="holm")[1])
    assert "Simulated data" in file_of(evaluation, "report.html")


@pytest.mark.parametrize("split", plan.SPLITS)
def test_random_scores_at_chance_on_real_ratings(db, movielens, split):
    catalogue = storage.save("ml", movielens)
    evaluation = evaluate(catalogue, "random", split=split, folds=2, k=100, max_users=300)
    splitter = Splitter(plan.parse(evaluation.settings), storage.load(catalogue.pk).data)
    cases = [
        case for n in range(splitter.plan.fold_count) for case in splitter.fold(n).cases if len(case.relevant)
    ]
    expected = sum(100 * len(case.relevant) / (9_742 - len(case.known)) for case in cases)
    ours = board(evaluation)["random"]
    assert abs(ours["decisions"]["lists"]["counts"]["true_positives"] - expected) < 3.5 * expected**0.5
    auc = ours["metrics"]["auc"]
    assert abs(auc["estimate"] - 0.5) < auc["high"] - auc["low"]
    assert evaluation.results["users"] == len({case.user for case in cases})
    assert users_of(evaluation)["user"].is_unique


def two_tastes(is_implicit=False):
    """Sixty users like the first thirty items and dislike the rest; forty do the reverse."""
    rng = np.random.default_rng(1)
    is_liked = (np.arange(100) < 60)[:, None] == (np.arange(60) < 30)
    users, items = np.nonzero(
        rng.random((100, 60))
        < np.where(is_liked, np.tile(np.linspace(0.9, 0.2, 30), 2), 0.1 * (not is_implicit))
    )
    values = np.where(is_liked[users, items], rng.integers(4, 6, len(users)), rng.integers(1, 3, len(users)))
    nothing = np.full(len(users), np.nan)
    ratings = Ratings(
        np.arange(100).astype(str),
        users.astype(np.int32),
        items.astype(np.int32),
        nothing if is_implicit else values * 1.0,
        nothing,
    )
    things = [ItemData(f"i{n}", f"Item {n}", {"genres": [f"g{n // 30}", f"h{n % 3}"]}) for n in range(60)]
    return storage.save("planted", Source(things, ratings, "Simulated", simulated=True))


def test_planted_tastes_are_the_clusters(db):
    data = storage.load(two_tastes().pk).data
    found, arrays = clusters.find(plan.Plan(), data, no_progress)
    assert arrays["labels"].tolist() == [0] * 60 + [1] * 40
    points = clusters.tastes(data.load_ratings().likes(60).tocsr(), 0)
    assert found["silhouette"] == pytest.approx(sk.silhouette_score(points, arrays["labels"]))
    assert found["between"] == pytest.approx(
        np.linalg.norm(points[:60].mean(axis=0) - points[60:].mean(axis=0))
    )
    assert found["within"] < found["between"] / 2


def test_clusters_of_noise_say_nothing_of_the_held_out_ratings(db):
    items = np.random.default_rng(0).random((1_500, 20)).argsort()[:, :3].ravel().astype(np.int32)
    nothing = np.full(len(items), np.nan)
    ratings = Ratings(
        np.arange(1_500).astype(str), np.arange(1_500, dtype=np.int32).repeat(3), items, nothing, nothing
    )
    catalogue = storage.save(
        "noise", Source([ItemData(str(n), "", {}) for n in range(20)], ratings, "Simulated")
    )
    rows = users_of(evaluate(catalogue, "popular", k=3, checks=["clusters"], max_users=1_500))
    assert stats.f_oneway(*(own for _, own in rows.groupby("cluster")["ndcg@3"])).pvalue > 0.01


def test_the_further_checks_show_what_each_kind_of_recommender_must_do(db):
    settings = {
        "checks": list(plan.CHECKS),
        "fake_share": 0.6,
        "push": ["i29"],
        "sink": ["i0"],
        "target_ndcg": 0.4,
        "max_users": 40,
    }
    evaluation = evaluate(
        two_tastes(), "popular", "content", "explicit_mf:factors=2,iterations=3", "item_knn", **settings
    )
    checks = {key: entry["checks"] for key, entry in board(evaluation).items()}
    moved = {(key, a["aim"], a["profile"]): a for key, own in checks.items() for a in own["attacks"]}
    for profile in ("random", "average", "bandwagon"):
        before, after = (moved["popular", "push", profile][when] for when in ("before", "after"))
        assert (before["listed"], before["predicted"]) == (0, None)
        assert after["listed"] > 0.9
        for aim, sign in (("push", 1), ("sink", -1)):
            own = moved["explicit_mf", aim, profile]
            assert sign * (own["after"]["predicted"] - own["before"]["predicted"]) > 0.3
    assert len(evaluation.results["detector"]) == 6
    assert checks["content"]["new_items"]["needed"] == 0
    assert checks["popular"]["new_items"]["reached"][:3] == [0, 0, 0]
    assert checks["item_knn"]["new_items"]["reached"][0] == 0 < checks["item_knn"]["new_items"]["reached"][-1]
    trials = checks["explicit_mf"]["trials"]
    assert [trial["iterations"] for trial in trials] == [None] * 4 + [1, 2]
    assert [trial["ratings"] for trial in trials[:4]] == sorted({trial["ratings"] for trial in trials})
    assert checks["popular"]["to_target"] is None
    assert checks["item_knn"]["to_target"]["ndcg"] >= 0.4
    assert board(evaluation)["item_knn"]["metrics"]["model_mb"]["estimate"] == 60 * 60 * 8 / 2**20
    means = users_of(evaluation).query("recommender == 'popular'").groupby("cluster")["ndcg@10"].mean()
    assert [own["centre"]["estimate"] for own in board(evaluation)["popular"]["by_cluster"]] == pytest.approx(
        means.tolist()
    )
    assert means[1] > 0.3 > means[2]


def test_clicks_cannot_sink_an_item(db):
    evaluation = evaluate(two_tastes(is_implicit=True), "user_knn", checks=["robustness"], max_users=20)
    assert "Every use is relevant." in evaluation.results["notes"]
    assert [each["aim"] for each in evaluation.results["detector"]] == ["push"] * 3


def test_the_detector_finds_most_random_fakes_among_real_raters(db, movielens):
    fold = Splitter(plan.Plan(), storage.load(storage.save("ml", movielens).pk).data).fold(0)
    found = attacks.detect(plan.Plan(), "", fold, no_progress)[0]["attacks"]
    assert [each["found"] > 20 and each["fakes"] == 30 for each in found if each["profile"] == "random"] == [
        True
    ] * 2
    assert len(fold.training.user_keys) == 610


def test_a_recommender_that_fails_has_no_figures_and_spoils_nothing(films, monkeypatch, web_server):
    monkeypatch.setattr(RECOMMENDERS["ease"], "fit", lambda spec, data: 1 / 0)
    web_server.replies[:] = [(200, json.dumps({"items": [{"item": "no such"}]}))]
    service = f"ours=http:url={web_server.url}/?key=SECRET,fallback=popular"
    evaluation = evaluate(films, "ease", service, max_users=5, checks=["engineering"])
    found = board(evaluation)
    assert evaluation.passing == ["popular"]
    assert "ZeroDivisionError" in found["ease"]["failure"]
    assert "not in the catalogue" in found["ours"]["failure"]
    assert set(found["ours"]["metrics"].values()) == {None}
    assert "SECRET" not in file_of(evaluation, "results.json") + file_of(evaluation, "report.html")


def test_fixed_lists_are_not_padded_and_a_reranking_keeps_the_whole_catalogue(films):
    found = board(
        evaluate(films, "fixed:items=1|2", "same=rerank:base=item_knn,goal=novelty,weight=0,candidates=20")
    )
    assert found["fixed"]["metrics"]["coverage"]["estimate"] == 2 / 300
    assert found["fixed"]["metrics"]["auc"] is None
    for name in ("ndcg@10", "map", "auc"):
        assert found["same"]["metrics"][name] == found["item_knn"]["metrics"][name]


def test_each_recommender_and_fold_is_a_job_that_can_be_cancelled_and_resumed(films, monkeypatch):
    evaluation = start(films, "popular", "random", split="kfold", folds=2)
    first, second, *rest = evaluation.parts.all()
    assert [part.job.title for part in rest] == ["popular, fold 2", "random, fold 2"]
    jobs.run(first.job_id)
    assert (evaluation.status, evaluation.progress) == ("running", 20)
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "throttled", lambda progress: progress)
        patch.setattr(RECOMMENDERS["random"], "fit", lambda spec, data: running.cancel(evaluation) or {})
        jobs.run(second.job_id)
    work()
    assert evaluation.status == "cancelled"
    assert [part.result is not None for part in evaluation.parts.all()] == [True, False, False, False]
    running.resume(evaluation)
    work()
    Job.objects.filter(pk=first.job_id).update(
        status="queued"
    )  # as if its worker had died at the last moment
    work()
    evaluation.refresh_from_db()
    assert (evaluation.status, evaluation.parts.count()) == ("done", 5)
    again = evaluate(films, "random", split="kfold", folds=2)
    assert board(again)["random"]["metrics"]["ndcg@10"] == board(evaluation)["random"]["metrics"]["ndcg@10"]


@pytest.mark.parametrize(
    ("names", "settings", "message"),
    [
        (["itemknn"], {}, "did you mean 'item_knn'"),
        (["item_knn:neighbours=0"], {}, "item_knn, neighbours: this should be greater"),
        (["ease:lambda"], {}, "write each setting as name=value"),
        (["popular", "popular"], {}, "popular: it is listed twice"),
        (["a=rerank:base=a,goal=novelty"], {}, "building on itself"),
        (["a=rerank:base=b,goal=novelty"], {}, "builds on 'b'"),
        (["http:url=http://example.org/"], {}, "may not call example.org"),
        (["fixed"], {}, "it has no items"),
        ([], {}, "at least one recommender"),
        (["popular"], {"push": ["nope"]}, "no item with the id nope"),
        (["popular"], {"relevant_from": 6}, "the highest is 5"),
        (["popular"], {"thresholds": [{"metric": "ndgc", "at_least": 1}]}, "did you mean 'ndcg'"),
        (["popular"], {"thresholds": [{"metric": "map", "at_least": 1, "at_most": 0}]}, "nothing can have"),
    ],
)
def test_a_faulty_request_starts_nothing(films, names, settings, message):
    with pytest.raises(InputError, match=message):
        start(films, *names, **settings)
    assert not Job.objects.exists()
