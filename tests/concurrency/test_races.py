"""Threads with connections of their own. `tests.on_postgresql` runs these again on PostgreSQL."""

import contextlib
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest
from django.db import connection
from django.db.models.deletion import Collector

from analysis.coding import comments
from core import clock
from core.tables.uploads import Upload
from studies.deliveries import queue
from studies.enrolment import admission, headcount, places
from studies.models import Judgement, Participant, Place, Slate, Visit
from studies.recruitment import invitations
from studies.rights import erasure
from studies.runtime import flow
from studies.steps.base import StepType
from studyplatform.simulation.run import simulate
from surveys.models import Answer
from tests.support.designs import (
    CONSENT,
    OPINION,
    PROLIFIC,
    SCREENER,
    design,
    factor,
    mixed_design,
    publish,
    quota,
    recruiting,
)
from tests.support.visitor import Visitor

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("films")]


def at_once(actions):
    start = threading.Barrier(len(actions))

    def act(action):
        try:
            start.wait()
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(act, actions))


def twin(visitor):
    """A second tab of the same browser."""
    other = Visitor()
    other.client.cookies = visitor.client.cookies
    return other


@pytest.fixture
def slow_count(monkeypatch):
    """Widen the gap between counting places and taking one."""
    count = admission.places_taken

    def slowly(*arguments):
        counted = count(*arguments)
        time.sleep(0.1)
        return counted

    monkeypatch.setattr(admission, "places_taken", slowly)


def rush(**sections):
    publish(design(steps=[CONSENT, SCREENER, OPINION], **sections))
    visitors = [Visitor().submit() for _ in range(20)]
    return Counter(visitor.outcome for visitor in at_once([visitor.submit for visitor in visitors]))


QUOTA_OF_TWO = {"quotas": [quota("women", 2, gender="woman")]}


def test_simultaneous_arrivals_never_overfill_a_quota(slow_count):
    assert rush(recruitment=QUOTA_OF_TWO) == {None: 2, "over_quota": 18}
    assert Participant.objects.filter(state="active").count() == 2


def test_the_same_rush_overfills_it_with_the_lock_off(slow_count, monkeypatch):
    monkeypatch.setattr(admission, "locked", lambda study_id: contextlib.nullcontext())
    monkeypatch.setattr("django.db.models.QuerySet.select_for_update", lambda rows, **_: rows)
    take, turn = places.take, threading.Lock()

    def take_in_turn(participant):
        with turn:  # only the count may be stale; two places with one number would be refused outright
            take(participant)

    monkeypatch.setattr(places, "take", take_in_turn)
    assert rush(recruitment=QUOTA_OF_TWO)[None] > 2


def test_simultaneous_arrivals_fill_the_total_in_balance(slow_count):
    assert rush(recruitment={"target": 9}, factors=[factor("f", "between", "a", "b", "c")])[None] == 9
    assert Counter(
        Participant.objects.filter(state="active").values_list("levels__f", flat=True)
    ) == dict.fromkeys("abc", 3)


def test_a_submit_that_races_with_its_own_lapse_cannot_share_the_place(monkeypatch):
    publish(design(steps=[CONSENT, SCREENER, OPINION], recruitment={"target": 1}))
    first, second = Visitor().screen(), Visitor().submit()
    later, needs_place = clock.now() + timedelta(hours=1), flow._needs_place

    def second_arrives():
        with clock.injected(lambda: later):
            second.submit()

    def overtaken(step):
        # The first tester has just been found to hold a place when the second takes it.
        monkeypatch.setattr(flow, "_needs_place", needs_place)
        at_once([second_arrives])
        return needs_place(step)

    monkeypatch.setattr(flow, "_needs_place", overtaken)
    assert (first.submit(comment="Just in time").outcome, second.outcome) == ("over_quota", None)
    assert Answer.objects.filter(value="Just in time").count() == 1


def test_a_double_click_on_every_page_stores_everything_once():
    publish(mixed_design())
    visitor = Visitor()
    tabs = [visitor, twin(visitor), twin(visitor)]
    while not visitor.outcome:
        at_once([partial(tab.post, visitor.fields()) for tab in tabs])
        assert {(tab.status, tab.text) for tab in tabs} == {(302, visitor.text)}
    counts = [model.objects.count() for model in (Participant, Visit, Slate, Judgement, Answer)]
    assert (visitor.outcome, counts) == ("completed", [1, 7, 3, 5, 8])


def test_two_simulations_at_once_send_nobody_twice():
    study = publish(design())
    at_once([partial(simulate, study, 4)] * 2)
    assert len(set(Participant.objects.values_list("seed"))) == Participant.objects.count() == 8


def test_after_a_rush_one_lapsed_hold_reopens_exactly_one_place(slow_count):
    assert rush(recruitment=QUOTA_OF_TWO)[None] == 2
    lapsed = Participant.objects.filter(state="active").first()
    Participant.objects.filter(pk=lapsed.pk).update(hold_until=clock.now())
    visitors = [Visitor().submit() for _ in range(6)]
    assert Counter(v.outcome for v in at_once([v.submit for v in visitors])) == {None: 1, "over_quota": 5}


def test_one_panel_id_in_several_browsers_at_once_is_one_participant():
    study = recruiting(factors=[factor("f", "between", "a", "b")], source=PROLIFIC, **QUOTA_OF_TWO)
    browsers = [Visitor(PROLIFIC_PID="abc", SESSION_ID="s") for _ in range(4)]
    while not all(browser.outcome for browser in browsers):
        at_once([browser.submit for browser in browsers if not browser.outcome])
    assert [browser.codes for browser in browsers] == [["DONE"]] * 4
    counts = headcount.count(study, "live")
    assert (counts.started, counts.quotas[0].completed, sum(c.assigned for c in counts.conditions)) == (
        1,
        1,
        1,
    )
    assert (Visit.objects.count(), Answer.objects.count()) == (3, 5)


def test_one_invitation_opened_by_several_at_once_enrols_one():
    [invitation] = invitations.make_links(recruiting(source={"type": "invitation"}), 1)
    at_once([Visitor(invitation=invitation.token).submit for _ in range(4)])
    assert Participant.objects.count() == 1


def test_several_workers_send_each_invitation_once(smtp):
    study = recruiting(source={"type": "email"})
    people = [f"p{number}@example.org" for number in range(12)]
    upload = Upload("\n".join(people).encode(), "list.txt")
    at_once([partial(invitations.add_list, study, upload)] * 2)
    at_once([partial(invitations.send, study)] * 2)
    at_once([queue.run_due] * 4)
    assert sorted(message["To"] for message in smtp.messages) == sorted(people)


def test_withdrawing_or_erasing_during_a_submit_never_leaves_a_place_taken():
    study = recruiting()
    for leave in [partial(erasure.withdraw, reason="test"), erasure.erase] * 4:
        visitor = Visitor().screen()
        last_page = partial(visitor.client.post, visitor.path, visitor.fields())
        at_once([last_page, partial(leave, Participant.objects.latest("pk"))])
    assert headcount.count(study, "live").states["withdrawn"] == Participant.objects.count() == 8
    assert (Place.objects.count(), Visit.objects.filter(participant__is_erased=True).count()) == (0, 0)


def test_erasing_while_a_page_is_being_prepared_gives_no_error(monkeypatch):
    recruiting()
    visitor = Visitor().submit()
    visitor.client.post(visitor.path, visitor.fields())
    monkeypatch.setattr(StepType, "prepare", lambda step: erasure.erase(step.participant) or [])
    assert visitor.follow(visitor.path).outcome == "withdrawn"


def test_simulated_testers_can_be_replaced_while_a_report_copies_their_comments(monkeypatch):
    study = publish(design(steps=[CONSENT, OPINION]))
    simulate(study, 6, dropout=0)
    assert Answer.objects.filter(question="comment", missing_reason="").exists()
    delete, copiers = Collector.delete, []

    def copy_comments():
        comments.collect(study, "simulated")
        connection.close()

    def delete_after_a_report_began(collector):
        # Django has listed the rows to delete by now, so it would miss a comment that is added.
        if not copiers:
            copiers.append(threading.Thread(target=copy_comments))
            copiers[0].start()
            copiers[0].join(1)
        return delete(collector)

    monkeypatch.setattr(Collector, "delete", delete_after_a_report_began)
    simulate(study, 2, dropout=0, replace=True)
    copiers[0].join()
    assert study.participants.count() == 2
