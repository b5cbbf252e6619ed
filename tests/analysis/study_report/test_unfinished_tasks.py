"""Attempts that were given up or timed out never look fast, and never drop out of a rate."""

import json

import numpy as np
import pytest
from scipy import stats

from analysis.data import task_times, wide
from analysis.data.dataset import Dataset
from studies.models import Visit
from tests.support.designs import CONSENT, PICK, block, design, factor, publish
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films")

CROWD = design()["recommenders"][:1]


@pytest.mark.parametrize(("limit", "score"), [(None, 35), (60, 60)])
def test_a_give_up_in_a_repeated_task_is_scored_as_the_slowest(report, time, limit, score):
    steps = [CONSENT, block("w", {**PICK, "allow_give_up": True, "time_limit_seconds": limit})]
    study = publish(design(factors=[factor("w", "within", "x", "y")], steps=steps, recommenders=CROWD))
    seconds = {"x": [20, 22, 24, 26, 35], "y": [2, 3, 2, 25, 30]}
    for number in range(5):
        visitor = Visitor().submit()
        for _ in range(2):
            spent = seconds[Visit.objects.latest("pk").levels["w"]][number]
            time.advance(seconds=spent)
            visitor.submit("give_up" if spent < 5 else "", _active_ms=1000 * spent, _hidden_ms=0)
    scored = [score, score, score, 25, 30]

    page, results = report(study)
    outcome = results["outcomes"]["pick.seconds"]
    [pair] = outcome["comparison"]["effects"][0]["contrasts"]
    assert pair["interval"]["estimate"] == pytest.approx(stats.gmean(scored) / stats.gmean(seconds["x"]))
    assert pair["p"] == pytest.approx(stats.ttest_rel(np.log(scored), np.log(seconds["x"])).pvalue)
    assert [(cell["attempts"], cell["finished"]) for cell in outcome["finishes"]] == [(5, 5), (5, 2)]
    assert outcome["finishes"][1]["times"]["centre"]["estimate"] == pytest.approx(750**0.5)
    cell = results["tasks"][0]["cells"][1]
    assert (cell["median_seconds"], cell["median_finished_seconds"]) == (score, 27.5)
    assert "Completion, and the times of those who finished" in page.text
    assert "less time is not success" not in page.text
    dataset = Dataset(study, "live")
    for name in ("seconds", "active_seconds"):
        assert [row[f"pick.{name}.y"] for row in wide.rows(dataset)] == scored
    assert [row["seconds"] for row in dataset.tasks() if row["condition"] == "y"] == seconds["y"]


@pytest.mark.parametrize(
    ("attempts", "expected"),
    [
        ([(5, False, 30), (31, False, 30), (40, True, 90)], [90, 90, 40]),
        ([(500, False, None), (40, True, None), (None, False, None)], [40, 40, None]),
        ([(5, False, None), (9, False, None)], [9, 9]),
    ],
)
def test_scores_with_unlike_limits_a_slow_give_up_or_no_finish(attempts, expected):
    rows = [dict(zip(("seconds", "completed", "time_limit_seconds"), each, strict=True)) for each in attempts]
    assert task_times.scores(rows, "seconds") == expected


def test_an_unfinished_prototype_is_a_failure(results_of, time):
    results = [
        {"key": "success", "kind": "binary"},
        {"key": "stuck", "kind": "binary", "if_unfinished": "yes"},
        {"key": "taps"},
    ]
    step = {"key": "try", "type": "prototype", "url": "https://example.org", "time_limit_seconds": 30}
    study = publish(design(steps=[CONSENT, {**step, "results": results}], recommenders=[]))
    sent = json.dumps({"values": {"success": True, "stuck": False, "taps": 4}})
    for seconds, action, result in [(5, "", sent), (31, "", ""), (31, "", sent), (5, "give_up", "")]:
        visitor = Visitor().submit()
        time.advance(seconds=seconds)
        assert visitor.submit(action, _result=result).outcome == "completed"
    Visitor().submit()

    outcomes = results_of(study)["outcomes"]
    overall = [outcomes[f"try.result_{each['key']}"]["comparison"]["overall"] for each in results]
    assert [(each["n"], each["centre"]["estimate"]) for each in overall] == [(4, 0.25), (4, 0.75), (1, 4)]
    assert [row.get("result_success") for row in Dataset(study, "live").tasks()] == [1, 0, 0, 0, None]
