"""Lists and predictions that other tools made."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError, call_command
from scipy.stats import binomtest
from sklearn import metrics as sk

from analysis.models import Evaluation
from analysis.offline import run_files
from core.tables.uploads import Upload
from tests.support.evaluations import board

RUN = "user,item,score\nu,a,5\nu,b,4\nu,c,3\nu,d,2\nu,e,1\n"
TRUTH = "user,item\nu,c\nu,e\nu,x\n"


@pytest.fixture
def score(tmp_path):
    def run(lists, truth, *more):
        for name, content in (("run.csv", lists), ("truth.csv", truth)):
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        out = io.StringIO()
        call_command(
            "score",
            "--run",
            tmp_path / "run.csv",
            "--truth",
            tmp_path / "truth.csv",
            "--json",
            *more,
            stdout=out,
        )
        return json.loads(out.getvalue())

    return run


@pytest.mark.parametrize(
    ("run", "truth"),
    [
        (RUN, TRUTH),
        (
            "".join(f"u Q0 {item} 9 {5 - at} mine\r\n" for at, item in enumerate("abcde")),
            "u 0 c 1\nu 0 e 1\nu 0 x 1\nu 0 a 0\n",
        ),
        (
            "Item ID;Rank;User ID\ne;5;u\na;1;u\nb;2;u\nd;4;u\nc;3;u\n".encode("utf-16"),
            "userId\tmovieId\trating\nu\tc\t4\nu\te\t5\nu\tx\t5\nu\ta\t1\nu\tb\t3\n",
        ),
        (RUN + "u,f,-inf\n", "u\tc\t4.0\t881250949\nu\te\t5.0\t881250950\nu\tx\t4.5\t881250951\n"),
        (
            "user,item,prediction,rank\nu,a,1,1\nu,b,1,2\nu,c,4,3\nu,d,1,4\nu,e,5,5\n",
            "user,item,rating\nu,c,4\nu,e,5\nu,x,4\n",
        ),
        (
            "".join(
                f'{{"user": "u", "score": {5 - at}, "item": "{item}"}}\n' for at, item in enumerate("abcde")
            ),
            TRUTH,
        ),
        (RUN.partition("\n")[2], "u,c,1\nu,e,1\nu,x,1\n"),
        ("user,item\nu,a\nu,b\nu,c\nu,d\nu,e\n", "user,item,relevant\nu,c,TRUE\nu,e,true\nu,x,yes\nu,a,no\n"),
    ],
)
def test_the_worked_case_in_every_form(score, run, truth):
    result = score(run, truth, "--k", 5)["metrics"]
    assert [result[name] for name in ("precision@5", "recall@5", "ndcg@5", "mrr")] == pytest.approx(
        [0.4, 2 / 3, 0.416181, 1 / 3], abs=1e-6
    )


def test_ids_are_text_and_a_user_without_a_list_counts_as_zero(score):
    result = score("user,item,score\n1,007,1\n2,7.0,1\n9,7,1\n", "user,item\n1,7\n2,7\n3,7\n")
    assert result["metrics"]["mrr"] == pytest.approx(1 / 3)
    assert result["warnings"] == ["run has no list for 1 of 3 users, who count as 0."]
    assert set(score(RUN, "user,item,relevance\nu,a,0\n")["metrics"].values()) == {None}


@pytest.mark.parametrize(
    ("run", "truth", "message"),
    [
        (RUN + "\nu,b,0\n", TRUTH, "run.csv, line 8: the user 'u' has the item 'b' twice"),
        (RUN, TRUTH + "u,c\n", "truth.csv, line 5: the user 'u' has the item 'c' twice"),
        (RUN + "u,f,high\n", TRUTH, "line 7: the score 'high' is not a number"),
        (RUN + "u,f,nan\n", TRUTH, "line 7: the score 'nan' is not a number"),
        (RUN + "u,f,1_0\n,g,1\n", TRUTH, "line 7: the score '1_0' is not a number"),
        (RUN + "u,f,inf\n", TRUTH, "line 7: the score 'inf' is not a number"),
        (RUN + "u,f\nu,g,1,2\n", TRUTH, "line 7: the row has 2 cells"),
        (RUN + ",f,1\n", TRUTH, "line 7: the user is missing"),
        ("u,a,1\nu,b,2\n", TRUTH, "could be a score or a rank"),
        ("who,what,how\nu,a,9\n", TRUTH, "no header row"),
        (RUN, "user,item,rating\nu,a,564\n", "not out of 5 or 10"),
        ("user,item,score\n", TRUTH, "run.csv has no rows"),
        ("who,what\na,b\n", TRUTH, "no header row with the columns user, item"),
        ("u Q0 a 1 1 t\nu Q0 b 2 1\n", TRUTH, "line 2: a TREC line has 6 fields here, not 5"),
        ("user,item,prediction\nu,a,3\n", TRUTH, "needs a rating column"),
        ("user,item,prediction\nv,a,3\n", "user,item,rating\nu,a,3\n", "Do they use the same ids"),
    ],
)
@pytest.mark.parametrize("batch_rows", [100, 1], ids=["small", "large"])
def test_a_faulty_file_is_refused_with_its_line(score, monkeypatch, run, truth, message, batch_rows):
    monkeypatch.setattr(run_files, "_BATCH_ROWS", batch_rows)
    with pytest.raises(CommandError, match=message):
        score(run, truth)


@pytest.mark.slow
def test_predictions_equal_scikit_learns_and_missing_ones_are_told(score, tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"user": np.arange(200) // 5, "item": np.arange(200) % 7, "rating": rng.integers(1, 6, 200)}
    )
    rows["prediction"] = rows["rating"] + rng.normal(size=200)
    covered = rows[3:]
    result = score(
        covered.drop(columns="rating")[::-1].to_csv(index=False),
        rows.drop(columns="prediction").to_csv(index=False),
        "--relevant-from",
        4,
        "--at-most",
        "rmse=0.5",
        "--out",
        tmp_path / "out",
    )
    actual, predicted = covered["rating"], covered["prediction"]
    expected = [
        sk.root_mean_squared_error(actual, predicted),
        sk.r2_score(actual, predicted),
        sk.f1_score(actual >= 4, predicted >= 4),
        sk.roc_auc_score(actual >= 4, predicted),
    ]
    assert [result["metrics"][name] for name in ("rmse", "r2", "f1", "auc")] == pytest.approx(expected)
    assert "no prediction for 3 of 200" in result["warnings"][0]
    assert result["passes"] == {"run": False}
    rmse = json.loads((tmp_path / "out/results.json").read_text())["leaderboard"][0]["metrics"]["rmse"]
    # For normal errors, the standard error of the RMSE is about RMSE / sqrt(2n).
    assert rmse["high"] - rmse["low"] == pytest.approx(2 * 1.96 * expected[0] / 394**0.5, rel=0.25)


@pytest.mark.parametrize(
    ("odd", "last_row"),
    [
        ("", (4, "2", "8", -2)),
        ("NA,null,1\n", (5, "NA", "null", 1)),
        ("5,7.0,1\n", (5, "5", "7", 1)),
        ('5,"x",1\n', (5, "5", "x", 1)),
        ("\n5,x,1\n", (6, "5", "x", 1)),
        (",,\n\n\n5,x,1\n", (8, "5", "x", 1)),
        (" 5 ,é,1", (5, "5", "é", 1)),
        ("5,x,-inf\n", (5, "5", "x", -np.inf)),
        (",,\n5,x,1\n", (6, "5", "x", 1)),
        ("5,x,1,\n", (5, "5", "x", 1)),
    ],
)
def test_a_large_file_reads_as_a_small_one(monkeypatch, odd, last_row):
    upload = Upload(("user,item,score\r\n1,007,0.1\r\n1,7,1e-3\r\n2,8,-2\r\n" + odd).encode(), "run")
    whole = list(run_files.read_run(upload).rows.itertuples())
    monkeypatch.setattr(run_files, "_BATCH_ROWS", 1)
    monkeypatch.setattr("core.tables.table._ROWS_AT_ONCE", 2)
    if not odd:
        monkeypatch.delattr("core.tables.table.Table.batches")
    assert list(run_files.read_run(upload).rows.itertuples()) == whole
    assert (whole[:2], whole[-1]) == ([(2, "1", "007", 0.1), (3, "1", "7", 0.001)], last_row)


@pytest.mark.parametrize("start", ["user,item\r", 'A "title\n\nuser,item\n'])
def test_a_large_file_loses_no_row_below_an_unusual_header(monkeypatch, start):
    monkeypatch.setattr(run_files, "_BATCH_ROWS", 1)
    rows = run_files.read_run(Upload(f"{start}u,a\nu,b\n".encode(), "run")).rows
    assert (rows["item"].tolist(), rows.index[-1]) == (["a", "b"], len(start.splitlines()) + 2)


@pytest.mark.slow
def test_lists_on_a_written_split_score_as_they_did_inside(films, score, tmp_path):
    call_command(
        "evaluate",
        "films",
        "--recommender",
        "popular",
        "--skip",
        "all",
        "--max-users",
        60,
        "--out",
        tmp_path,
        "--write-split",
        stdout=io.StringIO(),
    )
    train, test = pd.read_csv(tmp_path / "train-1.csv"), pd.read_csv(tmp_path / "test-1.csv")
    counts = (
        train["item"].value_counts().reindex(range(1, 301), fill_value=0) - np.arange(300) / 300
    ).rename("score")
    run = test[["user"]].drop_duplicates().merge(counts.rename_axis("item").reset_index(), "cross")
    run = run.merge(train, "left").query("rating.isna()").drop(columns="rating")
    result = score(run.to_csv(index=False), test.to_csv(index=False), "--catalogue", "films")["metrics"]
    inside = board(Evaluation.objects.get())["popular"]["metrics"]
    for name in ("ndcg@10", "recall@10", "map", "mrr", "coverage", "gini", "diversity", "serendipity"):
        assert result[name] == pytest.approx(inside[name]["estimate"]), name


def test_a_win_with_every_user_is_clear_and_a_threshold_that_cannot_apply_is_told(score, tmp_path):
    run = "user,item,model\n" + "".join(f"{user},x,good\n{user},y,bad\n" for user in range(10))
    result = score(
        run, "user,item\n" + "".join(f"{n},x\n" for n in range(10)), "--out", tmp_path, "--at-least", "gini=0"
    )
    assert "Gini was not measured for any of these, so none meets its threshold." in result["warnings"]
    assert json.loads((tmp_path / "results.json").read_text())["pairs"][0]["p"] == binomtest(10, 10).pvalue
    assert "It is clearly ahead of bad." in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_the_command_and_its_report_agree_on_a_threshold_for_the_auc_of_predictions(score, tmp_path):
    actual, predicted = [5, 4, 2, 1], [4.5, 3, 3.2, 1]
    run, truth = (
        pd.DataFrame({"user": list("uuvv"), "item": list("abab"), name: values}).to_csv(index=False)
        for name, values in (("prediction", predicted), ("rating", actual))
    )
    result = score(run, truth, "--at-least", "auc=0.7", "--out", tmp_path)
    [entry] = json.loads((tmp_path / "results.json").read_text())["leaderboard"]
    assert (result["passes"], entry["passes"], result["warnings"]) == ({"run": True}, True, [])
    assert entry["verdicts"][0]["value"] == pytest.approx(sk.roc_auc_score([1, 1, 0, 0], predicted))
    assert "First hits, and the whole ranking" not in (tmp_path / "report.html").read_text()


def test_a_run_without_the_metric_that_orders_the_table_comes_last(tmp_path):
    files = {
        "lists": "user,item,score\nu,a,1\n",
        "far": "user,item,prediction\nu,a,1\n",
        "near": "user,item,prediction\nu,a,4\n",
        "truth": "user,item,rating\nu,a,5\n",
    }
    arguments, out = ["--rank-by", "rmse"], io.StringIO()
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text)
        arguments += ["--truth" if name == "truth" else "--run", tmp_path / f"{name}.csv"]
    call_command("score", *arguments, stdout=out)
    assert [line.split()[0] for line in out.getvalue().splitlines()[1:4]] == ["near", "far", "lists"]


def test_a_leaderboard_by_rmse_says_who_is_clearly_ahead(score, tmp_path):
    rows = (
        f"{user},x,{3 + miss + user / 100},{name}\n"
        for user in range(20)
        for name, miss in (("near", 0.1), ("far", 1))
    )
    truth = "user,item,rating\n" + "".join(f"{user},x,3\n" for user in range(20))
    score("user,item,prediction,model\n" + "".join(rows), truth, "--out", tmp_path)
    assert "It is clearly ahead of far." in (tmp_path / "report.html").read_text()
