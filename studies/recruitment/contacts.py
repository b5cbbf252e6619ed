"""The tables that name people. Only a study's owners get them, and each download is logged."""

from collections.abc import Iterator

from django.http import HttpRequest

from core import clock
from core.web.addresses import site_address
from studies import audit
from studies.deliveries.emails import invitation_link
from studies.entry.keys import KnownTester
from studies.models import Delivery, Invitation, Mode, Sitting, Study

_Table = tuple[list[str], Iterator[list[object]]]


def of_testers(study: Study, request: HttpRequest | None = None) -> _Table:
    """Return the header and rows of live testers' contacts, for paying them and for calling them back."""
    audit.record(study.pk, audit.Action.DOWNLOADED, "contact details")
    now, site = clock.now(), site_address(request)
    people = study.participants.filter(mode=Mode.LIVE, contact__isnull=False).as_of(now).defer("plan")
    sittings = Sitting.objects.filter(participant__in=people, finished_at=None, open_until__gt=now)
    next_sittings = {sitting.participant_id: sitting for sitting in sittings.order_by("-wave")}
    credits = study.deliveries.filter(kind=Delivery.Kind.CREDIT).order_by("wave")
    credit = dict(credits.values_list("participant", "status"))

    def rows() -> Iterator[list[object]]:
        for person in people.select_related("contact").order_by("pk"):
            contact = person.contact
            sitting = None if person.outcome(now) else next_sittings.get(person.pk)
            yield [
                person.public_id,
                contact.panel_id,
                contact.email,
                " ".join(f"{name}={value}" for name, value in sorted(contact.parameters.items())),
                person.state_now,  # type: ignore[attr-defined]
                person.completed_at,
                credit.get(person.pk),
                *([sitting.wave, sitting.opens_at, sitting.closes_at] if sitting else [None] * 3),
                site + KnownTester(person, study.slug).return_path,
            ]

    header = ["participant", "id", "email", "parameters", "state", "completed_at", "credit"]
    return [*header, "next_wave", "opens_at", "closes_at", "return_link"], rows()


def status_of(invitation: Invitation) -> str:
    if invitation.used_at or invitation.is_revoked:
        return "Used" if invitation.used_at else "Withdrawn"
    if delivery := getattr(invitation, "delivery", None):
        status = delivery.get_status_display()
        return f"{status} ({delivery.note})" if delivery.note else status
    return "Not sent" if invitation.email else "Unused"


def of_invitations(study: Study, request: HttpRequest) -> _Table:
    audit.record(study.pk, audit.Action.DOWNLOADED, "invitations")
    site = site_address(request)
    rows: Iterator[list[object]] = (
        [invitation_link(study, each.token, site), each.email, each.name, status_of(each)]
        for each in study.invitations.select_related("delivery")
    )
    return ["link", "email", "name", "status"], rows
