import io
import json

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from analysis.data import report_input
from analysis.models import Evaluation
from analysis.offline import to_study
from analysis.results import stages
from analysis.study_report import offline_comparison
from core.errors import InputError
from studies.versioning import publish_checks, publishing
from studyplatform.simulation.run import simulate
from tests.support.admin import text_of
from tests.support.designs import publish
from tests.support.evaluations import evaluate, file_of, work

pytestmark = pytest.mark.slow

NEW = {"catalogue": "films", "recommenders": ["random", "item_knn"], "split": "holdout", "max_users": 100}


def test_thresholds_decide_who_may_go_on_and_a_late_change_is_told(admin_client):
    page = admin_client.post("/admin/evaluations/new/", NEW | {"ndcg-at_least": "0.1"}).url
    assert "Waiting for a worker" in text_of(admin_client.get(page + "progress/"))
    work()
    assert admin_client.get(page + "progress/").status_code == 204
    assert "item_knn Passes" in (text := text_of(admin_client.get(page)))
    assert "random Fails" in text
    assert (
        admin_client.post(page, {"action": "study", "recommenders": ["random"], "noun": "film"}).status_code
        == 422
    )
    evaluation = Evaluation.objects.get()
    assert "thresholds were changed" not in file_of(evaluation, "report.html")
    admin_client.post(page, {"action": "thresholds", "rmse-at_most": "9"})
    work()
    evaluation.refresh_from_db()
    assert evaluation.passing == []  # neither predicts ratings
    assert "thresholds were changed" in file_of(evaluation, "report.html")
    with pytest.raises(InputError, match="none does"):
        to_study.make(evaluation, ["item_knn"], None)
    admin_client.post(page + "delete/")
    assert default_storage.listdir(f"evaluations/{evaluation.pk}")[1] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": "ten"}, "'ten' is not a whole number"),
        ({"others": "eas"}, "did you mean 'ease'"),
        ({"split": "temporal"}, "needs the time"),
    ],
)
def test_the_form_names_the_cause(admin_client, change, message):
    response = admin_client.post("/admin/evaluations/new/", NEW | change)
    assert (response.status_code, message in text_of(response)) == (422, True)


def test_uploaded_runs_are_compared_and_their_names_stay_text(admin_client):
    def upload(good):
        runs = [
            SimpleUploadedFile("a.trec", good),
            SimpleUploadedFile("b.csv", b"user,item,model\n1,y,=<b>x\n2,y,=<b>x\n"),
        ]
        page = admin_client.post(
            "/admin/evaluations/score/",
            {"runs": runs, "truth": SimpleUploadedFile("t", b"1 0 x 1\n2 0 x 1\n")},
        ).url
        work()
        return text_of(admin_client.get(page))

    assert "a.trec, line 1: the score 'x' is not a number" in upload(b"1 Q0 x 1 x mine\n")
    assert "mine 1.000" in upload(b"1 Q0 x 1 2 mine\n2 Q0 x 1 2 mine\n")
    evaluation = Evaluation.objects.first()
    assert "<b>" not in file_of(evaluation, "report.html")
    assert "\n'=<b>x," in file_of(evaluation, "leaderboard.csv")


def test_the_study_s_report_sets_the_stages_side_by_side(films, admin_user, tmp_path, seeded_testers):
    evaluation = evaluate(films, "random", "close=rerank:base=item_knn,goal=novelty,weight=0.1")
    study = to_study.make(evaluation, ["random", "close"], admin_user)
    assert publish_checks.advice(publishing.publish(study).protocol) == []
    simulate(study, 30, dropout=0, effects=["satisfaction:algorithm=random:5", "novelty:algorithm=random:5"])
    for command, kind in (("report", "html"), ("export", "bundle")):
        call_command(
            command,
            study.slug,
            "--mode",
            "simulated",
            "--format",
            kind,
            "--out",
            tmp_path,
            stdout=io.StringIO(),
        )
    found = {
        each["construct"]: each
        for each in json.loads((tmp_path / "results.json").read_text())["offline"]["constructs"]
    }
    assert [found[name]["pairs"][0]["verdict"] for name in ("Satisfaction", "Novelty")] == [
        "opposite",
        "agree",
    ]
    offline = {entry["key"]: entry["metrics"]["ndcg@10"] for entry in evaluation.results["leaderboard"]}
    assert [level["offline"] for level in found["Satisfaction"]["levels"]] == [
        offline["random"],
        offline["close"],
    ]
    assert (
        "close has a higher NDCG@10 than Random, but testers rated Random higher"
        in (tmp_path / "report.html").read_text()
    )
    call_command("rebuild", tmp_path / "bundle.zip", "--out", tmp_path / "again", stdout=io.StringIO())
    assert "testers rated Random higher" in (tmp_path / "again/report.html").read_text()

    changed = study.draft
    next(spec for spec in changed["recommenders"] if spec["key"] == "item_knn")["neighbours"] = 3
    figures = report_input.offline_figures(study, list(publish(changed).versions.all()))
    assert figures["names"] == {"random": "random"}
    assert "close was not evaluated with the settings" in figures["cautions"][0]


def test_a_difference_counts_only_if_it_is_clear():
    assert [stages.direction(*each) for each in ((-1, 0.01), (1, 0.01), (1, 0.05), (1, None))] == [
        -1,
        1,
        0,
        0,
    ]
    assert [offline_comparison.verdict(*each) for each in ((1, 0), (0, -1), (0, 0))] == [
        "first_only",
        "second_only",
        "neither",
    ]
