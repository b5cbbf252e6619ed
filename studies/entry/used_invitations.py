"""A single-use link in a second browser. Whoever has it may not be the person who used it."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core import clock
from core.mail import smtp
from studies.entry.browsers import Browser
from studies.models import Contact, Delivery

_BETWEEN_MESSAGES = timedelta(hours=1)


class UsedInvitationError(Exception):
    def __init__(self, contact: Contact) -> None:
        self.contact = contact


def respond(request: HttpRequest, browser: Browser, contact: Contact) -> HttpResponse:
    """Refuse the link. Its tester can prove themselves by reading their mail, if their address is known."""
    if browser.action == "mail_link" and contact.email:
        _queue_personal_link(contact)
        return browser.redirect(after="mailed")
    context = {"browser": browser, "can_mail": bool(contact.email)}
    return render(request, "studies/used_invitation.html", context, status=403)


def _queue_personal_link(contact: Contact) -> None:
    now = clock.now()
    links = Delivery.objects.filter(participant=contact.participant, kind=Delivery.Kind.LINK)
    # A new row gives the message a new id. A mail program would drop one with the old id as a copy.
    for old in links.filter(due_at__lt=now - _BETWEEN_MESSAGES):
        smtp.file_of(old.pk.hex).unlink(missing_ok=True)  # erasure finds a file only by its row
        old.delete()
    links.get_or_create(
        study_id=contact.study_id,
        participant=contact.participant,
        kind=Delivery.Kind.LINK,
        defaults={"due_at": now},
    )
