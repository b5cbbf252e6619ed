"""Pages, rules, insertions, shuffling and loops, from the tester's pages to the export and the report."""

import csv
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.data.dataset import Dataset
from analysis.exports import csv_files
from analysis.study_report import files
from core.background.jobs import no_progress
from core.errors import InputError
from studies.models import Participant, Study, Visit
from surveys.models import Answer
from tests.support.designs import CONSENT, PICK, TASTES, block, design, example, factor, publish, quota
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films", "time", "seeded_testers")

YES_NO = [{"key": "yes", "text": "Yes, often"}, {"key": "no", "text": "Never"}]
IF_YES = [{"question": "gate", "one_of": ["yes"]}]
SCRIPT = (
    '<script>alert(1)</script> [x](javascript:alert(1)) "><img src=x onerror=alert(1)> {answer:said} {{7}}'
)


def question(key, kind="likert", **more):
    return {"key": key, "type": kind, "text": f"About {key}?", **more}


GATE = question("gate", "choice", options=YES_NO)


def survey(key, **more):
    return {"key": key, "type": "survey", "questionnaire": key, **more}


def study(steps, pages, **sections):
    pages = [
        {"key": key, **(own if isinstance(own, dict) else {"questions": own})} for key, own in pages.items()
    ]
    crowd = [{"key": "zz_crowd", "type": "popular"}]
    return publish(design(steps=steps, questionnaires=pages, recommenders=crowd, **sections))


def asked(visitor):
    return [each["id"].removeprefix("field-") for each in visitor.page.select(".question")]


def rows(table, *columns):
    return [
        tuple(row.get(name) for name in columns)
        for row in getattr(Dataset(Study.objects.get(), "live"), table)()
    ]


@pytest.mark.slow
def test_each_page_is_stored_once_and_a_follow_up_waits_for_its_answer():
    pages = {"q": [GATE, question("more", show_if=IF_YES), question("last", new_page=True)]}
    study([CONSENT, survey("q")], pages)
    visitor = Visitor().submit()
    first = visitor.fields(gate="yes")
    assert (asked(visitor), asked(visitor.post(first))) == (["gate"], ["more"])
    assert asked(visitor.post(first | {"gate": "no"})) == ["more"]
    assert rows("answers", "question", "value") == [("gate", "yes")]  # a dropout's pages are exported
    assert visitor.submit(more="3").submit(last="4").outcome == "completed"
    assert asked(Visitor().submit().submit(gate="no")) == ["last"]
    assert rows("answers", "question", "value", "missing_reason", "position") == [
        ("gate", "yes", "", 1),
        ("more", 3, "", 2),
        ("last", 4, "", 3),
        ("gate", "no", "", 1),
        ("more", None, "not_shown", None),
    ]


@pytest.mark.slow
def test_steps_that_an_answer_rules_out_are_passed_over_even_at_the_end(tmp_path):
    steps = [CONSENT, survey("q"), {**PICK, "show_if": IF_YES}, survey("extra", show_if=IF_YES)]
    made = study(steps, {"q": [GATE], "extra": [question("why")]})
    visitor = Visitor().submit()
    visitor.client.post(visitor.path, visitor.fields(gate="no"))  # and they close the tab at once
    assert Participant.objects.get().state == "completed"
    assert Visitor().submit().submit(gate="yes").items
    assert rows("tasks", "outcome", "completed") == [("not_shown", None), ("unfinished", None)]
    assert ("why", "not_shown") in rows("answers", "question", "missing_reason")
    files.write(made, "live", tmp_path, no_progress)
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["missing"] == [{"question": "extra.why", "answered": 0, "reasons": {"not_shown": 1}}]
    assert not any("no items" in caution for caution in results["cautions"])


def test_rules_go_by_the_condition_and_by_the_latest_repeat():
    after = [question("why", show_if=IF_YES), question("seen", show_if=[{"factor": "f", "none_of": ["off"]}])]
    study(
        [CONSENT, block("f", survey("q"), survey("after"))],
        {"q": [GATE], "after": after},
        factors=[factor("f", "within", "on", "off")],
    )
    for _ in range(2):
        visitor = Visitor().submit()
        while not visitor.outcome:
            is_off = Participant.objects.latest("pk").visits.latest("pk").levels["f"] == "off"
            visitor.submit(gate="yes" if is_off else "no")
    shown = [row[:2] for row in rows("answers", "condition", "question", "missing_reason") if not row[2]]
    assert sorted(shown) == sorted([("on", "gate"), ("on", "seen"), ("off", "gate"), ("off", "why")] * 2)


def test_a_screener_of_two_pages_decides_on_both():
    pages = {"q": [GATE, question("age", "number", show_if=IF_YES)]}
    plan = {"eligibility": [{"question": "age", "min": 18}], "quotas": [quota("fans", 1, gate="yes")]}
    study([CONSENT, survey("q", screener=True), PICK], pages, recruitment=plan)
    assert Visitor().submit().submit(gate="no").outcome == "screened_out"
    assert [Visitor().submit().submit(gate="yes").submit().outcome for _ in range(2)] == [None, "over_quota"]


@pytest.mark.slow
def test_what_is_inserted_and_what_researchers_write_stays_text_everywhere(admin_client, tmp_path, films):
    wild = (
        '[a](javascript:alert(1)) <script>alert(2)</script> ![i](http://x/y) [t](http://x "{answer:said}") '
    )
    steps = [
        CONSENT,
        survey("q"),
        PICK,
        {"key": "t", "type": "text", "title": "{answer:said}", "text": wild + "**{answer:said}**"},
        survey("after"),
    ]
    after = [
        question("x", text="{chosen} / {answer:gate} / {answer:said} / {answer:no|nothing}", hint=SCRIPT[:25])
    ]
    own = [{"key": "yes", "text": SCRIPT[:25], "other": True}, YES_NO[1]]
    made = study(
        steps,
        {
            "q": [{**GATE, "options": own}, question("said", "short_text"), question("no", required=False)],
            "after": {"introduction": wild, "questions": after},
        },
    )
    visitor = Visitor().submit()
    pages = [visitor.submit(said=SCRIPT, gate=None, **{"gate:other": SCRIPT}).page]
    title = films.items.get(key=visitor.submit(said=SCRIPT, no=None, **{"gate:other": "mine"}).items[0]).title
    pages.append(visitor.submit().page)
    assert (
        visitor.page.h1.text
        == visitor.page.strong.text
        == visitor.page.select_one("a[title]")["title"]
        == SCRIPT
    )
    pages.append(visitor.submit().page)
    visitor.finish()
    assert Answer.objects.get(question="x").wording == f"{title} / mine / {SCRIPT} / nothing"
    files.write(made, "live", tmp_path, no_progress)
    others = [
        (tmp_path / "report.html").read_text(),
        admin_client.get(f"/admin/studies/trial/testers/{Participant.objects.get().public_id}/").text,
    ]
    for html in [*map(str, pages), *others]:
        assert "alert(" in html
    for page in [*pages, *(type(pages[0])(html, "html.parser") for html in others)]:
        assert not page.select("script:not([src]), [onerror], img[src$=x], img[src$=y], [href^=javascript]")


def test_shuffled_orders_differ_between_testers_survive_a_reload_and_are_stored():
    options = [{"key": f"o{n}", "text": str(n), "other": n == 0} for n in range(7)]
    questions = [
        question("c", "choice", options=options, shuffle=True),
        *(question(f"q{n}") for n in range(6)),
    ]
    study([survey("q"), {**survey("q"), "key": "again"}], {"q": {"shuffle": True, "questions": questions}})
    orders = []
    for _ in range(2):
        visitor = Visitor()
        for _ in range(2):  # the first page is shown before the tester is stored
            shown = asked(visitor), [box["value"] for box in visitor.page.select("[name=c]")]
            assert asked(visitor.reload()) == asked(visitor.submit(q0=None)) == shown[0]
            visitor.submit()
            stored = Visit.objects.exclude(submitted_at=None).latest("pk").answers.order_by("position")
            assert ([a.question for a in stored], stored.get(question="c").option_order) == shown
            assert shown[1][-1] == "o0"
            orders.append(str(shown))
    assert len(set(orders)) == 4


def test_straight_lining_goes_by_the_order_shown():
    study(
        [CONSENT, survey("q")], {"q": {"shuffle": True, "questions": [question(f"q{n}") for n in range(12)]}}
    )
    visitor = Visitor().submit()
    visitor.submit(**{key: "4" if place < 8 else "1" for place, key in enumerate(asked(visitor))})
    assert Visit.objects.get(step="q").signs == {"same_answers": 8}


def test_an_optional_question_is_asked_once_more_and_what_was_given_stays():
    study(
        [CONSENT, survey("q")], {"q": [question("a", required=False, ask_again=True), question("b", "text")]}
    )
    visitor = Visitor().submit().submit(a=None, b="kept")
    assert (visitor.status, "You left this out" in visitor.text, visitor.page.textarea.text.strip()) == (
        422,
        True,
        "kept",
    )
    assert "You left this out" not in visitor.submit(a=None, b="").text
    assert visitor.submit(a=None, b="kept").outcome == "completed"
    assert rows("answers", "missing_reason") == [("skipped",), ("",)]


@pytest.mark.parametrize("how", ["shown", "chosen", "rated", "fixed"])
def test_a_loop_asks_about_each_of_its_items(how, films):
    source = {
        "shown": {"from_step": "pick", "max_items": 3},
        "chosen": {"from_step": "pick"},
        "rated": {"from_step": "tastes"},
        "fixed": {"items": ["7", "3"]},
    }
    pages = {"q": [{**GATE, "text": "Seen {item}?"}, question("more", show_if=IF_YES)]}
    study([CONSENT, TASTES, {**PICK, "min_choices": 2}, survey("q", for_each=how, **source[how])], pages)
    visitor = Visitor().submit()
    rated, shown = [name[7:] for name in visitor.rating_fields[:3]], visitor.submit().items
    expected = {"shown": shown[:3], "chosen": shown[3:], "rated": rated, "fixed": ["7", "3"]}[how]
    visitor.submit(item=shown[3:])
    for place, key in enumerate(expected):
        assert f"Seen {films.items.get(key=key).title}?" in visitor.text
        visitor.submit(gate="no") if place else visitor.submit(gate="yes").submit(more="6")
    assert visitor.outcome == "completed"
    given = [row[:2] for row in rows("answers", "item", "value", "question") if row[2] == "more"]
    assert given == list(zip(expected, [6, None, None], strict=False))


def test_a_loop_with_no_item_is_passed_over():
    steps = [CONSENT, {**PICK, "allow_give_up": True}, survey("q", for_each="chosen", from_step="pick")]
    study(steps, {"q": [GATE]})
    assert Visitor().submit().submit("give_up").outcome == "completed"


@pytest.mark.slow
def test_a_loop_s_derived_variable_reaches_the_wide_table_and_the_report(tmp_path, time):
    made = publish(example("serendipity-per-item"))
    for first in ({"unexpected": "5", "liked": "4"}, {"unexpected": ":dont_remember", "liked": "5"}):
        visitor = Visitor("/s/serendipity-per-item/").submit()
        visitor.submit(**dict.fromkeys(visitor.rating_fields, "5")).submit(**first)
        visitor.submit(unexpected=":dont_remember", liked="3")
        time.advance(seconds=9)
        visitor.finish()
    assert rows("scores", "value") == [(1,), (0,), (None,), (0,)]
    csv_files.write(Dataset(made, "live"), tmp_path)
    wide = csv.DictReader((tmp_path / "wide.csv").read_text("utf-8-sig").splitlines())
    assert [(row["each_film.serendipitous"], row["each_film.liked"]) for row in wide] == [
        ("0.5", "3.5"),
        ("0", "4"),
    ]
    files.write(made, "live", tmp_path, no_progress)
    outcomes = {
        each["name"]: each["comparison"]
        for each in json.loads((tmp_path / "results.json").read_text())["outcomes"]
    }
    assert (
        outcomes["each_film.serendipitous"]["n"],
        outcomes["each_film.serendipitous"]["overall"]["centre"]["estimate"],
    ) == (2, 0.25)


@pytest.mark.parametrize(
    ("steps", "questions", "message"),
    [
        ([CONSENT, survey("q")], [question("a", show_if=IF_YES), GATE], "only an earlier question"),
        (
            [CONSENT, survey("q")],
            [GATE, question("a", show_if=[{"question": "gate", "none_of": ["si"]}])],
            "no option 'si'",
        ),
        ([CONSENT, survey("q")], [GATE, question("a", text="{answer:gat}")], "did you mean 'gate'"),
        ([CONSENT, survey("q"), PICK], [question("a", text="{chosen}")], "needs an earlier step"),
        ([survey("q")], [GATE, question("a", show_if=IF_YES)], "cannot be asked on a study's first page"),
        ([survey("q"), {**CONSENT, "show_if": IF_YES}], [GATE], "every tester sees this step"),
        (
            [CONSENT, PICK, survey("q", for_each="rated", from_step="pick")],
            [GATE],
            "in which items are rated",
        ),
        ([CONSENT, survey("q", for_each="fixed", items=["nope"])], [GATE], "no item with the id nope"),
        ([CONSENT, survey("q")], [question("s", "slider", step=7)], "whole steps must lead"),
    ],
)
def test_logic_that_cannot_work_is_not_published(steps, questions, message):
    with pytest.raises(InputError, match=message):
        study(steps, {"q": questions})


@pytest.mark.slow
def test_a_submit_takes_as_many_queries_for_a_hundred_questions_as_for_five():
    pages = {f"n{count}": [question(f"q{n}") for n in range(count)] for count in (5, 100)}
    study([CONSENT, survey("n5"), survey("n100"), PICK], pages)
    visitor, counts = Visitor().submit(), []
    for _ in pages:
        form = visitor.fields()
        with CaptureQueriesContext(connection) as queries:
            visitor.client.post(visitor.path, form)
        counts.append(len(queries))
        visitor.reload()
    assert (Answer.objects.count(), counts[1]) == (105, counts[0])
