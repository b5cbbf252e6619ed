"""Letting in somebody who declined consent by mistake, or who came before a place was open.

Their screener answers stand, so that nobody can try other answers until they fit.
"""

from datetime import datetime

from studies import versions
from studies.enrolment import admission, waves
from studies.enrolment.places import places_taken
from studies.models import Mode, Participant, State, Study
from studies.runtime import flow


def was_turned_away(participant: Participant) -> bool:
    """Return whether they declined or found no place, the two endings that can be taken back."""
    is_refusal = participant.state in (State.DECLINED, State.OVER_QUOTA)
    return is_refusal and not participant.admitted_at and not participant.is_erased


def is_possible(participant: Participant, now: datetime) -> bool:
    """Return whether they could go on now. Outside the study's lock, the place may still go to another."""
    if not was_turned_away(participant):
        return False
    status, latest_id = Study.objects.values_list("status", "version").get(pk=participant.study_id)
    latest = versions.load(latest_id)
    is_open = admission.status_now(status, latest.recruitment, now) == Study.Status.OPEN
    if participant.mode == Mode.LIVE and not is_open:
        return False
    if participant.state == State.DECLINED:
        return True
    if admission.has_lapsed_holds(participant.study_id, participant.mode, now):
        with admission.locked(participant.study_id):
            admission.expire_holds(participant.study_id, participant.mode, now)
    return not admission.reason_full(
        participant, places_taken(participant.study_id, participant.mode), latest
    )


def readmit(participant: Participant, now: datetime) -> Participant:
    """Ask for their consent again, or give them a place, if that is possible. Return their fresh row."""
    with admission.locked(participant.study_id):
        fresh = Participant.objects.select_for_update().filter(pk=participant.pk).first()
        if fresh is None or not is_possible(fresh, now):
            return fresh or participant
        if fresh.state == State.DECLINED:
            _reopen_consent(fresh, now)
        elif not admission.admit(fresh, now):
            _reopen(fresh, State.ACTIVE, now, "a place opened")
            if fresh.position == len(fresh.plan):
                fresh.move_to(State.COMPLETED, now).save()
            waves.after_submit(fresh, now)
        fresh.save()
        return fresh


def _reopen_consent(participant: Participant, now: datetime) -> None:
    participant.position -= 1
    participant.visits.filter(position=participant.position).delete()  # the transitions keep the first answer
    _reopen(participant, State.SCREENING, now, "asked to see the consent page again")


def _reopen(participant: Participant, state: State, now: datetime, reason: str) -> None:
    participant.move_to(state, now, reason).save()
    participant.finished_at, participant.hold_until = None, flow.hold_end(participant, now)
