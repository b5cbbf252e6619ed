"""The Monitor tab and the page of one tester."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from studies.models import Participant
from studyplatform.simulation.run import simulate
from tests.support.admin import HOME, text_of
from tests.support.designs import design, mixed_design, publish, quota, recruiting
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films")


@pytest.mark.slow
def test_its_queries_do_not_grow_with_participants(admin_client):
    study, counts = publish(mixed_design(recruitment={"quotas": [quota("men", 50, gender="man")]})), []
    for testers in (4, 20):
        simulate(study, testers, dropout=0.3)
        with CaptureQueriesContext(connection) as queries:
            assert "Recommenders" in admin_client.get(HOME + "monitor/?mode=simulated").text
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_funnel_times_leavers_and_expected_finish(admin_client, time):
    recruiting(target=5, eligibility=[{"question": "age", "min": 18}])
    Visitor().screen(age=12)
    Visitor().screen()
    for seconds in (10, 20, 60):
        time.advance(hours=1, seconds=-seconds)
        visitor = Visitor().screen()
        time.advance(seconds=seconds)
        visitor.submit()
    shown = admin_client.get(HOME + "monitor/").context
    assert list(shown["funnel"].values()) == [5, 4, 4, 3]
    last = shown["steps"][-1]
    assert (last.key, last.reached, last.left, last.median_seconds) == ("opinion", 4, 1, 20)
    assert shown["finish"] == time.now + timedelta(hours=2)


@pytest.mark.slow
def test_a_tester_s_page_replays_the_lists_that_they_saw(admin_client):
    publish(design())
    Visitor().finish()
    person = Participant.objects.get()
    shown = person.visits.get(step="pick").slates.get().impressions.order_by("rank")
    page = text_of(admin_client.get(f"{HOME}testers/{person.public_id}/")).partition("from zz_crowd")[2]
    places = [page.index(each.item.title) for each in shown]
    assert (len(places), places) == (5, sorted(places))
    assert page.count("Chosen") == 1
