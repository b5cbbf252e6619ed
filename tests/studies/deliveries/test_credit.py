"""Granting course credit through the panel's server."""

import pytest

from studies.deliveries import queue
from studies.models import Delivery
from studyplatform.simulation.run import simulate
from tests.support.designs import SHORT, recruiting, wave
from tests.support.visitor import Visitor

PATH = "/services/SonaAPI.svc/WebstudyCredit?experiment_id=1&credit_token=secret&survey_code="
REPLY = (
    '<WebstudyCreditResponse xmlns="http://tempuri.org/"><WebstudyCreditResult xmlns:a="urn:a" '
    'xmlns:i="urn:i">{}</WebstudyCreditResult></WebstudyCreditResponse>'
)
GRANTED = (
    200,
    REPLY.format('<a:Errors i:nil="true"/><a:Result><a:credit_status>G</a:credit_status></a:Result>'),
)
REFUSED = (
    200,
    REPLY.format('<a:Errors><b:string>Invalid survey code.</b:string></a:Errors><a:Result i:nil="true"/>'),
)


@pytest.fixture(autouse=True)
def sona(films, time, web_server, settings):
    settings.OUTBOUND_SECONDS, web_server.replies = 0.3, [GRANTED]
    web_server.study = recruiting(source={"type": "sona", "credit_url": f"{web_server.url}{PATH}XXXX"})
    return web_server


def test_the_server_grants_credit_once_and_the_token_stays_off_the_page(sona):
    Visitor(id="11").screen()
    simulate(sona.study, 2, dropout=0)
    student = Visitor(id="22").finish()
    assert "on its way" in student.text
    assert "secret" not in student.response.text
    queue.run_due(), queue.run_due()
    assert sona.requests == [PATH + "22"]
    assert "has been granted" in student.reload().text


@pytest.mark.parametrize(
    ("fault", "note"),
    [
        ((503, ""), "answered with status 503"),
        (1, "did not answer within 0.3 s"),
        (0, "could not be reached"),
        ((200, "<html>Down for maintenance"), "did not confirm"),
        ((200, "x" * 2**21), "more than 1 MB"),
    ],
    ids=["error", "time-out", "hang-up", "not-xml", "huge"],
)
def test_a_passing_fault_is_retried_after_a_pause(sona, time, fault, note):
    sona.replies = [fault, GRANTED]
    Visitor(id="22").finish()
    queue.run_due(), queue.run_due()
    assert (len(sona.requests), Delivery.objects.get().status) == (1, "waiting")
    assert note in Delivery.objects.get().note
    time.advance(seconds=30)
    queue.run_due()
    assert Delivery.objects.get().status == "sent"


def test_a_refusal_is_shown_to_the_researcher_who_can_send_it_again(sona, admin_client):
    sona.replies = [REFUSED, GRANTED]
    student = Visitor(id="22").finish()
    queue.run_due()
    assert "could not be granted" in student.reload().text
    assert "SONA refused: Invalid survey code." in admin_client.get("/admin/studies/trial/recruit/").text
    admin_client.post("/admin/studies/trial/recruit/retry/", {"kind": "credit", "status": "failed"})
    queue.run_due()
    assert Delivery.objects.get().status == "sent"


def test_retries_end(sona, time):
    sona.replies = [(500, "")]
    Visitor(id="22").finish()
    for _ in range(15):
        queue.run_due()
        time.advance(hours=6)
    assert (len(sona.requests), Delivery.objects.get().status) == (12, "failed")


def test_a_redirect_to_a_host_that_is_not_allowed_is_not_followed(sona):
    sona.replies = [(302, sona.url.replace("127.0.0.1", "localhost") + "/elsewhere"), GRANTED]
    Visitor(id="22").finish()
    queue.run_due()
    assert sona.requests == [PATH + "22"]
    assert "may not call localhost" in Delivery.objects.get(status="failed").note


def test_credit_outlives_a_dead_worker(sona, time):
    Visitor(id="22").finish()
    Delivery.objects.update(status="sending", attempts=1)
    queue.run_due()
    assert Delivery.objects.get().status == "sent"


def test_each_wave_has_its_own_credit(sona, time):
    steps = [*SHORT, *wave(2, completion_url=f"{sona.url}{PATH}{{id}}&part=1", reminder=False)]
    recruiting(steps, source={"type": "sona", "credit_url": f"{sona.url}{PATH}{{id}}"})
    student = Visitor(id="22").finish()
    time.advance(days=7)
    student.reload().finish()
    queue.run_due()
    assert sona.requests == [PATH + "22&part=1", PATH + "22"]


def test_erasing_before_the_credit_has_gone_brings_a_warning():
    student = Visitor(id="22").finish().follow("Withdraw, or").follow("Erase your")
    assert "erasing now would stop it" in student.text
    queue.run_due()
    assert "erasing now would stop it" not in student.follow(student.here).text
