import csv

import pandas as pd
import pytest

from analysis.data.dataset import Dataset
from analysis.exports import csv_files
from tests.support.designs import CONSENT, OPINION, PICK, SCREENER, design, factor, mixed_design, publish
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films")


@pytest.fixture
def export(tmp_path):
    def tables(study, mode="live"):
        read = {}
        for path in csv_files.write(Dataset(study, mode), tmp_path):
            with path.open(encoding="utf-8-sig", newline="") as file:
                read[path.stem] = list(csv.DictReader(file))
        return read

    return tables


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_the_tables_hold_what_one_tester_did(export, time):
    study = publish(mixed_design())
    visitor, chosen = Visitor().screen(age="41").submit(), []
    for seconds, easy, hard in ((12.5, "5", "2"), (7, "1", "4")):
        time.advance(seconds=seconds)
        chosen.append(visitor.items[2])
        visitor.submit(item=chosen[-1], _active_ms="6000", _hidden_ms="0").submit(easy=easy, hard=hard)
    tables = export(study)
    [person], [wide] = tables["participants"], tables["wide"]
    first, second = person["order_of_levels"].split(" > ")
    assert person["state"] == "completed"
    assert columns(
        tables["tasks"], "condition", "period", "seconds", "active_seconds", "correct", "chosen_item"
    ) == [
        (f"{person['algorithm']}/{first}", "1", "12.5", "6", "", chosen[0]),
        (f"{person['algorithm']}/{second}", "2", "7", "6", "", chosen[1]),
    ]
    picked = [row for row in tables["impressions"] if row["chosen"] == "1"]
    assert columns(picked, "visit", "rank", "item") == columns(
        tables["tasks"], "visit", "chosen_rank", "chosen_item"
    )
    assert [row["rating"] for row in tables["impressions"]] == ["5"] * 3 + [""] * 13
    assert columns(tables["answers"][:5], "question", "value", "missing_reason") == [
        ("age", "41", ""),
        ("gender", "woman", ""),
        ("easy", "5", ""),
        ("hard", "2", ""),
        ("comment", "", "skipped"),
    ]
    assert columns(tables["scores"], "explanation", "construct", "value") == [
        (first, "ease", "4.5"),
        (second, "ease", "1.5"),
    ]
    assert (wide["screener.age"], wide[f"opinion.ease.{second}"], wide[f"pick.seconds.{first}"]) == (
        "41",
        "1.5",
        "12.5",
    )
    described = set(columns(tables.pop("codebook"), "table", "variable"))
    for name, rows in tables.items():
        assert all((name, c) in described or ("participants", c) in described for row in rows for c in row)


def test_a_dropout_keeps_their_rows(export, time):
    study = publish(design())
    Visitor().screen()
    time.advance(hours=1)
    tables = export(study)
    assert columns(tables["participants"], "state", "last_step") == [("expired", "pick")]
    assert columns(tables["tasks"], "outcome", "completed", "seconds") == [("unfinished", "", "")]
    assert len(tables["impressions"]) == 5


def test_text_stays_text_in_a_spreadsheet_and_numbers_are_untouched(export, tmp_path):
    document = design(steps=[CONSENT, SCREENER, OPINION])
    document["questionnaires"][0]["questions"][0]["min"] = -9
    study, plain = publish(document), 'Café "日本語",\nsecond line'
    for comment in (plain, "=1+1", "-2", "@SUM(A1)", "+x"):
        Visitor().finish(age="-3.5", comment=comment)
    answers = export(study)["answers"]
    comments = [row["value"] for row in answers if row["question"] == "comment"]
    assert comments == [plain, "'=1+1", "'-2", "'@SUM(A1)", "'+x"]
    assert answers[0]["value"] == "-3.5"
    assert list(pd.read_csv(tmp_path / "wide.csv")["opinion.comment"]) == comments


@pytest.mark.slow
def test_earlier_data_exports_as_before_after_a_question_is_reworded_or_deleted(export):
    study = publish(design())
    Visitor().finish(easy="4", hard="5")
    before = export(study)
    changed = design()
    del changed["questionnaires"][1]["questions"][1]
    changed["questionnaires"][1]["questions"][0]["text"] = "Simple."
    study = publish(changed)
    assert export(study) == before
    Visitor().finish(easy="4")
    after = export(study)
    assert columns(after["scores"], "version", "value") == [("1", "2.5"), ("2", "4")]
    assert columns(after["wide"], "opinion.hard") == [("5",), ("",)]


def test_a_factor_named_like_a_column_overwrites_nothing(export):
    factors = [factor("recommender", "between", "a", source=["zz_crowd"])]
    study = publish(design(factors=factors, steps=[CONSENT, {**PICK, "recommender": "$source"}]))
    Visitor().finish()
    tables = export(study)
    assert tables["participants"][0]["recommender"] == "a"
    assert columns(tables["impressions"][:1], "recommender", "factor:recommender") == [("zz_crowd", "a")]


def test_modes_never_mix(export):
    study = publish(design())
    Visitor(study.pilot_path).finish()
    assert {name for name, rows in export(study).items() if rows} == {"codebook"}
    assert {row["mode"] for row in export(study, "pilot")["answers"]} == {"pilot"}
