"""A researcher's decisions to leave a tester out, or to bring them back."""

from django.db.models import QuerySet

from core import clock
from core.errors import InputError
from core.models import User
from studies import audit, versions
from studies.enrolment import admission, places
from studies.models import PLACED_STATES, Exclusion, Participant, State, Study
from studies.quality import verdicts


def decide(
    participant: Participant, decision: str, reason: str, user: User | None, release: bool = False
) -> None:
    """Store a researcher's decision on a tester.

    `release` gives an excluded tester's place to somebody new. Any other decision needs that place back.
    """
    now, release = clock.now(), release and decision == Exclusion.Decision.EXCLUDE
    with admission.locked(participant.study_id):
        admission.expire_holds(participant.study_id, participant.mode, now)
        row = Participant.objects.select_for_update().filter(pk=participant.pk, is_erased=False).first()
        if row is None:
            raise InputError("This tester's data has been erased.")
        if row.is_released and not release and row.state in PLACED_STATES:
            latest = versions.load(row.study.version_id)
            if refusal := admission.reason_full(row, places.places_taken(row.study_id, row.mode), latest):
                raise InputError(
                    f"Their place was given to somebody else ({refusal}). Raise the target first."
                )
            places.take(row)
        if release:
            places.give_up(row.pk)
        row.is_released = release and row.admitted_at is not None
        row.save(update_fields=["is_released"])
        row.exclusions.create(decision=decision, reason=reason, releases=row.is_released, by=user, at=now)
        label = Exclusion.Decision(decision).label
        detail = f"{label}, place released" if row.is_released else label
        audit.record(row.study_id, audit.Action.DECIDED, detail, row, user.username if user else "")


def holding_places(study: Study, mode: str) -> QuerySet[Participant]:
    people = study.participants.filter(mode=mode, is_released=False, state__in=PLACED_STATES)
    return people.exclude(state=State.ACTIVE, hold_until__lte=clock.now()).defer("plan")


def release_all(study: Study, mode: str, user: User) -> int:
    """Release the places of all excluded testers, and return how many they are.

    Each release is stored as a decision, so that a changed rule cannot bring them back over a quota.
    """
    verdict_of = verdicts.assess(study, mode)
    excluded = [person for person in holding_places(study, mode) if verdict_of[person.pk].excluded_by]
    for person in excluded:
        decide(person, Exclusion.Decision.EXCLUDE, verdict_of[person.pk].reason, user, release=True)
    return len(excluded)
