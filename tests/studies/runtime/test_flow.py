"""A tester's way through the pages, with reloads and repeated submits."""

import json

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from studies.models import Event, Impression, Judgement, Participant, Slate, Visit
from surveys.models import Answer
from surveys.steps.survey import SurveyStep
from tests.support.designs import CONSENT, OPINION, PICK, SCREENER, TASTES, design, mixed_design, publish
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films")


def everything_stored():
    models = [model for label in ("studies", "surveys") for model in apps.get_app_config(label).get_models()]
    return {model.__name__: list(model.objects.order_by("pk").values()) for model in models}


def test_opening_the_link_stores_nothing():
    publish(design())
    before = everything_stored()
    visitor = Visitor().reload()
    assert visitor.submit(consent=None).status == 422
    assert everything_stored() == before


def test_an_unpublished_or_unknown_study_is_not_found():
    assert Visitor("/s/nothing/").response.status_code == 404


@pytest.mark.slow
def test_reloading_and_sending_any_old_form_again_change_nothing():
    publish(mixed_design())
    visitor, sent = Visitor(), []
    while not visitor.outcome:
        sent.append(visitor.fields())
        visitor.post(sent[-1])
        before, text = everything_stored(), visitor.text
        assert visitor.reload().text == text
        for form in sent:
            changed = {**form, **{name: "2" for name in ("easy", "age") if name in form}}
            assert (visitor.post(changed).status, visitor.text) == (302, text)
        assert everything_stored() == before
    assert (visitor.outcome, len(sent), Participant.objects.count()) == ("completed", 7, 1)


def test_a_form_from_another_tester_or_a_page_not_yet_shown_stores_nothing():
    publish(design(steps=[CONSENT, OPINION, {**OPINION, "key": "again"}]))
    visitor, other = Visitor().submit(), Visitor().submit()
    before, fields = everything_stored(), visitor.fields()
    for page, status in ((other.fields()["_page"], 409), ("2" + fields["_page"][1:], 302), ("", 302)):
        assert visitor.post({**fields, "_page": page}).status == status
    assert everything_stored() == before


@pytest.mark.parametrize(
    ("step", "answers"),
    [
        (PICK, {"item": "no-such-film"}),
        (PICK, {"item": "unshown"}),
        (PICK, {"item": None}),
        (PICK, {"item": None, "action": "give_up"}),
        (TASTES, {"rating_no-such-film": "5"}),
        (OPINION, {"easy": "6"}),
        (OPINION, {"easy": "0"}),
        (OPINION, {"easy": "2.5"}),
        (OPINION, {"easy": None}),
        (OPINION, {"comment": "a" * 10_001}),
        (SCREENER, {"age": "121"}),
        (SCREENER, {"age": "nan"}),
        (SCREENER, {"gender": "robot"}),
    ],
)
def test_a_forged_or_missing_answer_stores_nothing(films, step, answers):
    publish(design(steps=[CONSENT, step]))
    visitor = Visitor().submit()
    if answers.get("item") == "unshown":
        answers = {"item": films.items.exclude(key__in=visitor.items).first().key}
    before = everything_stored()
    assert visitor.submit(**answers).status == 422
    assert visitor.page.select_one(".errors li")
    assert everything_stored() == before


def test_a_submit_without_its_csrf_token_or_cookie_is_refused():
    publish(design())
    assert Visitor().submit(csrfmiddlewaretoken=None).status == 403
    visitor = Visitor()
    del visitor.client.cookies["tester_live"]
    assert "needs cookies" in visitor.submit().text
    assert not Participant.objects.exists()


def test_a_tester_resumes_with_only_the_lasting_cookie(time):
    publish(design())
    first, later = Visitor().screen(), Visitor()
    assert first.client.cookies["tester_live"]["max-age"] > 30 * 24 * 3600
    later.client.cookies["tester_live"] = first.client.cookies["tester_live"].value
    time.advance(days=3)
    assert later.reload().items == first.items
    assert later.finish().outcome == "completed"


def test_a_failed_last_write_shows_no_end_page_and_a_retry_loses_nothing(monkeypatch):
    publish(design(steps=[CONSENT, OPINION]))
    visitor = Visitor().submit()
    form, before = visitor.fields(comment="Keep this"), everything_stored()
    with monkeypatch.context() as broken:
        broken.setattr(SurveyStep, "record", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            visitor.post(form)
    assert everything_stored() == before
    assert visitor.post(form).outcome == "completed"
    assert Answer.objects.get(question="comment").value == "Keep this"


def test_a_tester_stays_on_their_version_and_never_consents_to_text_that_they_did_not_see():
    publish(design(steps=[CONSENT, OPINION]))
    started, reading = Visitor().submit(), Visitor()
    publish(design(steps=[{**CONSENT, "text": "New terms"}, PICK]))
    assert "Easy." in started.reload().text
    assert "New terms" in reading.submit().text
    assert Participant.objects.get().version.number == 1
    assert "was changed while you had it open" in reading.text
    publish(design(steps=[{**CONSENT, "text": "New terms"}, OPINION]))
    assert "Easy." in reading.submit().text


@pytest.mark.slow
def test_what_is_shown_is_stored_and_no_name_of_a_condition_reaches_the_page():
    publish(mixed_design())
    for _ in range(2):
        visitor = Visitor()
        while not visitor.submit().outcome:
            assert "zz_" not in visitor.response.text
            if visitor.items:
                slate = Slate.objects.latest("pk")
                shown = list(slate.impressions.order_by("rank"))
                reasons = [reason.text for reason in visitor.page.select(".reason")]
                assert [each.item.key for each in shown] == visitor.items
                assert reasons == [each.explanation for each in shown if each.explanation]
                assert len(reasons) == {"zz_off": 0, "zz_on": 5}[slate.visit.levels["explanation"]]
                assert [stars for _, stars in slate.profile] == [5, 5, 5]
    near = Slate.objects.filter(recommender="zz_near", visit__levels__explanation="zz_on").get()
    assert near.model is not None
    assert near.impressions.get(rank=1).explanation.startswith("Because you liked")
    for person in Participant.objects.all():
        shown = Impression.objects.filter(slate__visit__participant=person)
        used_up = shown.exclude(slate__recommender="", judgements=None).values_list("item", flat=True)
        assert shown.count() == 16
        assert len(used_up) == len(set(used_up)) == 13


def test_an_item_that_was_offered_but_not_rated_can_be_recommended():
    publish(design(steps=[CONSENT, {**TASTES, "strategy": "most_rated"}, PICK]))
    visitor = Visitor().submit()
    offered = [name.removeprefix("rating_") for name in visitor.rating_fields]
    listed = visitor.submit(**{f"rating_{offered[3]}": "unseen"}).items
    assert listed[:3] == offered[3:]
    assert not set(listed) & set(offered[:3])


def test_allow_repeats_lets_items_come_again():
    publish(design(steps=[CONSENT, PICK, {**PICK, "key": "again", "allow_repeats": True}]))
    visitor = Visitor().submit()
    assert visitor.items == visitor.submit().items


@pytest.mark.slow
def test_asking_for_more_items_keeps_the_ratings_and_a_double_click_adds_one_list():
    publish(design(steps=[CONSENT, TASTES]))
    visitor = Visitor().submit()
    first = visitor.rating_fields
    form = visitor.fields(**{**dict.fromkeys(first, ""), first[1]: "2"})
    assert "you have rated 1" in visitor.post(form).text
    visitor.post(form, "more").post(form, "more")
    assert (visitor.rating_fields[:6], len(visitor.rating_fields)) == (first, 12)
    assert visitor.page.select_one(f"[name={first[1]}][checked]")["value"] == "2"
    before = everything_stored()
    assert visitor.post({**form, **dict.fromkeys(first, "3")}).status == 302  # from a tab with one list
    assert everything_stored() == before
    assert Judgement.objects.get().value == 2
    assert visitor.submit(**{visitor.rating_fields[-1]: "1"}).outcome == "completed"
    assert sorted(Judgement.objects.values_list("value", flat=True)) == [1, 5, 5, 5]


def test_researchers_and_testers_text_never_becomes_markup():
    attack = '<script>alert(1)</script> [x](javascript:alert(1)) ![x](http://example.org/x) "><b>'
    publish(design(title=attack, steps=[{**CONSENT, "text": f"**Hello** {attack}"}, OPINION]))
    visitor = Visitor()
    assert visitor.page.strong.text == "Hello"
    assert not visitor.page.select("script:not([src]), img, b, a[href^=javascript]")
    visitor.submit().submit(easy=None, hard="4", comment=f"</textarea>{attack}")
    assert not visitor.page.select("script:not([src]), b")
    assert visitor.page.textarea.text.strip() == f"</textarea>{attack}"
    assert visitor.page.select_one("[name=hard][checked]")["value"] == "4"
    assert "default-src 'self'" in visitor.response["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("active", "hidden", "stored"),
    [
        ("7000", "2000", (7000, 2000)),
        ("9000", "9000", (9000, 1000)),
        ("1e99", "0", (10_000, 0)),
        ("-5", "0", (None, None)),
        ("nan", "0", (None, None)),
        (None, None, (None, None)),
    ],
)
def test_browser_time_never_exceeds_server_time(time, active, hidden, stored):
    publish(design())
    visitor = Visitor()
    time.advance(seconds=10)
    visitor.submit(_active_ms=active, _hidden_ms=hidden)
    visit = Visit.objects.get(step="consent")
    assert (visit.submitted_at - visit.shown_at).total_seconds() == 10
    assert (visit.active_ms, visit.hidden_ms) == stored


def test_events_are_stored_once_and_broken_ones_cost_no_answer():
    publish(design())
    visitor = Visitor().submit(_events=json.dumps([[1, 1, "load", "", 0]] * 2)).submit(_events="[[")
    assert (Event.objects.count(), Answer.objects.count(), len(visitor.items)) == (1, 2, 5)


@pytest.mark.slow
def test_the_number_of_statements_stays_small_whatever_the_length():
    long = {
        "key": "opinion",
        "questions": [{"key": f"q{n}", "type": "likert", "text": "So."} for n in range(60)],
    }
    publish(
        design(
            questionnaires=[long], steps=[CONSENT, OPINION, {**PICK, "length": 60}, {**PICK, "key": "last"}]
        )
    )
    Visitor().finish()
    visitor = Visitor().submit()

    def statements(request):
        with CaptureQueriesContext(connection) as captured:
            request()
        return sum("SAVEPOINT" not in query["sql"] for query in captured)

    assert statements(lambda: visitor.client.post(visitor.path, visitor.fields())) <= 5
    assert statements(visitor.reload) <= 9
    assert statements(visitor.reload) <= 4  # the tester, the visit, its impressions and their lists
