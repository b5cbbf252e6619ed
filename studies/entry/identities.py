"""One person, one participant: storing who a newcomer is, and knowing them again."""

from django.db import IntegrityError
from django.db.models import Q

from studies import versions
from studies.entry import links
from studies.entry.browsers import Arrival, Browser
from studies.entry.keys import Known, Trust
from studies.entry.refusal import RefusalError
from studies.entry.used_invitations import UsedInvitationError
from studies.models import Contact, Invitation, Mode, Participant, Study


def enrol(browser: Browser, participant: Participant) -> None:
    """Raises IntegrityError if the identity is taken. Call it in the transaction that stores them."""
    if (arrival := browser.arrival) is None:
        return
    email, device = "", browser.digest_in(browser.slug)
    if versions.load(participant.version_id).source.needs_invitation:
        unused = Invitation.objects.filter(token=arrival.identity, used_at=None, is_revoked=False)
        if not unused.update(participant=participant, used_at=participant.started_at):
            raise IntegrityError("The invitation is used.")
        email = Invitation.objects.values_list("email", flat=True).get(token=arrival.identity)
    if Contact.objects.filter(browser=device).exists():
        _note(participant, "repeated_identity", "their browser had already begun the study under another id")
    _contact(participant, arrival, email=email, browser=device).save()


def restore(browser: Browser, participant: Participant) -> None:
    """Somebody who goes on after retention erased their id needs it again, to be paid."""
    if (arrival := browser.arrival) and browser.digest == participant.token_digest:
        Contact.objects.bulk_create([_contact(participant, arrival)], ignore_conflicts=True)


def _contact(participant: Participant, arrival: Arrival, **more: str) -> Contact:
    whose = {"participant": participant, "study_id": participant.study_id, "mode": participant.mode}
    names = {"identity": arrival.identity, "folded_identity": arrival.identity.casefold()}
    return Contact(**whose, **names, source=arrival.source, parameters=arrival.parameters, **more)


def recognise(study: Study, browser: Browser, is_submit: bool) -> Known | None:
    """The participant who began with this link in another browser."""
    if (arrival := browser.arrival) is None:
        return None
    if (contact := study.contacts.named(browser.mode, arrival.identity)) is None:
        return None
    if versions.load(contact.participant.version_id).source.needs_invitation:
        raise UsedInvitationError(contact)
    trust, participant = _trust(contact, arrival), contact.participant
    is_under_way = participant.wave == 1 and not participant.finished_at
    if is_submit and is_under_way and trust != Trust.STRANGER and "second_browser" not in participant.signs:
        _note(participant, "second_browser", "their id was used to go on in another browser")
    return Known(participant, study.slug, trust)


def _trust(contact: Contact, arrival: Arrival) -> Trust:
    source = versions.load(contact.participant.version_id).source
    submission = contact.parameters.get(source.submission_parameter)
    if arrival.is_proven or (
        submission and submission == arrival.parameters.get(source.submission_parameter)
    ):
        return Trust.OWN
    # A tester who changes device keeps their submission. Only a later wave brings a new one.
    is_under_way = contact.participant.wave == 1 and not contact.participant.finished_at
    return Trust.STRANGER if source.ids_are_guessable or (submission and is_under_way) else Trust.GUEST


def check_newcomer(study: Study, browser: Browser) -> None:
    """Refuse somebody new whose link does not fit the study's present source."""
    source = versions.load(study.version_id).source
    if browser.arrival and (browser.arrival.source != source.type or not source.parameters()):
        browser.drop_entry()
    if browser.arrival is None:
        if links.expects_id(source, browser.mode):
            raise links.incomplete(source)
    elif source.needs_invitation and links.invitation(study, browser.arrival.identity).used_at:
        raise RefusalError("This invitation has been used", "Each invitation is for one person, once.")


def earlier_study(browser: Browser, participant: Participant) -> str:
    """Why the studies that this one names keep them out; empty if none does."""
    slugs = versions.load(participant.version_id).protocol.recruitment.exclude_studies
    if not slugs or participant.mode != Mode.LIVE:
        return ""
    # With an id, the browser is no evidence: many people share a lab's computer.
    if arrival := browser.arrival:
        same = Q(contact__identity=arrival.identity) | Q(contact__folded_identity=arrival.identity.casefold())
        if arrival.source != "link":  # which can stand for any panel
            same &= Q(contact__source__in=[arrival.source, "link"])
        if email := email_of(participant):
            same |= Q(contact__email=email)
    else:
        same = Q(token_digest__in=[browser.digest_in(slug) for slug in slugs])
    earlier = Participant.objects.filter(
        same, study__slug__in=slugs, mode=Mode.LIVE, admitted_at__isnull=False
    )
    slug = earlier.values_list("study__slug", flat=True).first()
    return f"took part in {slug}" if slug else ""


def email_of(participant: Participant) -> str:
    return Contact.objects.filter(participant=participant).values_list("email", flat=True).first() or ""


def set_email(participant: Participant, email: str) -> None:
    """The address for reminders; empty for none."""
    others = Contact.objects.filter(study=participant.study_id, mode=participant.mode, email=email)
    sharing = {participant, *(each.participant for each in others)} if email else set()
    for later in sorted(sharing, key=lambda person: person.pk)[1:]:
        _note(later, "repeated_identity", "an earlier tester gave the same e-mail address")
    anonymous = {
        "study_id": participant.study_id,
        "mode": participant.mode,
        "identity": participant.public_id,
    }
    Contact.objects.update_or_create(
        participant=participant, defaults={"email": email}, create_defaults={**anonymous, "email": email}
    )


def _note(participant: Participant, flag: str, remark: str) -> None:
    participant.signs = {**participant.signs, flag: remark}
    Participant.objects.filter(pk=participant.pk).update(signs=participant.signs)
