"""Sending limits and the pace of mail, against a real SMTP server. The replies are real providers' own."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from analysis import subscriptions
from analysis.models import Output, Subscription
from core.accounts import password_reset
from core.background import jobs
from core.tables.uploads import Upload
from studies.deliveries import queue
from studies.models import Contact, Delivery, Participant
from studies.recruitment import invitations
from studyplatform.ops import doctor
from tests.support.admin import HOME, text_of
from tests.support.commented import Member, commented
from tests.support.designs import recruiting
from tests.support.visitor import Visitor

PAGE = "/admin/studies/trial/recruit/invitations/"
DAILY_LIMIT = "550 5.4.5 Daily user sending limit exceeded"

pytestmark = pytest.mark.usefixtures("films")


def queue_invitations(count):
    study = recruiting(source={"type": "email"})
    people = [f"p{number}@example.org" for number in range(count)]
    invitations.add_list(study, Upload("\n".join(people).encode(), "list.csv"))
    invitations.send(study)
    return people


def addressees(smtp):
    return sorted(message["To"] for message in smtp.messages)


def test_a_limit_that_lasts_two_days_loses_none_of_60_invitations(smtp, time, admin_client):
    people, smtp.limit = queue_invitations(60), (5, "DATA", DAILY_LIMIT)
    queue.run_due(60)
    assert (len(smtp.messages), smtp.times_limited) == (5, 1)
    told = f"Mail waits until 1 March, 12:01 UTC, because the mail server answered {DAILY_LIMIT}."
    assert told in text_of(admin_client.get(PAGE))
    assert any(DAILY_LIMIT in message for _, message in doctor.email())
    for _ in range(48):
        time.advance(hours=1)
        queue.run_due()
        queue.run_due()
    assert smtp.times_limited == 49
    assert (
        list(Delivery.objects.exclude(status="sent").values_list("status", "attempts"))
        == [("waiting", 0)] * 55
    )
    smtp.limit = None
    time.advance(minutes=15)
    queue.run_due(60)
    assert addressees(smtp) == sorted(people)
    assert "Mail waits" not in text_of(admin_client.get(PAGE))


@pytest.mark.parametrize(
    ("command", "reply"),
    [
        # Gmail
        ("RCPT", DAILY_LIMIT),
        ("MAIL", "550 5.7.1 Daily SMTP relay limit exceeded for user"),
        ("RCPT", "450 4.2.1 Peak SMTP relay limit exceeded for customer"),
        ("RCPT", "421 4.7.0 Try again later, closing connection"),
        ("MAIL", "530 5.7.0 Authentication Required"),
        # Microsoft 365
        ("DATA", "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException"),
        ("DATA", "554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException"),
        ("DATA", "432 4.3.2 Concurrent connections limit exceeded"),
        ("RCPT", "550 5.2.255 Sender throttled due to continuous invalid recipients errors"),
        # Amazon SES
        ("DATA", "454 Throttling failure: Daily message quota exceeded"),
        ("DATA", "451 Temporary service failure"),
        # Postfix, which reports most refusals only once it knows the recipient
        ("MAIL", "450 4.7.1 Error: too much mail from 192.0.2.1"),
        ("RCPT", "554 5.7.1 <p0@example.org>: Relay access denied"),
        ("RCPT", "550 5.1.0 <lab@example.org>: Sender address rejected: User unknown"),
        ("RCPT", "554 5.7.1 <p0@example.org>: Recipient address rejected: You have exceeded your quota"),
        # Exim
        (
            "RCPT",
            "550-Verification failed for <lab@example.org>\r\n550-Unrouteable address\r\n"
            "550 Sender verify failed",
        ),
        ("RCPT", "550 relay not permitted"),
        ("RCPT", "550 Email account lab@example.org is sending too many emails - rate overlimit = 83.6 / 1h"),
        ("RCPT", None),
    ],
)
def test_a_refusal_that_is_not_about_the_recipient_pauses_everything(
    smtp, time, admin_client, command, reply
):
    people, smtp.limit = queue_invitations(3), (0, command, reply)
    queue.run_due()
    assert (smtp.times_limited, set(Delivery.objects.values_list("status", "attempts"))) == (
        1,
        {("waiting", 0)},
    )
    # Every study's team is told the reason, so it must name no recipient.
    assert "@" not in re.search("Mail waits until .* Nothing is lost", text_of(admin_client.get(PAGE)))[0]
    smtp.limit = None
    time.advance(minutes=1)
    queue.run_due()
    assert addressees(smtp) == people


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (
            "550 5.1.1 <sender@limit.example>: User unknown in relay recipient table",
            "failed",
        ),
        ("550 5.2.1 The email account that you tried to reach is disabled", "failed"),
        ("550 Unrouteable address", "failed"),
        ("452 4.2.2 The email account that you tried to reach is over quota", "waiting"),
        (
            "450 4.2.1 The user you are trying to contact is receiving mail at a rate that prevents more",
            "waiting",
        ),
    ],
)
def test_refused_recipients_hold_up_nobody_else(smtp, time, reply, status):
    people = queue_invitations(5)
    smtp.refusals = {address: [reply] for address in people[:4]}
    queue.run_due()
    assert addressees(smtp) == people[4:]
    assert (
        list(Delivery.objects.exclude(status="sent").values_list("status", "attempts")) == [(status, 1)] * 4
    )


def test_a_refusal_that_gives_no_cause_pauses_mail_when_it_repeats(smtp, time):
    people, smtp.limit = queue_invitations(5), (0, "RCPT", "550 Administrative prohibition")
    queue.run_due()
    assert smtp.times_limited == 3
    for _ in range(4 * 25):
        time.advance(minutes=15)
        queue.run_due()
    smtp.limit = None
    time.advance(hours=6)
    queue.run_due()
    assert addressees(smtp) == people


def test_mail_keeps_its_pace_and_a_reminder_goes_first(smtp, time, settings, admin_client):
    settings.EMAILS_PER_MINUTE = 20
    queue_invitations(31)
    Visitor().reload(f"/s/trial/?invitation={Delivery.objects.first().invitation.token}").finish()
    totals = []
    for _ in range(6):
        queue.run_due()
        totals.append(len(smtp.messages))
        time.advance(seconds=10)
    assert totals == [4, 8, 12, 16, 20, 20]
    assert "at most 20 a minute" in text_of(admin_client.get(PAGE))
    tester = Participant.objects.get()
    tester.sittings.create(wave=1, opens_at=time.now, closes_at=time.now.replace(year=2027))
    Participant.objects.update(state="active", hold_until=time.now.replace(year=2027))
    Delivery.objects.create(study=tester.study, kind="reminder", participant=tester, due_at=time.now)
    queue.run_due()
    assert smtp.messages[20]["To"] == Contact.objects.get().email


def test_workers_share_the_pace(transactional_db, smtp, settings):
    def work(_):
        queue.run_due()
        connection.close()

    settings.EMAILS_PER_MINUTE = 1
    queue_invitations(8)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert len(smtp.messages) == 1
    assert (
        list(Delivery.objects.exclude(status="sent").values_list("status", "attempts"))
        == [("waiting", 0)] * 7
    )


def test_researchers_mail_outlasts_a_limit_or_says_that_it_did_not_go(smtp, time, client, admin_user):
    smtp.limit = (0, "DATA", DAILY_LIMIT)
    owner = Member(commented("", recruitment={"target": 1}), "owner", "owner")
    owner.client.post(f"{HOME}reports/subscribe/", {"email": "owner@example.org"})
    page = owner.client.post(f"{HOME}team/change/", {"username": "new@example.org", "role": "analyst"}).text
    assert (DAILY_LIMIT in page, "/admin/join/" in page) == (True, True)
    for address in (admin_user.email, "nobody@example.org"):  # the page must not show who has an account
        assert (
            "Mail is held up" in client.post("/admin/password-reset/", {"email": address}, follow=True).text
        )
    subscriptions.run_due()
    jobs.run(Output.objects.get().job_id)
    for hour in range(30):
        if hour == 28:
            assert DAILY_LIMIT in Subscription.objects.get().note
            smtp.limit = None
        time.advance(hours=1)
        subscriptions.run_due()
        password_reset.send_due()
    assert addressees(smtp) == [admin_user.email, "owner@example.org"]
    link = re.search(r"/admin/password-reset/\S+", smtp.messages[1].get_content())[0]
    assert client.get(link).url.endswith("/set-password/")
