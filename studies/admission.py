"""Who gets a place, and in which condition. Places are counted from rows, under the study's lock."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import transaction
from django.db.models import Count

from studies import versions
from studies.models import Mode, Participant, QuotaClaim, State, Study, Transition
from studies.protocol import compatibility, conditions
from studies.protocol.document import Protocol, Quota, Recruitment
from studies.protocol.rules import all_hold

CLOSED = "the study is closed"

_HAS_PLACE = (State.ACTIVE, State.COMPLETED)


@contextmanager
def locked(study_id: int) -> Iterator[None]:
    """A transaction in which nobody else gives out this study's places.

    SQLite has no row locks; there, every transaction takes the write lock as it begins.
    """
    with transaction.atomic():
        # no_key, so that new participants can still point at the study meanwhile.
        list(Study.objects.select_for_update(no_key=True).filter(pk=study_id).values_list("pk"))
        yield


def expire_holds(study_id: int, mode: str, now: datetime) -> None:
    """Record lapsed holds before their places are given away. Call it inside `locked`.

    This is what makes a place exact: a submit that races with the lapse either extends the hold
    before this sees the row, or finds the row expired and has to be admitted again.
    """
    lapsed = Participant.objects.filter(study=study_id, mode=mode, state=State.ACTIVE, hold_until__lte=now)
    if ends := dict(lapsed.select_for_update().values_list("pk", "hold_until")):
        lapsed.update(state=State.EXPIRED)
        Transition.objects.bulk_create(
            Transition(participant_id=pk, source=State.ACTIVE, target=State.EXPIRED, at=end)
            for pk, end in ends.items()
        )


def admit(participant: Participant, now: datetime) -> str | None:
    """Give a place to somebody who has none, or say why not. Call it after `expire_holds`.

    A newcomer also gets their claims, condition and plan; the caller saves the participant.
    """
    status, newest = Study.objects.values_list("status", "version").get(pk=participant.study_id)
    if status == Study.Status.CLOSED and participant.mode == Mode.LIVE:
        return CLOSED
    latest, own = versions.load(newest), versions.load(participant.version_id)
    recruitment = latest.protocol.recruitment
    quotas = _matching(recruitment, own.protocol, participant)
    taken, claimed = _places_taken(participant, quotas)
    if taken.total() >= recruitment.target:
        return "the study is full"
    if full := [quota.key for quota in quotas if claimed[quota.key] >= quota.target]:
        return f"quota full: {', '.join(full)}"

    by_cell = Counter[str]()
    for (cell, _), count in taken.items():
        by_cell[cell] += count
    if participant.admitted_at:
        cells = latest.cells if participant.cell in latest.cells else own.cells
        has_room = by_cell[participant.cell] < math.ceil(recruitment.target / len(cells))
        return None if has_room else "their condition is full"

    ties = random.Random(participant.seed)
    participant.cell = cell = _least_filled(((key, by_cell[key]) for key in own.cells), ties)
    participant.order = order = _least_filled(((key, taken[cell, key]) for key in own.orders), ties)
    participant.levels = own.cells[cell]
    participant.order_of_levels = conditions.order_in_words(own.protocol, own.orders[order])
    participant.plan = conditions.full_plan(own.protocol, own.cells[cell], own.orders[order])
    participant.admitted_at = now
    QuotaClaim.objects.bulk_create(QuotaClaim(participant=participant, quota=quota.key) for quota in quotas)
    return None


def recount_claims(study: Study, old: Recruitment, new: Recruitment) -> None:
    """Count everybody admitted so far towards a new version's quotas. Call it inside `locked`."""
    if [(quota.key, quota.when) for quota in old.quotas] == [(quota.key, quota.when) for quota in new.quotas]:
        return
    QuotaClaim.objects.filter(participant__study=study).delete()
    protocols = {version.pk: version.protocol for version in study.versions.all()}
    admitted = study.participants.filter(admitted_at__isnull=False).only("traits", "study", "version")
    claims = (
        QuotaClaim(participant=each, quota=quota.key)
        for each in admitted
        for quota in _matching(new, protocols[each.version_id], each)
    )
    QuotaClaim.objects.bulk_create(claims, batch_size=2_000)


def _matching(newest: Recruitment, own: Protocol, participant: Participant) -> list[Quota]:
    """If a question or option was renamed since their version, its quota of the same key decides."""
    theirs = {quota.key: quota.when for quota in own.recruitment.quotas}
    return [
        quota
        for quota in newest.quotas
        if all_hold(quota.when, participant.traits)
        or (
            quota.key in theirs
            and all_hold(theirs[quota.key], participant.traits)
            and not compatibility.can_test(own, quota.when)
        )
    ]


def _places_taken(
    participant: Participant, quotas: list[Quota]
) -> tuple[Counter[tuple[str, str]], Counter[str]]:
    """The places in this participant's study and mode: by cell and order, and by quota."""
    holders = Participant.objects.filter(
        study=participant.study_id, mode=participant.mode, state__in=_HAS_PLACE
    )
    places = holders.values_list("cell", "order").annotate(count=Count("*"))
    claims = holders.filter(claims__quota__in=[quota.key for quota in quotas])
    return (
        Counter({(cell, order): count for cell, order, count in places}),
        Counter(dict(claims.values_list("claims__quota").annotate(count=Count("*")))),
    )


def _least_filled(counts: Iterable[tuple[str, int]], ties: random.Random) -> str:
    return min(counts, key=lambda entry: (entry[1], ties.random()))[0]
