"""Changing who is on a study's team."""

from core.errors import ConflictError
from core.models import User
from studies import audit
from studies.enrolment import admission
from studies.models import Membership, Study


def set_role(study: Study, member: User, role: str | None) -> None:
    """Give a user a role in the study, or take them off the team if `role` is None."""
    with admission.locked(study.pk):
        owners = list(study.memberships.filter(role=Membership.Role.OWNER).values_list("user", flat=True))
        if owners == [member.pk] and role != Membership.Role.OWNER:
            raise ConflictError("A study needs an owner. Make somebody else one first.")
        if role:
            study.memberships.update_or_create(user=member, defaults={"role": role})
        else:
            study.memberships.filter(user=member).delete()
        audit.record(study.pk, audit.Action.TEAM, f"{member.username}: {role or 'removed'}")
