"""Erasing contact details whose time is up, and keeping erasures in force after a restore."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Coalesce

from core import clock
from core.backups import ledger
from core.files import stored_files
from studies.models import (
    Contact,
    Delivery,
    Invitation,
    OptOut,
    Participant,
    ProtocolVersion,
    State,
    Study,
)
from studies.rights import erasure


def apply_retention() -> None:
    """Erase contact details after the period that their version promised, or the newest if it is shorter.

    The scheduler calls this every minute, so it also sweeps up leftovers and brings the ledger up to date.
    """
    now = clock.now()
    with_details = Q(pk__in=Contact.objects.values("study"))
    with_details |= Q(pk__in=Invitation.objects.exclude(name="", email="").values("study"))
    for study in Study.objects.filter(with_details, version__isnull=False).defer("draft"):
        newest = study.published().protocol.privacy.retention_days
        for version in study.versions.all():
            if periods := [days for days in (version.protocol.privacy.retention_days, newest) if days]:
                _expire(version, now - timedelta(days=min(periods)))
    stored_files.sweep()
    _update_ledger()


def _expire(version: ProtocolVersion, before: datetime) -> None:
    unused = version.invitations.filter(used_at=None, created_at__lt=before).exclude(name="", email="")
    if unused.exists():
        erasure.erase_invitees(unused)
    due = version.participants.alias(end=Coalesce("finished_at", "hold_until"))
    owed = Delivery.objects.filter(
        kind=Delivery.Kind.CREDIT, status__in=[Delivery.Status.WAITING, Delivery.Status.SENDING]
    )
    due = due.filter(end__lt=before, contact__isnull=False).exclude(pk__in=owed.values("participant"))
    while ids := list(due.values_list("pk", flat=True)[:200]):  # short transactions, beside live testers
        with transaction.atomic():
            erasure.erase_contacts(Participant.objects.filter(pk__in=ids))


def _update_ledger() -> None:
    """Record what the database shows, however it came about: by a debriefing, or under an earlier release."""
    withdrawn = Participant.objects.filter(state=State.WITHDRAWN, is_erased=False)
    # Of an erased tester, only the digest of their browser's token is left to know them by.
    erased = Participant.objects.filter(is_erased=True)
    for kind, keys in (
        ("withdrawn", map(ledger.digest, withdrawn.values_list("public_id", flat=True))),
        ("erased", map(ledger.digest, erased.values_list("token_digest", flat=True))),
        ("opted-out", OptOut.objects.values_list("digest", flat=True)),
    ):
        for key in set(keys) - ledger.keys(kind):
            ledger.record(kind, key)


def _replay_ledger() -> None:
    """Repeat the opt-outs, erasures and withdrawals that a restored backup lacks."""
    opt_outs = [OptOut(digest=key) for key in ledger.keys("opted-out")]
    OptOut.objects.bulk_create(opt_outs, ignore_conflicts=True)
    erased, withdrawn = ledger.keys("erased"), ledger.keys("withdrawn")
    present = Participant.objects.filter(is_erased=False)
    for pk, reference, token in list(present.values_list("pk", "public_id", "token_digest")):
        if ledger.digest(reference) in erased or ledger.digest(token) in erased:
            erasure.erase(present.get(pk=pk), "a restore")
        elif ledger.digest(reference) in withdrawn:
            erasure.withdraw(present.get(pk=pk), "after the restored backup was made", "a restore")


ledger.COLLECTORS.add("testers", _update_ledger)
ledger.REPLAYS.add("testers", _replay_ledger)
