"""Several sittings in one enrolment. Windows open and close by the clock, with no job to move anybody."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.db import transaction

from studies import versions
from studies.models import Delivery, Mode, Participant, Sitting, State
from studies.protocol import conditions


def zone_of(participant: Participant, wave: int) -> ZoneInfo:
    version = versions.of(participant)
    uses_testers_zone = participant.time_zone and version.waves[wave].testers_clock
    return ZoneInfo(participant.time_zone) if uses_testers_zone else version.recruitment.zone


def after_submit(participant: Participant, now: datetime) -> None:
    """Finish the sitting if that was its last page. Call it inside the submit's transaction."""
    version, wave = versions.of(participant), participant.wave
    if participant.position in conditions.pages(participant.plan, wave):
        keep_open(participant, now)
        return
    is_in_time = wave == 1 or _finish_sitting(participant, now)
    is_person = participant.mode != Mode.SIMULATED
    if is_in_time and is_person and version.source.is_called_by_server(version.exit_route(wave).url):
        _delivery(participant, Delivery.Kind.CREDIT, wave, now).save()
    if wave == 1 and version.waves:
        _schedule(participant, now)
    if wave < version.last_wave:
        participant.wave += 1
        participant.hold_until = participant.sittings.get(wave=next_required(participant)).closes_at or now
        participant.save(update_fields=["wave", "hold_until"])


def _finish_sitting(participant: Participant, now: datetime) -> bool:
    """Mark a later wave's sitting as finished. Return False if it has closed already."""
    return bool(
        participant.sittings.filter(wave=participant.wave, open_until__gt=now).update(finished_at=now)
    )


def keep_open(participant: Participant, now: datetime) -> None:
    """Extend a closing window for somebody at work. They may finish, unless they pause for a whole hold."""
    if participant.wave == 1:
        return
    end = now + versions.of(participant).hold
    holding = Participant.objects.filter(pk=participant.pk, state=State.ACTIVE, wave=participant.wave)
    closing = participant.sittings.filter(wave=participant.wave, open_until__gt=now, open_until__lt=end)
    if closing.exists():
        with transaction.atomic():
            holding.filter(hold_until__lt=end).update(hold_until=end)
            closing.update(open_until=end)


def _delivery(participant: Participant, kind: str, wave: int, due_at: datetime) -> Delivery:
    return Delivery(
        study_id=participant.study_id, participant=participant, kind=kind, wave=wave, due_at=due_at
    )


def _schedule(participant: Participant, now: datetime) -> None:
    """Create the sittings of all waves, and their reminders."""
    # Somebody who was turned away and let in later would otherwise find waves closed already.
    readmissions = participant.transitions.filter(source__in=[State.DECLINED, State.OVER_QUOTA])
    readmission = readmissions.order_by("pk").last()
    start = readmission.at if readmission else participant.started_at
    sittings = [Sitting(participant=participant, wave=1, opens_at=start, finished_at=now)]
    version, reminders = versions.of(participant), []
    for wave, spec in version.waves.items():
        opens, closes = spec.window(start, zone_of(participant, wave))
        sittings.append(
            Sitting(participant=participant, wave=wave, opens_at=opens, closes_at=closes, open_until=closes)
        )
        if spec.reminder and version.source.may_ask_for_email and participant.mode != Mode.SIMULATED:
            due_at = opens + timedelta(hours=spec.remind_after_hours)
            reminders.append(_delivery(participant, Delivery.Kind.REMINDER, wave, due_at))
    Sitting.objects.bulk_create(sittings)
    Delivery.objects.bulk_create(reminders)


def next_required(participant: Participant) -> int:
    """Return the first wave from their present one that may not be skipped. Their place ends with it."""
    specs = versions.of(participant).waves
    return next(wave for wave, spec in specs.items() if wave >= participant.wave and spec.if_missed == "end")


def awaited_sitting(participant: Participant, now: datetime) -> Sitting | None:
    """Move past any skipped wave. Return the next sitting if it has not opened yet."""
    if participant.wave == 1:
        return None
    version = versions.of(participant)
    sitting = next(
        each
        for each in participant.sittings.filter(wave__gte=participant.wave)
        if not each.is_missed(now) or version.waves[each.wave].if_missed == "end"
    )
    if sitting.wave > participant.wave:
        row = Participant.objects.filter(pk=participant.pk, state=State.ACTIVE, position=participant.position)
        row.update(wave=sitting.wave, position=conditions.pages(participant.plan, sitting.wave).start)
        participant.refresh_from_db()
        return None if participant.outcome(now) else awaited_sitting(participant, now)
    if now < sitting.opens_at:
        return sitting
    if sitting.closes_at and now < sitting.closes_at:  # after the close, only a submit counts as work
        keep_open(participant, now)
    return None


def end_wait(participant: Participant, now: datetime) -> None:
    """Open the awaited wave at once, for a pilot run. Its reminder comes forward with it."""
    with transaction.atomic():
        if participant.sittings.filter(wave=participant.wave, opens_at__gt=now).update(opens_at=now):
            waiting = participant.deliveries.filter(wave=participant.wave, status=Delivery.Status.WAITING)
            waiting.update(due_at=now)


def status_of(sitting: Sitting, participant: Participant, now: datetime) -> str:
    """Return `finished`, `missed`, `open`, `waiting`, or `left` if the tester had gone before it closed."""
    if sitting.finished_at:
        return "finished"
    if participant.outcome(now):
        left_at = participant.finished_at or min(now, participant.hold_until)
        return "missed" if sitting.is_missed(left_at) else "left"
    if sitting.is_missed(now):
        return "missed"
    return "open" if sitting.opens_at <= now else "waiting"
