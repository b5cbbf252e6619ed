"""Invitations and reminders, against a real SMTP server."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from core.errors import InputError
from core.mail import smtp as mail
from core.tables.uploads import Upload
from studies.deliveries import queue
from studies.models import Contact, Delivery
from studies.recruitment import invitations
from studies.versioning import publishing
from studyplatform.ops import mail_settings
from tests.support.designs import design, publish, recruiting
from tests.support.services import free_port
from tests.support.visitor import Visitor

PAGE = "/admin/studies/trial/recruit/invitations/"


@pytest.fixture
def study(films, time):
    return recruiting(source={"type": "email", "subject": "For {name}: {title}"})


def invite(study, text="a@example.org"):
    added = invitations.add_list(study, Upload(text.encode(), "list.csv"))
    invitations.send(study)
    queue.run_due()
    return added


def links(message):
    return re.findall(r"http://[^/]+(\S+)", message.get_content())


def statuses():
    return list(Delivery.objects.order_by("invitation").values_list("status", flat=True))


def test_an_uploaded_list_is_mailed_once_each_after_a_preview(study, smtp, admin_client):
    table = (
        'Name;E-mail\r\n"Zoë\nBcc: x@example.org";Z@Example.org\r\n;b@example.org\r\nAgain;z@example.org\r\n'
    )
    for note in ("line 5 (as 2)", "2 were on the list already"):
        upload = SimpleUploadedFile("list.csv", table.encode("utf-8-sig"))
        page = admin_client.post(PAGE, {"action": "add", "add-file": upload}, follow=True).text
        assert note in page
    queue.run_due()
    assert (smtp.messages, "2 invitations not sent yet" in page) == ([], True)
    for sent in (1, 2, 2):
        admin_client.post(PAGE, {"action": "send", "send-count": 1})
        queue.run_due()
        assert len(smtp.messages) == sent
    assert [(message.recipients, message["Subject"]) for message in smtp.messages] == [
        (["z@example.org"], "For Zoë Bcc: x@example.org: A trial"),
        (["b@example.org"], "For: A trial"),
    ]
    assert Visitor().reload(links(smtp.messages[0])[0]).finish().outcome == "completed"
    assert Contact.objects.get().email == "z@example.org"


@pytest.mark.parametrize(
    "text",
    [
        "a@example.org\nb@example.org",
        "My list\n\nEmail address,,\nA@example.org,,\n b@example.org ,,\n",
        "Ann\ta@example.org\nBo\tb@example.org\n",
        "Ann <a@example.org>\nmailto:b@example.org\n",
    ],
)
def test_a_list_as_people_save_it(text):
    assert list(invitations.read_list(Upload(text.encode(), "l.csv"))[0]) == [
        "a@example.org",
        "b@example.org",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("email\na@example.org\nb at example.org\n", "line 3: 'b at example.org' is not an e-mail address"),
        ("name,email\nAnn,a@example.org\nBo,\n", "line 3: there is no address"),
        ("a@example.org, b@example.org\n", "line 1: more than one column could be the email"),
        ("a.example.org\nb@example.org\n", "line 1: 'a.example.org'"),
        ("email\n", "holds no address"),
    ],
)
def test_a_faulty_list_adds_nobody(study, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        invite(study, text)
    assert not study.invitations.exists()


def test_opting_out_takes_a_press_and_holds_for_every_study(study, smtp):
    other = publish(design(slug="other", recruitment={"source": {"type": "email"}}))
    invitations.add_list(other, Upload(b"a@example.org", "list.csv"))
    invite(study)
    stop, program = links(smtp.messages[0])[1], Client(enforce_csrf_checks=True)
    assert stop in smtp.messages[0]["List-Unsubscribe"]
    assert "Stop mail about studies?" in program.get(stop).text
    assert program.post(stop[:-3] + "/").status_code == 404
    assert "no more mail" in program.post(stop, {"List-Unsubscribe": "One-Click"}).text
    invite(other)
    third = publish(design(slug="third", recruitment={"source": {"type": "email"}}))
    assert "1 have opted out" in invite(third, "A@example.org").notes[0]
    assert (len(smtp.messages), statuses()) == (1, ["cancelled", "sent"])


def test_a_full_mailbox_is_retried_and_an_unknown_one_is_not(study, smtp, time):
    smtp.refusals = {"full@example.org": ["452 Try later"], "gone@example.org": ["550 No such user"]}
    invite(study, "full@example.org\ngone@example.org\nfine@example.org")
    assert statuses() == ["waiting", "failed", "sent"]
    time.advance(minutes=1)
    queue.run_due()
    assert (statuses(), len(smtp.messages)) == (["sent", "failed", "sent"], 2)
    assert "550 No such user" in Delivery.objects.get(status="failed").note


def test_mail_waits_for_a_server_that_is_down(study, smtp, time, settings):
    port, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
    invite(study)
    assert statuses() == ["waiting"]
    settings.EMAIL_PORT = port
    time.advance(minutes=1)
    queue.run_due()
    assert len(smtp.messages) == 1


def test_a_message_that_may_have_gone_is_never_sent_again_unasked(study, smtp, time):
    smtp.stalls = True
    invite(study)
    invitations.add_list(study, Upload(b"b@example.org", "list.csv"))
    invitations.send(study)
    Delivery.objects.filter(status="waiting").update(status="sending")  # its worker was killed
    time.advance(days=1)
    queue.run_due()
    assert (statuses(), len(smtp.messages)) == (["unconfirmed"] * 2, 1)


def test_invitations_wait_while_the_study_is_paused(study, smtp, time):
    publishing.set_status(study, "paused")
    invite(study)
    assert smtp.messages == []
    publishing.set_status(study, "open")
    time.advance(minutes=1)
    queue.run_due()
    assert len(smtp.messages) == 1


def test_without_a_server_mail_goes_to_files_and_can_be_sent_later(study, settings, request):
    settings.EMAIL_BACKEND = mail_settings.read({})["EMAIL_BACKEND"]
    invite(study)
    assert "To: a@example.org" in mail.file_of(Delivery.objects.get(status="filed").pk.hex).read_text()
    assert queue.retry(study, "invitation", "filed") == 0
    smtp = request.getfixturevalue("smtp")
    queue.retry(study, "invitation", "filed")
    queue.run_due()
    assert len(smtp.messages) == 1


def test_the_mail_server_s_address_is_read_and_checked():
    environment = {
        "STUDYPLATFORM_EMAIL_URL": "smtp+tls://me%40lab:p%2Fw@mail.example",
        "STUDYPLATFORM_EMAIL_FROM": "a@b.example",
    }
    read = mail_settings.read(environment)
    names = ("HOST", "PORT", "HOST_USER", "HOST_PASSWORD", "USE_TLS")
    assert [read[f"EMAIL_{name}"] for name in names] == ["mail.example", 587, "me@lab", "p/w", True]
    for name, value in (("STUDYPLATFORM_EMAIL_URL", "mail.example:25"), ("STUDYPLATFORM_EMAIL_FROM", "")):
        with pytest.raises(InputError, match=name):
            mail_settings.read({**environment, name: value})
