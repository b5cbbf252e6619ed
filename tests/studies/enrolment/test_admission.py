"""Eligibility, quotas, holds and the assignment of conditions."""

import random
from collections import Counter
from itertools import combinations

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from studies.enrolment import headcount, places
from studies.models import Participant, Place, Transition
from studies.rights import erasure
from studies.versioning import drafts, publishing
from surveys.models import Answer
from tests.support.designs import CONSENT, OPINION, SHORT, block, design, factor, publish, quota, recruiting
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films", "time")


def study_with(factors=(), steps=SHORT, **recruitment):
    return recruiting(steps, factors, **recruitment)


def arrive(**answers):
    return Visitor().screen(**answers)


@pytest.mark.parametrize(("age", "outcome"), [("17", "screened_out"), ("17.9", "screened_out"), ("18", None)])
def test_eligibility(age, outcome):
    study_with(eligibility=[{"question": "age", "min": 18}])
    assert arrive(age=age).outcome == outcome
    assert Answer.objects.get(question="age").value == float(age)


def test_declining_ends_the_study_and_takes_no_place():
    study_with(target=1)
    assert Visitor().submit(consent="no").outcome == "declined"
    assert arrive().outcome is None


def test_a_tester_needs_room_in_every_matching_quota_and_may_match_none():
    quotas = [quota("men", 2, gender="man"), quota("young_men", 1, gender="man", age=(18, 29))]
    study = study_with(target=4, quotas=quotas)
    arrivals = [
        ("man", 29),
        ("man", 18),
        ("man", 30),
        ("man", 45),
        ("unsaid", 20),
        ("woman", 20),
        ("woman", 21),
    ]
    refused = [arrive(gender=gender, age=age).outcome == "over_quota" for gender, age in arrivals]
    assert refused == [False, True, False, True, False, False, True]
    reasons = Transition.objects.filter(target="over_quota").order_by("pk").values_list("reason", flat=True)
    assert list(reasons) == ["quota full: young_men", "quota full: men", "the study is full"]
    assert [(q.key, q.held) for q in headcount.count(study, "live").quotas] == [("men", 2), ("young_men", 1)]


def test_one_lapsed_hold_reopens_exactly_one_place(time):
    study = study_with(hold_minutes=30, quotas=[quota("women", 2, gender="woman")])
    arrive()
    arrive().finish()
    time.advance(minutes=29)
    assert arrive().outcome == "over_quota"
    time.advance(minutes=1)
    assert headcount.count(study, "live").states["expired"] == 1
    assert [arrive().outcome for _ in range(2)] == [None, "over_quota"]


def test_each_submit_extends_the_hold(time):
    study_with(steps=[*SHORT, {**OPINION, "key": "again"}], target=1, hold_minutes=30)
    slow = arrive()
    time.advance(minutes=20)
    slow.submit()
    time.advance(minutes=20)
    assert arrive().outcome == "over_quota"
    assert slow.finish().outcome == "completed"


def test_returning_on_the_last_step_to_a_taken_place_keeps_the_answers_and_the_quota(time):
    study = study_with(quotas=[quota("women", 1, gender="woman")])
    first = arrive()
    time.advance(hours=1)
    second = arrive()
    assert first.submit(comment="I was away").outcome == "over_quota"
    assert "Your answers so far are saved" in first.text
    assert Answer.objects.filter(question="comment", value="I was away").count() == 1
    assert second.finish().outcome == "completed"
    assert headcount.count(study, "live").quotas[0].completed == 1


def test_returning_to_a_free_place_goes_on_with_the_same_plan(time):
    study_with([factor("f", "between", "a", "b")], target=2)
    visitor, before = arrive(), Participant.objects.get()
    time.advance(days=2)
    assert visitor.reload().finish().outcome == "completed"
    assert Participant.objects.get().plan == before.plan
    assert list(before.transitions.order_by("pk").values_list("target", flat=True)) == [
        "active",
        "expired",
        "active",
        "completed",
    ]


def test_returning_needs_room_in_the_stored_condition(time):
    study_with([factor("f", "between", "a", "b")], steps=[*SHORT, {**OPINION, "key": "again"}], target=2)
    first, second = arrive(), arrive()
    time.advance(minutes=20)
    second.submit()
    time.advance(minutes=20)
    arrive()  # takes the first one's condition
    time.advance(minutes=20)  # the second lapses, which leaves room only in the other condition
    assert first.submit().outcome == "over_quota"
    assert second.submit().outcome == "completed"


@pytest.mark.slow
def test_dropouts_are_replaced_in_their_own_condition(time):
    study = study_with([factor("f", "between", "a", "b", "c")])
    visitors = [arrive() for _ in range(30)]
    cells = Participant.objects.order_by("pk").values_list("levels__f", flat=True)
    leavers = [visitor for visitor, cell in zip(visitors, cells.all(), strict=True) if cell == "b"][:6]
    for visitor in visitors:
        if visitor not in leavers:
            visitor.finish()
    time.advance(hours=1)
    for _ in range(6):
        arrive()
    assert list(cells.all()[30:]) == ["b"] * 6
    counts = headcount.count(study, "live").conditions
    assert [(c.key, c.assigned, c.completed) for c in counts] == [("a", 10, 10), ("b", 16, 4), ("c", 10, 10)]


@pytest.mark.slow
@pytest.mark.parametrize(("orders", "expected"), [("williams", (12, {5})), ("latin", (6, {10}))])
def test_orders_are_balanced_inside_each_condition(orders, expected):
    factors = [factor("f", "between", "a", "b"), {**factor("w", "within", "x", "y", "z"), "orders": orders}]
    study_with(factors, steps=[CONSENT, block("w", OPINION)])
    for _ in range(60):
        Visitor().submit()
    seen = Counter((p.cell, *(page["levels"]["w"] for page in p.plan[1:])) for p in Participant.objects.all())
    assert (len(seen), set(seen.values())) == expected
    assert all({order[place] for order in seen} == set("xyz") for place in (1, 2, 3))


def test_a_new_version_s_quotas_count_earlier_testers():
    study_with(target=1)
    arrive().finish()
    assert arrive(gender="man").outcome == "over_quota"
    study_with(target=5, quotas=[quota("women", 1, gender="woman")])
    assert [arrive().outcome, arrive(gender="man").outcome] == ["over_quota", None]


def test_renaming_an_option_does_not_empty_its_quota():
    study_with(quotas=[quota("women", 2, gender="woman")])
    arrive().finish()
    screening = Visitor().submit()
    renamed = design(steps=SHORT, recruitment={"quotas": [quota("women", 2, gender="female")]})
    renamed["questionnaires"][0]["questions"][1]["options"][0] = {"key": "female", "text": "Female"}
    publish(renamed)
    assert [screening.submit().outcome, arrive(gender="female").outcome] == [None, "over_quota"]


@pytest.mark.slow
def test_listing_the_factors_in_another_order_keeps_the_balance():
    factors = [factor("f", "between", "a", "b"), factor("g", "between", "x", "y")]
    for listed, arrivals in ((factors, 7), (factors[::-1], 5)):
        study = study_with(listed)
        for _ in range(arrivals):
            arrive()
    counts = headcount.count(study, "live").conditions
    assert {c.key: c.assigned for c in counts} == dict.fromkeys(["x/a", "x/b", "y/a", "y/b"], 3)


def test_room_in_a_condition_follows_the_newest_version(time):
    study_with([factor("f", "between", "a", "b")], target=2)
    both = [arrive(), arrive()]
    first = both[list(Participant.objects.order_by("pk").values_list("levels__f", flat=True)).index("a")]
    time.advance(hours=1)
    study_with([factor("f", "between", "a")], target=2)
    assert [arrive().finish().outcome, first.finish().outcome] == ["completed", "completed"]


def test_pausing_stops_arrivals_and_closing_also_stops_admission():
    study = study_with()
    holding, early, late = arrive(), Visitor().submit(), Visitor().submit()
    unsent = Visitor()
    publishing.set_status(study, "paused")
    assert "paused" in Visitor().text
    assert "paused" in unsent.submit().text
    assert early.finish().outcome == "completed"
    publishing.set_status(study, "closed")
    assert "closed" in Visitor().text
    assert (late.submit().outcome, holding.finish().outcome) == ("over_quota", "completed")
    assert "The study has closed." in late.text
    assert Participant.objects.count() == 3


def test_pilot_runs_have_places_of_their_own():
    study = study_with(target=1)
    pilot = Visitor(study.pilot_path).finish()
    assert (pilot.outcome, arrive().outcome) == ("completed", None)
    assert Counter(Participant.objects.values_list("mode", flat=True)) == {"pilot": 1, "live": 1}
    assert "May we?" in pilot.submit("restart").text
    assert Visitor("/s/trial/pilot/guess/").response.status_code == 404


def levels():
    return Counter(
        Participant.objects.filter(state__in=["active", "completed"]).values_list("levels__f", flat=True)
    )


@pytest.mark.slow
def test_weights_set_the_shares_of_the_conditions():
    weighted = factor("f", "between", "a", "b", "c")
    for level, weight in zip(weighted["levels"], (2, 1, 0.5), strict=True):
        level["weight"] = weight
    study_with([weighted], steps=[CONSENT, OPINION], target=14)
    for expected in ({"a": 4, "b": 2, "c": 1}, {"a": 8, "b": 4, "c": 2}):
        for _ in range(7):
            Visitor().submit()
        assert levels() == expected


@pytest.mark.slow
def test_returners_cannot_leave_one_condition_two_behind(time):
    study_with([factor("f", "between", "a", "b", "c")], steps=[CONSENT, OPINION], target=4)
    lapsed = []
    for _ in range(3):
        lapsed += [Visitor().submit() for _ in range(4)]
        time.advance(hours=1)
    conditions = list(Participant.objects.order_by("pk").values_list("levels__f", flat=True))
    for _, visitor in sorted(zip(conditions, lapsed, strict=True), key=lambda pair: pair[0]):
        visitor.finish()
    assert levels() == {"a": 2, "b": 1, "c": 1}


@pytest.mark.slow
def test_stratifying_keeps_conditions_level_in_each_demographic_cell():
    quotas = [quota("young", 50, age=(18, 29)), quota("old", 50, age=(30, 99))]
    study_with([factor("f", "between", "a", "b")], quotas=quotas, stratify_by=["gender", "age"])
    chance, seen = random.Random(1), Counter()
    for _ in range(40):
        gender, age = chance.choice(["woman", "man"]), chance.randint(18, 45)
        arrive(gender=gender, age=age)
        seen[gender, age < 30, Participant.objects.latest("pk").levels["f"]] += 1
        assert abs(seen[gender, age < 30, "a"] - seen[gender, age < 30, "b"]) <= 1


def test_stratifying_later_counts_those_who_came_before():
    arms = [factor("f", "between", "a", "b")]
    study_with(arms)
    arrive(gender="woman"), arrive(gender="man")
    first = dict(Participant.objects.values_list("traits__gender", "levels__f"))
    study_with(arms, stratify_by=["gender"])
    for gender in first:
        arrive(gender=gender)
        assert Participant.objects.latest("pk").levels["f"] != first[gender]


def test_opening_and_closing_dates_go_by_the_study_s_time_zone(time):
    # It is noon UTC on 1 March, which is 21:00 in Tokyo.
    study_with(opens_at="2026-03-01 21:30", closes_at="2026-03-02", time_zone="Asia/Tokyo", hold_minutes=9999)
    assert "has not opened yet" in Visitor().text
    time.advance(minutes=30)
    holding, screening = arrive(), Visitor().submit()
    time.advance(hours=26, minutes=29)
    assert "May we?" in Visitor().text
    time.advance(minutes=1)
    assert "is closed" in Visitor().text
    assert (screening.submit().outcome, holding.finish().outcome) == ("over_quota", "completed")


@pytest.mark.slow
def test_admission_takes_no_more_statements_in_a_large_study():
    study = study_with(
        [factor("f", "between", "a", "b")], target=9999, quotas=[quota("w", 9999, gender="woman")]
    )
    arrive().finish(), arrive().finish()

    def statements():
        visitor = Visitor().submit()
        with CaptureQueriesContext(connection) as captured:
            visitor.client.post(visitor.path, visitor.fields())
        return len(captured)

    few, model = statements(), Participant.objects.filter(state="completed").values()[0]
    copies = ({**model, "id": None, "public_id": n, "token_digest": n} for n in range(500))
    Participant.objects.bulk_create(Participant(**copy) for copy in copies)
    places.rebuild(study.pk)
    assert (statements(), places.places_taken(study.pk, "live").by_quota()["w"]) == (few, 504)


@pytest.mark.slow
def test_targets_change_in_the_field_without_publishing_the_draft(admin_client):
    quotas = [quota("women", 1, gender="woman"), {**quota("men", None, gender="man"), "percent": 50}]
    study = study_with(target=2, quotas=quotas)
    drafts.save_draft(study, {**study.draft, "title": "Half-built"}, study.revision)
    assert [arrive().finish().outcome, arrive().outcome] == ["completed", "over_quota"]

    def send(version, **figures):
        return admin_client.post("/admin/studies/trial/recruit/targets/", {"version": version, **figures})

    assert send(1, **{"target": 6, "cap-women": 3}).status_code == 302
    study.refresh_from_db()
    assert (study.version.protocol.title, study.draft["title"]) == ("A trial", "Half-built")
    for plan in (study.version.protocol.recruitment, study.draft_protocol().recruitment):
        assert (plan.target, plan.caps()) == (6, {"women": 3, "men": 3})
    assert arrive().finish().outcome == "completed"
    assert "cannot drop to 1: 2 testers" in send(2, **{"target": 6, "cap-women": 1}).text
    assert "Another version" in send(1, **{"target": 9, "cap-women": 9}).text
    assert study.versions.count() == 2


@pytest.mark.parametrize(("cap", "outcome"), [(2, "over_quota"), (4, "completed")])
def test_a_returner_needs_room_in_their_own_demographic_cell(time, cap, outcome):
    study_with(
        [factor("f", "between", "a", "b")],
        target=8,
        quotas=[quota("w", cap, gender="woman")],
        stratify_by=["gender"],
    )
    first, other = arrive(), arrive()
    time.advance(minutes=20)
    other.finish()
    time.advance(minutes=20)
    arrive().finish()  # in the first one's condition
    erasure.withdraw(Participant.objects.order_by("pk")[1], "test")
    assert first.submit().outcome == outcome


def test_freeing_any_places_at_once_keeps_the_count_true():
    study = study_with(steps=[CONSENT, OPINION])
    for _ in range(5):
        Visitor().submit()
    ids = list(Participant.objects.values_list("pk", flat=True))
    for freed in (chosen for size in range(6) for chosen in combinations(ids, size)):
        places.rebuild(study.pk)
        places.give_up(*freed)
        assert sorted(Place.objects.values_list("number", flat=True)) == list(range(1, 6 - len(freed)))
        assert places.places_taken(study.pk, "live").total == 5 - len(freed)
