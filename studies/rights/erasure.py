"""Withdrawing a tester, and erasing their data."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import F, QuerySet

from core import clock
from core.accounts import current_user
from core.backups import ledger
from core.files import scratch
from core.mail import smtp
from core.registry import Registry
from studies import audit
from studies.enrolment import admission, places
from studies.lists import uploaded_lists
from studies.models import (
    Contact,
    Delivery,
    Invitation,
    Participant,
    State,
    Study,
)

COPIES: Registry[Callable[[Participant], None]] = Registry("store of copies")
"""Each removes what it holds of a participant, inside the transaction that erases them."""
COPIES.add("uploaded lists", uploaded_lists.erase)

ID_KEEPERS: Registry[Callable[[QuerySet[Contact]], None]] = Registry("keeper of digests")
"""Each is shown the contacts that are about to be deleted, and may keep keyed digests of their ids."""

_NEVER_TOOK_PART = (State.DECLINED, State.SCREENED_OUT)


def can_withdraw(participant: Participant) -> bool:
    turned_away = participant.state == State.OVER_QUOTA and not participant.admitted_at
    return not turned_away and participant.state not in (State.WITHDRAWN, *_NEVER_TOOK_PART)


def _locked_row(participant: Participant) -> Participant | None:
    return Participant.objects.select_for_update().filter(pk=participant.pk, is_erased=False).first()


def withdraw(participant: Participant, reason: str, who: str = "") -> None:
    """Free their place and keep them out of the results. What they gave stays."""
    with admission.locked(participant.study_id):
        if (row := _locked_row(participant)) and can_withdraw(row):
            row.move_to(State.WITHDRAWN, clock.now(), reason).save()
            row.save(update_fields=["state", "finished_at"])
            places.give_up(row.pk)
            audit.record(row.study_id, audit.Action.WITHDREW, "", row, who or _actor())
            transaction.on_commit(lambda: ledger.record("withdrawn", ledger.digest(participant.public_id)))


def _actor() -> str:
    """Return who to name in the audit log. An empty name stands for the signed-in researcher."""
    return "" if current_user.current() else "the tester"


def erase(participant: Participant, who: str = "") -> None:
    """Replace the participant with an anonymous row that only counts in the funnel.

    Their row itself is deleted, so no table that points at it is forgotten.
    """
    ledger.record("erased", ledger.digest(participant.public_id))
    with admission.locked(participant.study_id):
        if (row := _locked_row(participant)) is None:
            return
        for remove in COPIES.values():
            remove(row)
        erase_contacts(Participant.objects.filter(pk=row.pk))
        Study.objects.filter(pk=row.study_id).update(erasures=F("erasures") + 1)
        day = row.started_at.replace(hour=0, minute=0, second=0, microsecond=0)
        Invitation.objects.filter(participant=row).update(used_at=day)
        state = State.WITHDRAWN if can_withdraw(row) else row.state
        places.give_up(row.pk)
        row.delete()
        stand_in = Participant.objects.create(
            **{name: getattr(row, name) for name in ("study_id", "version_id", "mode", "levels", "cell")},
            token_digest=row.token_digest,  # only their own browser can match it, and is then told of this
            state=state,
            is_erased=True,
            seed=0,
            plan=[],
            started_at=day,
            hold_until=day,
            admitted_at=row.admitted_at and day,
            finished_at=day,
        )
        stand_in.transitions.create(source=state, target=state, reason="data erased", at=day)
        audit.record(row.study_id, audit.Action.ERASED, f"a {row.mode} tester", who=who or _actor())
    scratch.sweep()


def erase_contacts(people: QuerySet[Participant]) -> None:
    erase_invitees(Invitation.objects.filter(participant__in=people))
    _erase_mail(Delivery.objects.filter(participant__in=people))
    contacts = Contact.objects.filter(participant__in=people)
    for keep in ID_KEEPERS.values():
        keep(contacts)
    contacts.delete()


def erase_invitees(invitations: QuerySet[Invitation]) -> None:
    _erase_mail(Delivery.objects.filter(invitation__in=invitations))
    invitations.update(name="", email="")


def _erase_mail(deliveries: QuerySet[Delivery]) -> None:
    for pk in deliveries.exclude(kind=Delivery.Kind.CREDIT).values_list("pk", flat=True):
        smtp.file_of(pk.hex).unlink(missing_ok=True)
    deliveries.update(note="")  # a server's refusal may quote the address
