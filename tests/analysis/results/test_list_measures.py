import csv
import json
import math
from itertools import combinations
from statistics import fmean

import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.data.dataset import Dataset
from analysis.exports import csv_files
from analysis.metrics import ranking
from analysis.study_report import files
from core.background.jobs import no_progress
from studies.models import Visit
from studies.steps.rank import agreement
from tests.support.designs import CONSENT, PICK, TASTES, design, publish
from tests.support.visitor import Visitor


def test_the_worked_case():
    hits = [False, False, True, False, True]
    assert (ranking.precision(hits, 5), ranking.precision(hits[:3], 5)) == (0.4, 0.2)
    assert ranking.ndcg(hits, [1, 1, 1], 5) == pytest.approx(0.416181, abs=1e-6)
    assert ranking.ndcg([0, 0], [0, 0], 2) is None


@given(
    st.lists(st.integers(0, 3), min_size=1, max_size=12).filter(any), st.integers(1, 12), st.integers(1, 10)
)
def test_precision_and_ndcg_equal_trec_eval_s(gains, listed, k):
    run = {"u": {str(item): float(-item) for item in range(min(listed, len(gains)))}}
    truth = {"u": {str(item): gain for item, gain in enumerate(gains)}}
    expected = pytrec_eval.RelevanceEvaluator(truth, {f"P.{k}", f"ndcg_cut.{k}"}).evaluate(run)["u"]
    assert ranking.precision([gain > 0 for gain in gains[:listed]], k) == pytest.approx(expected[f"P_{k}"])
    assert ranking.ndcg(gains[:listed], gains, k) == pytest.approx(expected[f"ndcg_cut_{k}"])


@given(st.lists(st.integers(1, 5), min_size=2, max_size=9).filter(lambda places: len(set(places)) > 1))
def test_agreement_equals_scipy_s_tau(places):
    assert agreement(places) == pytest.approx(stats.kendalltau(range(len(places)), places).statistic)


def jaccard(one, other):
    one, other = (set(item.attributes["genres"]) for item in (one, other))
    return 1 - len(one & other) / len(one | other)


def table(folder, name):
    return list(csv.DictReader((folder / f"{name}.csv").read_text("utf-8-sig").splitlines()))


def test_a_rated_list_s_measures_reach_the_export_and_the_report(films, time, tmp_path):
    rate = {**PICK, "key": "judge", "type": "rate", "shuffle": True}
    study = publish(design(steps=[CONSENT, TASTES, rate], analysis={"primary": ["judge.diversity"]}))
    visitor = Visitor().submit()
    profile = [films.items.get(key=name[7:]) for name in visitor.rating_fields[:3]]
    names = visitor.submit().rating_fields
    items = list(films.items.filter(key__in=[name[7:] for name in names]).order_by("-rater_count", "index"))
    time.advance(seconds=5)
    visitor.submit(
        **{f"rating_{i.key}": s for i, s in zip(items, ["2", "no_opinion", "4", "3", "5"], strict=True)}
    )

    unexpected = [min(jaccard(item, known) for known in profile) for item in items]
    expected = {
        "mean_rating": 3.5,
        "precision": 2 / 4,
        "ndcg": (1 / math.log2(3) + 1 / math.log2(5)) / (1 + 1 / math.log2(3)),
        "popularity": fmean(item.rater_count / 800 for item in items),
        "novelty": fmean(-math.log2((item.rater_count + 1) / 801) for item in items),
        "diversity": fmean(jaccard(*pair) for pair in combinations(items, 2)),
        "unexpectedness": fmean(unexpected),
        "serendipity": (unexpected[2] + unexpected[4]) / 4,
    }
    csv_files.write(Dataset(study, "live"), tmp_path)
    for row, prefix in (
        (table(tmp_path, "tasks")[0], ""),
        (table(tmp_path, "lists")[1], ""),
        (table(tmp_path, "wide")[0], "judge."),
    ):
        assert {name: float(row[prefix + name]) for name in expected} == pytest.approx(expected)
        assert float(row[prefix + "response_ms"]) > 0
    files.write(study, "live", tmp_path, no_progress)
    results = json.loads((tmp_path / "results.json").read_text())
    centres = {
        each["name"]: each["comparison"]["overall"]["centre"]["estimate"] for each in results["outcomes"]
    }
    assert {name: centres[f"judge.{name}"] for name in ("diversity", "ndcg")} == pytest.approx(
        {name: expected[name] for name in ("diversity", "ndcg")}
    )
    assert results["tasks"][0]["lists"][0]["coverage"] == 5 / 300


@pytest.mark.slow
def test_side_by_side_picks_are_decoded_and_tested_with_overlap_and_coverage(
    films, time, tmp_path, seeded_testers
):
    keys = list(films.items.values_list("key", flat=True)[:7])
    recommenders = [
        {"key": "one", "type": "fixed", "items": keys[:4]},
        {"key": "two", "type": "fixed", "items": keys[3:]},
    ]
    step = {
        "key": "pair",
        "type": "compare",
        "between": ["one", "two"],
        "allow_no_opinion": True,
        "questionnaire": "q",
    }
    questions = [
        {"key": key, "type": "versus", "text": "?", "construct": "appeal", "reversed": key == "dull"}
        for key in ("fun", "dull")
    ]
    page = {"key": "q", "constructs": [{"key": "appeal"}], "questions": questions}
    study = publish(design(recommenders=recommenders, questionnaires=[page], steps=[CONSENT, step]))
    for wanted in ["two"] * 7 + ["one", None]:
        visitor = Visitor().submit()
        sides = Visit.objects.latest("pk").sides.split()
        time.advance(seconds=5)
        side = sides.index(wanted) if wanted else 0.5
        visitor.submit(_list="ab"[side] if wanted else "none", fun=int(1 + 4 * side), dull=int(4 - 2 * side))
    files.write(study, "live", tmp_path, no_progress)
    [task] = json.loads((tmp_path / "results.json").read_text())["tasks"]
    [pair] = task["side_by_side"]["pairs"]
    assert (pair["pages"], pair["picks"], pair["p_holm"]) == (
        9,
        [1, 7],
        pytest.approx(stats.binomtest(7, 8).pvalue),
    )
    assert [(cell["means"]["overlap"], cell["coverage"], cell["picked"]) for cell in task["lists"]] == [
        (0.25, 4 / 300, 1),
        (0.25, 4 / 300, 7),
    ]
    [(measure, [lead])] = task["side_by_side"]["scales"]
    expected, [contrast] = (
        stats.ttest_1samp([1.5] * 7 + [-1.5, 0], 0),
        lead["comparison"]["effects"][0]["contrasts"],
    )
    assert (measure["name"], contrast["later"], lead["picks"]) == ("appeal", "two", [1, 7])
    assert [contrast["interval"][part] for part in ("estimate", "low", "high")] == pytest.approx(
        [1, *expected.confidence_interval()]
    )
    assert lead["p_holm"] == pytest.approx(expected.pvalue)
    first, *_, undecided = (row for row in Dataset(study, "live").answers() if row["question"] == "fun")
    assert [(row["favours"], row["margin"]) for row in (first, undecided)] == [("two", 2), (None, 0)]
    assert "7 to 1" in (tmp_path / "report.html").read_text()
