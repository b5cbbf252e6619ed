"""Endpoints for a study's team and audit log."""

from datetime import datetime
from typing import Literal

from pydantic import AliasPath, Field

from core.models import User
from core.schema.request_bodies import Body
from studies.teams import members
from studyplatform.api.base import Reply, field_error, operation
from studyplatform.api.studies import Role, StudyEndpoint


class MemberView(Reply):
    username: str = Field(validation_alias=AliasPath("user", "username"))
    role: str


def account(username: str) -> User:
    if (user := User.objects.filter(username=username).first()) is None:
        raise field_error("username", "there is no such account")
    return user


class RoleChange(Body):
    username: str
    role: Literal["owner", "editor", "analyst", "coder"] | None


class Members(StudyEndpoint):
    @operation("list_members", list[MemberView])
    def get(self, slug: str) -> object:
        rows = self.study(slug, Role.CODER).memberships.select_related("user").order_by("pk")
        return self.paginate(rows, MemberView.model_validate)

    @operation("set_role", body=RoleChange)
    def post(self, slug: str, body: RoleChange) -> None:
        """Give an account a role. A role of null takes it off the team."""
        members.set_role(self.study(slug, Role.OWNER), account(body.username), body.role)


class AuditView(Reply):
    at: datetime
    who: str
    action: str
    detail: str


class Audit(StudyEndpoint):
    @operation("list_audit_entries", list[AuditView])
    def get(self, slug: str) -> object:
        return self.paginate(self.study(slug).audit.all(), AuditView.model_validate)
