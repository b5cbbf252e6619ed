"""A study's team and audit log."""

from datetime import datetime
from typing import Any, Literal

from core.models import User
from core.schema.request_bodies import Body
from studies.teams import members
from studyplatform.api.base import Reply, operation, refusal
from studyplatform.api.studies import Role, StudyEndpoint


class MemberView(Reply):
    username: str
    role: str


def member_view(row: Any) -> MemberView:
    return MemberView(username=row.user.username, role=row.role)


def account(username: str) -> User:
    if (user := User.objects.filter(username=username).first()) is None:
        raise refusal("username", "there is no such account")
    return user


class RoleChange(Body):
    username: str
    role: Literal["owner", "editor", "analyst", "coder"] | None


class Members(StudyEndpoint):
    @operation("list_members", list[MemberView])
    def get(self, slug: str) -> object:
        return self.page(
            self.study(slug, Role.CODER).memberships.select_related("user").order_by("pk"), member_view
        )

    @operation("set_role", body=RoleChange)
    def post(self, slug: str, body: RoleChange) -> None:
        """A role of null takes the account off the team."""
        members.set_role(self.study(slug, Role.OWNER), account(body.username), body.role)


class AuditView(Reply):
    at: datetime
    who: str
    action: str
    detail: str


class Audit(StudyEndpoint):
    @operation("list_audit_entries", list[AuditView])
    def get(self, slug: str) -> object:
        return self.page(self.study(slug).audit.all(), AuditView.model_validate)
