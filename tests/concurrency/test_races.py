"""Threads with connections of their own. test_postgresql.py runs these again on PostgreSQL."""

import contextlib
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest
from django.db import connection

from core import clock
from studies import admission, flow
from studies.models import Judgement, Participant, Slate, Visit
from studyplatform.simulation.run import simulate
from surveys.models import Answer
from tests.support.designs import CONSENT, OPINION, SCREENER, design, factor, mixed_design, publish, quota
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
    count = admission._places_taken

    def slowly(*arguments):
        counted = count(*arguments)
        time.sleep(0.1)
        return counted

    monkeypatch.setattr(admission, "_places_taken", slowly)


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
