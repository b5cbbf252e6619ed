"""Who gets a place, and in which condition. Places are counted from rows, under the study's lock."""

import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from core.database import prepared
from studies import versions
from studies.enrolment import places
from studies.enrolment.places import Places, places_taken
from studies.models import Mode, Participant, Segment, State, Study, Transition
from studies.protocol import assignment, conditions
from studies.protocol.checks import compatibility
from studies.protocol.document import Protocol
from studies.protocol.fieldwork.recruitment import Recruitment
from studies.protocol.rules import all_hold

CLOSED = "the study is closed"
ASKED_CELL = "_as"
"""Among a pilot tester's traits: the condition that they asked for. No question's key begins so."""

_BATCH = 900


@prepared.query
def _lock(study_id: int) -> QuerySet[Study, Any]:
    # no_key, so that new participants can still point at the study meanwhile.
    return Study.objects.select_for_update(no_key=True).filter(pk=study_id).values_list("pk")


@prepared.query
def _standing(study_id: int) -> QuerySet[Study, Any]:
    return Study.objects.filter(pk=study_id).values_list("status", "version")


@prepared.query
def _oldest_lapsed(study_id: int, mode: str, now: datetime) -> QuerySet[Participant, Any]:
    lapsed = Participant.objects.filter(study=study_id, mode=mode, state=State.ACTIVE, hold_until__lte=now)
    # In the index's order and with a limit, PostgreSQL passes over the holds that ended long ago only once.
    return lapsed.select_for_update().order_by("hold_until").values_list("pk", "hold_until")[:_BATCH]


@contextmanager
def locked(study_id: int) -> Iterator[None]:
    """A transaction in which nobody else gives out this study's places.

    SQLite has no row locks; there, every transaction takes the write lock as it begins.
    """
    with transaction.atomic():
        _lock(study_id)
        yield


def has_lapsed_holds(study_id: int, mode: str, now: datetime) -> bool:
    return Participant.objects.filter(
        study=study_id, mode=mode, state=State.ACTIVE, hold_until__lte=now
    ).exists()


def expire_holds(study_id: int, mode: str, now: datetime) -> None:
    """Record lapsed holds before their places are given away. Call it inside `locked`.

    This is what makes a place exact: a submit that races with the lapse either extends the hold
    before this sees the row, or finds the row expired and has to be admitted again.
    """
    while ends := dict(_oldest_lapsed(study_id, mode, now)):
        places.give_up(*ends)
        Participant.objects.filter(pk__in=ends).update(state=State.EXPIRED)
        Transition.objects.bulk_create(
            Transition(participant_id=pk, source=State.ACTIVE, target=State.EXPIRED, at=end)
            for pk, end in ends.items()
        )


def status_now(status: str, recruitment: Recruitment, now: datetime) -> str:
    """A study's status once its dates are taken into account; `scheduled` before it opens."""
    opening, closing = recruitment.opening(), recruitment.closing()
    if closing and closing <= now:
        return Study.Status.CLOSED
    return "scheduled" if status == Study.Status.OPEN and opening and now < opening else status


def admit(participant: Participant, now: datetime) -> str | None:
    """Give a place to somebody who has none, or say why not. Call it after `expire_holds`.

    A newcomer also gets their segment, condition and plan; the caller saves the participant.
    """
    [(status, newest)] = _standing(participant.study_id)
    latest, own = versions.load(newest), versions.load(participant.version_id)
    recruitment = latest.protocol.recruitment
    if participant.mode == Mode.LIVE and status_now(status, recruitment, now) == Study.Status.CLOSED:
        return CLOSED
    if participant.is_released:
        return None  # they count towards nothing
    taken = places_taken(participant.study_id, participant.mode)
    if refusal := no_room(participant, taken, latest):
        return refusal
    if not participant.admitted_at:
        _assign(participant, taken, latest, own)
        participant.admitted_at = now
    places.take(participant)
    return None


def _assign(
    participant: Participant, taken: Places, latest: versions.Published, own: versions.Published
) -> None:
    plan, ties, overall = latest.protocol.recruitment, random.Random(participant.seed), taken.by_cell()
    weights = {cell: latest.weights.get(cell, weight) for cell, weight in own.weights.items()}
    if participant.mode == Mode.PILOT and ASKED_CELL in participant.traits:
        cell = participant.traits[ASKED_CELL]
    elif plan.stratify_by:
        cell = assignment.emptiest(weights, [taken.by_cell(plan.stratum(participant.traits)), overall], ties)
    else:
        roomy = {c: w for c, w in weights.items() if assignment.has_room(c, overall, weights, plan.target)}
        cell = assignment.emptiest(roomy or weights, [overall], ties)
    order = assignment.emptiest_order(own.order_parts, [taken.by_order(cell), taken.by_order()], ties)
    participant.cell, participant.order, participant.levels = cell, order, own.cells[cell]
    participant.order_of_levels = conditions.order_in_words(own.protocol, own.orders[order])
    participant.plan = conditions.full_plan(own.protocol, own.cells[cell], own.orders[order])
    participant.segment = _segment(participant, plan, own.protocol, [segment for segment, _ in taken.counts])


def no_room(participant: Participant, taken: Places, latest: versions.Published) -> str | None:
    """What is full, if anything that this participant would count towards is."""
    recruitment, own = latest.protocol.recruitment, versions.load(participant.version_id)
    if taken.total >= recruitment.target:
        return "the study is full"
    claimed = taken.by_quota()
    keys = _matching(recruitment, own.protocol, participant)
    if full := [key for key in keys if claimed[key] >= latest.caps[key]]:
        return f"quota full: {', '.join(full)}"
    if not participant.admitted_at:
        return None
    weights = latest.weights if participant.cell in latest.weights else own.weights
    counts, most = taken.by_cell(), recruitment.target
    if recruitment.stratify_by:
        # Their cell of the population can grow only until the total or one of its quotas is full.
        counts = taken.by_cell(recruitment.stratum(participant.traits))
        most = counts.total() + min([most - taken.total, *(latest.caps[key] - claimed[key] for key in keys)])
    return None if assignment.has_room(participant.cell, counts, weights, most) else "their condition is full"


def recount(study: Study, old: Recruitment, new: Recruitment) -> None:
    """Count everybody admitted so far towards a new version's quotas and strata. Call it inside `locked`."""

    def grouping(plan: Recruitment) -> object:
        return [(quota.key, quota.when) for quota in plan.quotas], plan.stratify_by

    if grouping(old) == grouping(new):
        return
    protocols = {version.pk: version.protocol for version in study.versions.all()}
    segments, members = list(study.segments.all()), defaultdict[int, list[int]](list)
    for each in study.participants.exclude(segment=None).only(
        "traits", "study", "version", "mode", "cell", "order"
    ):
        members[_segment(each, new, protocols[each.version_id], segments).pk].append(each.pk)
    for segment_id, ids in members.items():
        for start in range(0, len(ids), _BATCH):
            Participant.objects.filter(pk__in=ids[start : start + _BATCH]).update(segment=segment_id)
    places.rebuild(study.pk)


def _segment(participant: Participant, newest: Recruitment, own: Protocol, known: list[Segment]) -> Segment:
    wanted = {
        "mode": participant.mode,
        "cell": participant.cell,
        "order": participant.order,
        "quotas": sorted(_matching(newest, own, participant)),
        "stratum": newest.stratum(participant.traits),
    }
    for segment in known:
        if all(getattr(segment, name) == value for name, value in wanted.items()):
            return segment
    known.append(Segment.objects.create(study_id=participant.study_id, **wanted))
    return known[-1]


def _matching(newest: Recruitment, own: Protocol, participant: Participant) -> list[str]:
    """If a question or option was renamed since their version, its quota of the same key decides."""
    theirs = {quota.key: quota.when for quota in own.recruitment.quotas}
    return [
        quota.key
        for quota in newest.quotas
        if all_hold(quota.when, participant.traits)
        or (
            quota.key in theirs
            and all_hold(theirs[quota.key], participant.traits)
            and not compatibility.can_test(own, quota.when)
        )
    ]
