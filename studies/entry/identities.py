"""Storing who a newcomer is and recognising them later, so that one person is one participant."""

from django.db import IntegrityError
from django.db.models import Q

from core.translation import gettext_noop
from studies import versions
from studies.entry import links
from studies.entry.browsers import Arrival, Browser
from studies.entry.keys import KnownTester, Trust
from studies.entry.refusal import RefusalError
from studies.entry.used_invitations import UsedInvitationError
from studies.models import Contact, Invitation, Mode, Participant, Study


def enrol(browser: Browser, participant: Participant) -> None:
    """Store a newcomer's contact in their transaction. Raise IntegrityError if the identity is taken."""
    if (arrival := browser.arrival) is None:
        return
    email, device = "", browser.digest_in(browser.slug)
    if versions.load(participant.version_id).source.needs_invitation:
        unused = Invitation.objects.filter(token=arrival.identity, used_at=None, is_revoked=False)
        if not unused.update(participant=participant, used_at=participant.started_at):
            raise IntegrityError("The invitation is used.")
        email = Invitation.objects.values_list("email", flat=True).get(token=arrival.identity)
    if Contact.objects.filter(browser=device).exists():
        _flag(participant, "repeated_identity", "their browser had already begun the study under another id")
    _contact(participant, arrival, email=email, browser=device).save()


def restore_contact(browser: Browser, participant: Participant) -> None:
    """Store an id again that retention has erased, since a tester who goes on needs it to be paid."""
    if (arrival := browser.arrival) and browser.digest == participant.token_digest:
        Contact.objects.bulk_create([_contact(participant, arrival)], ignore_conflicts=True)


def _contact(participant: Participant, arrival: Arrival, **fields: str) -> Contact:
    return Contact(
        participant=participant,
        study_id=participant.study_id,
        mode=participant.mode,
        source=arrival.source,
        identity=arrival.identity,
        folded_identity=arrival.identity.casefold(),
        parameters=arrival.parameters,
        **fields,
    )


def recognise(study: Study, browser: Browser, is_submit: bool) -> KnownTester | None:
    """Return the participant who began with this link in another browser, if there is one."""
    if (arrival := browser.arrival) is None:
        return None
    if (contact := study.contacts.named(browser.mode, arrival.identity)) is None:
        return None
    participant = contact.participant
    source = versions.load(participant.version_id).source
    if source.needs_invitation:
        raise UsedInvitationError(contact)
    is_under_way = participant.wave == 1 and not participant.finished_at
    submission = contact.parameters.get(source.submission_parameter)
    is_same_submission = submission and submission == arrival.parameters.get(source.submission_parameter)
    if arrival.is_proven or is_same_submission:
        trust = Trust.OWN
    # A tester who changes device keeps their submission. Only a later wave brings a new one.
    elif source.ids_are_guessable or (submission and is_under_way):
        trust = Trust.STRANGER
    else:
        trust = Trust.GUEST
    if is_submit and is_under_way and trust != Trust.STRANGER and "second_browser" not in participant.signs:
        _flag(participant, "second_browser", "their id was used to go on in another browser")
    return KnownTester(participant, study.slug, trust)


def check_newcomer(study: Study, browser: Browser) -> None:
    """Refuse somebody new whose link does not fit the study's present source."""
    source = versions.load(study.version_id).source
    if browser.arrival and (browser.arrival.source != source.type or not source.parameters()):
        browser.drop_entry()
    if browser.arrival is None:
        if source.parameters() and browser.mode == Mode.LIVE:
            raise links.incomplete_link_error(source)
    elif source.needs_invitation and links.valid_invitation(study, browser.arrival.identity).used_at:
        raise RefusalError(
            "This invitation has been used", gettext_noop("Each invitation is for one person, once.")
        )


def earlier_study_refusal(browser: Browser, participant: Participant) -> str:
    """Return a reason to screen the tester out if they took part in an excluded study, or else ""."""
    slugs = versions.load(participant.version_id).recruitment.exclude_studies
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
    admitted = Participant.objects.filter(study__slug__in=slugs, mode=Mode.LIVE, admitted_at__isnull=False)
    slug = admitted.filter(same).values_list("study__slug", flat=True).first()
    return f"took part in {slug}" if slug else ""


def email_of(participant: Participant) -> str:
    return Contact.objects.filter(participant=participant).values_list("email", flat=True).first() or ""


def set_email(participant: Participant, email: str) -> None:
    """Store or clear the address for reminders. Of testers who share one, all but the first are flagged."""
    scope = {"study_id": participant.study_id, "mode": participant.mode}
    if email:
        contacts = Contact.objects.filter(**scope, email=email)
        sharing = {participant, *(contact.participant for contact in contacts)}
        for later in sorted(sharing, key=lambda person: person.pk)[1:]:
            _flag(later, "repeated_identity", "an earlier tester gave the same e-mail address")
    new_contact = {**scope, "identity": participant.public_id, "email": email}
    Contact.objects.update_or_create(
        participant=participant, defaults={"email": email}, create_defaults=new_contact
    )


def _flag(participant: Participant, flag: str, remark: str) -> None:
    participant.signs = {**participant.signs, flag: remark}
    Participant.objects.filter(pk=participant.pk).update(signs=participant.signs)
