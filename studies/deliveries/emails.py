"""Invitations, reminders and personal links. Each handler sends one, and returns the delivery's status."""

from collections.abc import Mapping
from datetime import datetime

from django.core import signing
from django.urls import reverse

from core import translation
from core.mail import smtp
from core.translation import translate
from core.web.addresses import site_address
from core.web.outbound import OutboundError
from studies import versions
from studies.entry.identities import email_of
from studies.entry.keys import KnownTester
from studies.models import Delivery, Invitation, OptOut, Participant, Study
from studies.models.contacts import address_digest
from studies.protocol.fieldwork.sources import PLACEHOLDER, EmailSource
from studies.runtime import endings


class NotNeededError(Exception):
    """The delivery is no longer needed. The message says why."""


def opt_out_signer() -> signing.Signer:
    return signing.Signer(salt="opt out", sep="~")


def invitation_link(study: Study, token: str, site: str) -> str:
    return f"{site}{study.join_path}?invitation={token}"


def _fill(template: str, values: Mapping[str, str]) -> str:
    """Fill the placeholders. Without a name, the space before it goes too."""
    template = template if values["name"] else template.replace(" {name}", "")
    return PLACEHOLDER.sub(lambda match: values[match[1]], template)


def invitation_text(study: Study, invitation: Invitation) -> tuple[str, str]:
    """Return the subject and the body of an invitation."""
    version = versions.load(study.version_id)
    if not isinstance(source := version.source, EmailSource):
        raise OutboundError("the study no longer recruits by e-mail", may_pass=False)
    link = invitation_link(study, invitation.token, site_address())
    values = {"name": invitation.name, "title": version.protocol.title, "link": link}
    return _fill(source.subject, values), _fill(source.message, values)


def invite(delivery: Delivery, now: datetime) -> str:
    invitation = Invitation.objects.get(pk=delivery.invitation_id or 0)
    if invitation.is_revoked or invitation.used_at:
        raise NotNeededError("the invitation is used or withdrawn")
    with translation.override(versions.load(delivery.study.version_id).in_first_language().translator):
        return _send(delivery, invitation.email, *invitation_text(delivery.study, invitation))


def remind(delivery: Delivery, now: datetime) -> str:
    participant, wave = delivery.tester(), delivery.wave
    sitting = participant.sittings.get(wave=wave)
    if participant.outcome(now) or sitting.finished_at or sitting.is_missed(now) or not sitting.closes_at:
        raise NotNeededError("the wave is finished or closed")
    version = versions.of(participant)
    with translation.override(version.translator):
        values = {"number": wave, "count": version.last_wave, "title": version.protocol.title}
        closes = endings.local_time(sitting.closes_at, participant, wave)
        subject = translate("Part {number} of “{title}” is open", **values)
        news = translate(
            "Part {number} of {count} of the study “{title}” is open until {closes}.", closes=closes, **values
        )
        return _send_personal_link(delivery, participant, subject, news)


def send_link(delivery: Delivery, now: datetime) -> str:
    participant = delivery.tester()
    version = versions.of(participant)
    with translation.override(version.translator):
        subject = translate("Your personal link to “{title}”", title=version.protocol.title)
        return _send_personal_link(delivery, participant, subject)


def _send_personal_link(delivery: Delivery, participant: Participant, subject: str, *news: str) -> str:
    paragraphs = [
        translate("Hello,"),
        *news,
        translate(
            "This link takes you to where you stopped. It is yours alone, so please do not pass it on:"
        ),
        site_address() + KnownTester(participant, delivery.study.slug).return_path,
    ]
    return _send(delivery, email_of(participant), subject, "\n\n".join(paragraphs))


def _send(delivery: Delivery, email: str, subject: str, body: str) -> str:
    if not email:
        raise NotNeededError("there is no address")
    digest = address_digest(email)
    if OptOut.objects.filter(digest=digest).exists():
        raise NotNeededError("the address has opted out")
    study = delivery.study
    opt_out_link = site_address() + reverse("opt-out", args=[study.slug, opt_out_signer().sign(digest)])
    contact = versions.load(study.version_id).protocol.privacy.contact
    footer = translate("Questions go to {contact}.", contact=contact) + "\n" if contact else ""
    footer += translate("To get no more mail about studies from this site:") + f"\n{opt_out_link}"
    headers = {"List-Unsubscribe": f"<{opt_out_link}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
    smtp.send(delivery.pk.hex, email, subject, f"{body.strip()}\n\n-- \n{footer}\n", headers, in_batch=True)
    return Delivery.Status.FILED if smtp.goes_to_files() else Delivery.Status.SENT
