"""Comparing outcomes while recruiting, which makes false findings likelier if it decides when to stop."""

from core import clock
from studies.enrolment import admission
from studies.models import AuditEntry, Mode, State, Study


def completed(study: Study) -> int:
    return study.participants.filter(mode=Mode.LIVE, state=State.COMPLETED, is_released=False).count()


def is_recruiting(study: Study) -> bool:
    if study.version is None:
        return False
    plan = study.version.protocol.recruitment
    return (
        admission.status_now(study.status, plan, clock.now()) != Study.Status.CLOSED
        and completed(study) < plan.target
    )


def cautions(study: Study, mode: str) -> list[str]:
    """Of the looks that came before the latest tester completed."""
    last = (
        study.participants.filter(mode=Mode.LIVE).exclude(completed_at=None).order_by("completed_at").last()
    )
    if mode != Mode.LIVE or last is None:
        return []
    count = study.audit.filter(action=AuditEntry.Action.LOOKED, at__lt=last.completed_at).count()
    return [
        f"Outcomes were compared {count} time(s) while testers were still being recruited; "
        "the audit log says when."
    ] * bool(count)
