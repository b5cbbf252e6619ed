"""Comparing outcomes while recruiting, which makes false findings likelier if it decides when to stop."""

from core import clock
from studies.enrolment import admission
from studies.models import AuditEntry, Mode, State, Study


def count_completed(study: Study) -> int:
    return study.participants.filter(mode=Mode.LIVE, state=State.COMPLETED, is_released=False).count()


def is_recruiting(study: Study) -> bool:
    if study.version is None:
        return False
    plan = study.version.protocol.recruitment
    is_closed = admission.status_now(study.status, plan, clock.now()) == Study.Status.CLOSED
    return not is_closed and count_completed(study) < plan.target


def cautions(study: Study, mode: str) -> list[str]:
    """Return a report's caution, if outcomes were compared before the latest tester completed."""
    finishers = study.participants.filter(mode=Mode.LIVE).exclude(completed_at=None)
    last = finishers.order_by("completed_at").last()
    if mode != Mode.LIVE or last is None:
        return []
    count = study.audit.filter(action=AuditEntry.Action.LOOKED, at__lt=last.completed_at).count()
    caution = f"Outcomes were compared {count} time(s) while testers were still being recruited"
    return [f"{caution}; the audit log says when."] if count else []
