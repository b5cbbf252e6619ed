"""Moving a participant through their plan. The server owns the cursor."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from core.database import prepared
from studies import versions
from studies.enrolment import admission, places, waves
from studies.models import OPEN_STATES, Participant, State, Transition, Visit
from studies.protocol import conditions
from studies.runtime import browser_data, events
from studies.steps.base import STEP_TYPES, Conclusion, StepType

# Only these are written back, so that a researcher's decision made meanwhile is not undone.
_DECIDED = ("state", "admitted_at", "completed_at", "finished_at")
_CONCLUDED = ("submitted_at", "outcome", "correct", "details", "signs", "active_ms", "hidden_ms")
_ASSIGNED = ("segment_id", "cell", "order", "levels", "order_of_levels", "plan")


def newcomer(version_id: int, shown_at: datetime, **fields: Any) -> Participant:
    """A participant who is not stored yet."""
    plan = conditions.opening_plan(versions.load(version_id).protocol)
    return Participant(version_id=version_id, plan=plan, started_at=shown_at, hold_until=shown_at, **fields)


@prepared.query
def _visit_at(participant_id: int, position: int) -> QuerySet[Visit]:
    return Visit.objects.filter(participant=participant_id, position=position)


@prepared.query
def _locked_row(participant_id: int) -> QuerySet[Participant]:
    return Participant.objects.select_for_update().filter(pk=participant_id)


def current_step(participant: Participant, now: datetime) -> StepType[Any]:
    """The page at the cursor. Its visit is unsaved if the page has not been shown yet."""
    version, planned = versions.of(participant), participant.plan[participant.position]
    found = _visit_at(participant.pk, participant.position) if participant.pk else []
    visit = found[0] if found else Visit(position=participant.position, shown_at=now, **planned)
    visit.participant = participant
    spec = version.step(planned["step"], planned["levels"], planned.get("variant", ""))
    return STEP_TYPES[spec.type](spec, version, visit, now)


def show(participant: Participant, now: datetime) -> StepType[Any]:
    """The page at the cursor, with whatever it shows stored first."""
    step = current_step(participant, now)
    if step.visit.pk:
        return step
    lists = step.prepare()  # outside the transaction, since a recommender may be slow
    try:
        with transaction.atomic():
            prepared.insert(step.visit)
            for drawn in lists:
                drawn.store(step.visit, now)
    except IntegrityError:
        step = current_step(participant, now)  # another tab was first
        if not step.visit.pk:
            raise
    else:
        step.impressions = [shown for drawn in lists for shown in drawn.impressions]
    return step


class _PassedOver(StepType[Any]):
    def __init__(self, step: StepType[Any]) -> None:
        super().__init__(step.spec, step.version, step.visit, step.now)
        self._step = step

    def conclude(self, form: forms.Form) -> Conclusion:
        return Conclusion(Visit.Outcome.NOT_SHOWN, traits=self._step.unshown_traits())

    def record(self, form: forms.Form) -> None:
        self._step.record_unshown()


def pass_over(participant: Participant, now: datetime) -> None:
    """Move past the steps that the tester's answers rule out. Each gets a visit that says so."""
    version = versions.load(participant.version_id)
    while participant.state in OPEN_STATES and (position := participant.position) < len(participant.plan):
        if (
            not version.may_skip(participant.plan[position]["step"])
            or (step := current_step(participant, now)).is_due()
        ):
            return
        with suppress(IntegrityError), transaction.atomic():  # another tab may be first
            if not step.visit.pk:
                step.visit.save()
        submit(_PassedOver(current_step(participant, now)), forms.Form(), {})
        if participant.position == position:  # erased meanwhile
            return


def begin(step: StepType[Any], enrol: Callable[[Participant], None]) -> StepType[Any] | None:
    """Store a newcomer and their first visit, unless a doubled request just has.

    `enrol` stores who they are. If another browser was first with that identity, the result is None.
    """
    participant = step.participant
    try:
        with transaction.atomic():
            prepared.insert(participant)
            step.visit.shown_at = participant.started_at
            prepared.insert(step.visit)
            enrol(participant)
    except IntegrityError:
        visit = Visit.objects.filter(participant__token_digest=participant.token_digest, position=0).first()
        return type(step)(step.spec, step.version, visit, step.now) if visit else None
    return step


def keep_place(step: StepType[Any]) -> None:
    """For a submit that stays on its page: extend the hold, or ask for a place again if it has lapsed."""
    participant = step.participant
    here = Participant.objects.filter(pk=participant.pk, position=step.visit.position)
    holding = here.filter(state__in=(State.ACTIVE, State.SCREENING), hold_until__gt=step.now)
    if (
        not holding.update(hold_until=hold_end(participant, step.now))
        and participant.wave == 1
        and participant.admitted_at
    ):
        with admission.locked(participant.study_id):
            admission.expire_holds(participant.study_id, participant.mode, step.now)
            if lapsed := here.filter(state=State.EXPIRED).select_for_update().first():
                refusal = admission.admit(lapsed, step.now)
                lapsed.moved(State.OVER_QUOTA if refusal else State.ACTIVE, step.now, refusal or "").save()
                lapsed.hold_until = hold_end(participant, step.now)
                lapsed.save(update_fields=(*_DECIDED, "hold_until"))
    waves.keep_open(participant, step.now)


def keep_signs(step: StepType[Any], posted: Mapping[str, Any]) -> None:
    """Those of a page that is not the step's last."""
    if signs := browser_data.signs(posted, step.version.protocol.quality):
        Visit.objects.filter(pk=step.visit.pk, submitted_at=None).update(signs=signs)


def submit(step: StepType[Any], form: forms.Form, posted: Mapping[str, Any], barred: str = "") -> None:
    """Store a valid form and move on, in one transaction. A doubled submit finds the cursor gone.

    `barred` is a reason to screen the tester out, whatever they answered.
    """
    conclusion, participant = step.conclude(form), step.participant
    if barred and not conclusion.ends_as:
        conclusion = replace(conclusion, ends_as=State.SCREENED_OUT, reason=barred)
    if not (_needs_place(step) or conclusion.withdraws):
        with transaction.atomic():
            if _advance(step, form, conclusion, posted):
                return
    # A failed attempt comes here too: the hold may have been marked as lapsed in the meantime.
    with admission.locked(participant.study_id):
        admission.expire_holds(participant.study_id, participant.mode, step.now)
        for fresh in _locked_row(participant.pk):  # none if they were erased from another tab
            vars(participant).update(
                {field.attname: getattr(fresh, field.attname) for field in fresh._meta.concrete_fields}
            )
            _advance(step, form, conclusion, posted)


def _at_gate(step: StepType[Any]) -> bool:
    participant = step.participant
    return participant.state == State.SCREENING and step.visit.position + 1 == len(participant.plan)


def _needs_place(step: StepType[Any]) -> bool:
    return _at_gate(step) or step.participant.has_lapsed(step.now)


def _advance(
    step: StepType[Any], form: forms.Form, conclusion: Conclusion, posted: Mapping[str, Any]
) -> bool:
    participant, visit = step.participant, step.visit
    if participant.state not in OPEN_STATES or participant.position != visit.position:
        return False
    changes: dict[str, Any] = {
        "position": visit.position + 1,
        "hold_until": hold_end(participant, step.now),
    }
    if conclusion.traits:
        changes["traits"] = {**participant.traits, **conclusion.traits}
    if not prepared.update(
        Participant, changes, id=participant.pk, position=visit.position, state=participant.state
    ):
        return False
    if step.has_pages and step.stage and not step.is_unchanged():  # another tab sent this page first
        prepared.save(participant, "position", "traits")
        return False
    vars(participant).update(changes)

    is_new = participant.admitted_at is None
    if transitions := _transitions(step, conclusion):
        prepared.insert(*transitions)
        prepared.save(participant, *_DECIDED, *_ASSIGNED * is_new)
    if participant.state == State.ACTIVE or participant.completed_at:
        waves.after_submit(participant, step.now)

    visit.submitted_at, visit.outcome, visit.correct = step.now, conclusion.outcome, conclusion.correct
    visit.details = conclusion.details
    own = browser_data.signs(posted, step.version.protocol.quality)
    visit.signs = {**(visit.signs or {}), **conclusion.signs, **own} or None
    visit.active_ms, visit.hidden_ms = browser_data.times(posted, step.now - visit.shown_at)
    # The instance keeps its draft: after a time-out, that is what `record` stores.
    prepared.update(Visit, {"draft": None} | {name: getattr(visit, name) for name in _CONCLUDED}, id=visit.pk)
    step.record(form)
    events.store(visit, posted, step.now)
    return True


def _transitions(step: StepType[Any], conclusion: Conclusion) -> list[Transition]:
    """Change the participant's state as this submit requires, and return the record of it."""
    participant, made = step.participant, []

    def move(target: State, reason: str = "") -> None:
        made.append(participant.moved(target, step.now, reason))

    rules = step.version.protocol.recruitment.eligibility
    if conclusion.ends_as:
        move(conclusion.ends_as, conclusion.reason)
    elif failed := [r for r in rules if r.question in conclusion.traits and not r.holds(participant.traits)]:
        move(State.SCREENED_OUT, "not eligible: needs " + "; ".join(map(str, failed)))
    elif _at_gate(step) or (participant.state == State.EXPIRED and participant.wave == 1):
        refusal = admission.admit(participant, step.now)
        move(State.OVER_QUOTA if refusal else State.ACTIVE, refusal or "")
    if participant.state == State.ACTIVE and participant.position == len(participant.plan):
        move(State.COMPLETED)
    if conclusion.withdraws:
        move(State.WITHDRAWN, conclusion.reason)
        places.give_up(participant.pk)
    return made


def hold_end(participant: Participant, now: datetime) -> datetime:
    end = now + timedelta(minutes=versions.load(participant.version_id).protocol.recruitment.hold_minutes)
    return max(end, participant.hold_until)  # in a later wave the place lasts until the wave is missed
