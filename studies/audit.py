"""Writing to a study's audit log."""

from core import clock
from core.accounts import current_user
from core.models import User
from studies.models import AuditEntry, Participant

Action = AuditEntry.Action


def record(
    study_id: int, action: Action, detail: str = "", participant: Participant | None = None, who: str = ""
) -> None:
    """Add an entry. Without `who`, it names the user whom the request or job is for."""
    users = User.objects.filter(pk=current_user.current() or 0)
    who = who or users.values_list("username", flat=True).first() or "the server"
    AuditEntry.objects.create(
        study_id=study_id, action=action, who=who, detail=detail, participant=participant, at=clock.now()
    )
