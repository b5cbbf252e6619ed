import csv
import json

import pytest

from analysis.data.dataset import Dataset
from analysis.exports import csv_files
from analysis.study_report import files
from core.background.jobs import no_progress
from surveys.models import Answer
from tests.support.designs import CONSENT, OPINION, design, publish
from tests.support.visitor import Visitor

OPTIONS = [{"key": "007", "text": "Bond"}, {"key": "no", "text": "No"}]


def ask(**question):
    page = {"key": "opinion", "questions": [{"key": "q", "text": "Well?", **question}]}
    publish(design(questionnaires=[page], steps=[CONSENT, OPINION]))
    return Visitor().submit()


@pytest.mark.parametrize(
    ("question", "sent", "stored"),
    [
        ({"type": "likert", "points": 11}, "11", 11),
        ({"type": "choice", "options": OPTIONS}, "007", "007"),
        ({"type": "number"}, "0", 0),
        ({"type": "number"}, "-2.50", -2.5),
        ({"type": "number"}, " 2,5", 2.5),
        ({"type": "number"}, "0,125", 0.125),
        ({"type": "text"}, "12", "12"),
        ({"type": "text"}, "null", "null"),
        ({"type": "text", "max_length": 5}, "é\r\n日本😀", "é\n日本😀"),
    ],
)
def test_an_answer_is_stored_raw(films, question, sent, stored):
    ask(**question).submit(q=sent)
    answer = Answer.objects.get()
    assert (answer.value, type(answer.value), answer.missing_reason) == (stored, type(stored), "")


@pytest.mark.parametrize(
    "question", [{"type": t} for t in ("likert", "number", "text")] + [{"type": "choice", "options": OPTIONS}]
)
@pytest.mark.parametrize("required", [True, False])
def test_no_answer_is_refused_or_stored_as_skipped(films, question, required):
    visitor = ask(**question, required=required).submit(q="")
    assert visitor.status == (422 if required else 302)
    assert list(Answer.objects.values_list("value", "missing_reason")) == (
        [] if required else [(None, "skipped")]
    )


@pytest.mark.parametrize(
    ("whole", "sent", "message"),
    [
        (True, "1.5", "Enter a whole number"),
        (False, "ten", "Enter a number"),
        (False, "1,000", "between thousands"),
        (False, "9" * 400, "Enter a number"),
    ],
)
def test_a_doubtful_number_is_refused_even_where_optional(films, whole, sent, message):
    assert message in ask(type="number", whole=whole, required=False).submit(q=sent).text


def test_a_question_s_key_cannot_pass_for_a_part_of_the_form(films):
    assert not ask(type="text", key="errors").page.select(".errors")


BOXED = [
    *OPTIONS,
    {"key": "else", "text": "Else", "other": True},
    {"key": "none", "text": "None", "exclusive": True},
]
SEVERAL = {"type": "multiple", "options": BOXED, "min_choices": 2, "max_choices": 2, "not_applicable": True}
RANKING = {"type": "ranking", "options": OPTIONS}


@pytest.mark.parametrize(
    ("question", "sent", "stored"),
    [
        (SEVERAL, {"q": ["else", "007"], "q:other": " mine "}, (["007", "else"], "", "mine")),
        (SEVERAL, {"q": "none"}, (["none"], "", "")),
        (SEVERAL, {"q": ":not_applicable"}, (None, "not_applicable", "")),
        (SEVERAL, {"q": ["none", "no"]}, "“None” cannot go with"),
        (SEVERAL, {"q": ["none", ":not_applicable"]}, "“Not applicable” cannot go with"),
        (SEVERAL, {"q": ["007", "no", "else"]}, "Choose 2 from"),
        (SEVERAL, {"q": ["007", "no"], "q:other": "lost?"}, "Choose “Else”, or empty its box"),
        (RANKING, {"q:place:007": "2", "q:place:no": "1"}, (["no", "007"], "", "")),
        (RANKING, {"q:place:007": "1", "q:place:no": "1"}, "Give each place"),
        ({"type": "likert"}, {"q": ":dont_remember"}, "Choose one of"),
        ({"type": "slider", "step": 5}, {"q": "0"}, (0, "", "")),
        ({"type": "slider", "step": 5}, {"q": "7"}, "in steps of 5"),
        ({"type": "text", "dont_remember": True}, {"q": ":dont_remember"}, (":dont_remember", "", "")),
        (
            {"type": "text", "dont_remember": True},
            {"q": "x", "q:missing": ":dont_remember"},
            "cannot go with",
        ),
    ],
)
def test_an_answer_of_several_parts_is_stored_whole_or_refused_with_its_cause(films, question, sent, stored):
    visitor = ask(**question).submit(**sent)
    if isinstance(stored, str):
        assert stored in visitor.page.select_one("[role=alert] a").text
    else:
        assert Answer.objects.values_list("value", "missing_reason", "other_text").get() == stored


@pytest.mark.slow
def test_several_options_and_rankings_in_the_export_and_the_report(films, tmp_path):
    page = {
        "key": "opinion",
        "questions": [{"key": "m", "text": "M", **SEVERAL}, {"key": "r", "text": "R", **RANKING}],
    }
    study = publish(design(questionnaires=[page], steps=[CONSENT, OPINION], recommenders=[]))
    for chosen, other, places in (
        (["007", "else"], "=mine", "12"),
        (["007", "no"], "", "12"),
        (":not_applicable", "", "21"),
    ):
        Visitor().submit().submit(
            m=chosen, **{"m:other": other, "r:place:007": places[0], "r:place:no": places[1]}
        )
    csv_files.write(Dataset(study, "live"), tmp_path)
    wide = csv.DictReader((tmp_path / "wide.csv").read_text("utf-8-sig").splitlines())
    assert [[row[f"opinion.{name}"] for name in ("m", "m.no", "r", "r.no")] for row in wide] == [
        ["007|else", "0", "007|no", "2"],
        ["007|no", "1", "007|no", "2"],
        ["", "", "no|007", "1"],
    ]
    files.write(study, "live", tmp_path, no_progress)
    results = json.loads((tmp_path / "results.json").read_text())
    several, ranking = results["tallies"]
    assert (several["answered"], several["counts"]["007"], ranking["mean_places"]["no"]) == (
        [2],
        [2],
        [pytest.approx(5 / 3)],
    )
    assert [text for _, text in results["comments"][0]["texts"]] == ["=mine"]
