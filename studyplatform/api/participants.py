"""Endpoints for participants and invitations. Their answers come as an export."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.db import transaction
from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.exceptions import PermissionDenied

from core import clock
from core.errors import ConflictError, InputError
from core.files.downloads import csv_attachment
from core.schema.request_bodies import Body
from core.tables import uploads
from core.web.addresses import site_address
from studies import versions
from studies.deliveries import emails
from studies.models import Invitation, Participant, State, Study
from studies.quality import exclusions, verdicts
from studies.recruitment import contacts, invitations
from studies.rights import erasure
from studies.workspace import is_owner
from studyplatform.api.base import Paging, Reply, one_of, operation
from studyplatform.api.studies import Notes, Role, StudyEndpoint

Mode = Literal["live", "pilot", "simulated"]
StateName = Annotated[str, one_of(State.values)]


class ParticipantView(Reply):
    id: str = Field(description="As in exports.")
    mode: Mode
    state: StateName
    version: int
    condition: str = Field(description="The between condition.")
    started_at: datetime
    completed_at: datetime | None
    flags: list[str]
    excluded_by: Literal["", "rule", "researcher"]
    exclusion_reason: str
    is_released: bool
    is_erased: bool


def _view(participant: Any, verdict: verdicts.Verdict) -> ParticipantView:
    version = versions.load(participant.version_id)
    computed = {
        "id": participant.public_id,
        "state": participant.state_now,
        "version": version.number,
        "condition": versions.condition_of(participant),
        "flags": verdict.kinds,
        "excluded_by": verdict.excluded_by,
        "exclusion_reason": verdict.reason,
    }
    return ParticipantView.model_validate(vars(participant) | computed)


def _participant(study: Study, public_id: str) -> Participant:
    return get_object_or_404(study.participants.as_of(clock.now()), public_id=public_id)


def _current_view(study: Study, public_id: str) -> ParticipantView:
    participant = _participant(study, public_id)
    return _view(participant, verdicts.assess(study, participant.mode)[participant.pk])


class _ParticipantFilter(Paging):
    mode: Mode = "live"
    state: StateName | None = None
    excluded: bool | None = None


class Participants(StudyEndpoint):
    @operation("list_participants", list[ParticipantView], query=_ParticipantFilter)
    def get(self, slug: str, query: _ParticipantFilter) -> object:
        study = self.study(slug)
        rows: Any = study.participants.filter(mode=query.mode).as_of(clock.now()).defer("plan").order_by("pk")
        if query.state:
            rows = rows.filter(state_now=query.state)
        verdict_of = verdicts.assess(study, query.mode) if study.version_id else {}
        if query.excluded is not None:
            rows = [row for row in rows if bool(verdict_of[row.pk].excluded_by) == query.excluded]
        return self.paginate(rows, lambda row: _view(row, verdict_of[row.pk]))


class OneParticipant(StudyEndpoint):
    @operation("get_participant", ParticipantView)
    def get(self, slug: str, public_id: str) -> ParticipantView:
        return _current_view(self.study(slug), public_id)

    @operation("erase_participant")
    def delete(self, slug: str, public_id: str) -> None:
        """Erase a tester for good, with the stored reports and exports that could hold their data."""
        erasure.erase(_participant(self.study(slug, Role.OWNER), public_id))


class Decision(Body):
    decision: Literal["exclude", "include", "rules"]
    reason: str = Field(min_length=1, max_length=500, description="It goes into the export and the report.")
    release: bool = Field(False, description="Give an excluded tester's place to a new one. For owners.")


class Decide(StudyEndpoint):
    @operation("decide_on_exclusion", ParticipantView, body=Decision)
    def post(self, slug: str, public_id: str, body: Decision) -> ParticipantView:
        participant = _participant(study := self.study(slug), public_id)
        if (body.release or participant.is_released) and not is_owner(self.user, study):
            raise PermissionDenied("Only the study's owners can give a place away or take it back.")
        exclusions.decide(participant, body.decision, body.reason, self.user, body.release)
        return _current_view(study, public_id)


class Withdraw(StudyEndpoint):
    @operation("withdraw_participant", ParticipantView)
    def post(self, slug: str, public_id: str) -> ParticipantView:
        participant = _participant(study := self.study(slug, Role.OWNER), public_id)
        if participant.state != State.WITHDRAWN and not erasure.can_withdraw(participant):
            raise ConflictError("They never took part, so there is nothing to withdraw from.")
        erasure.withdraw(participant, "by a researcher")
        return _current_view(study, public_id)


class Contacts(StudyEndpoint):
    @operation("download_contacts", bytes)
    def get(self, slug: str) -> object:
        """Download live testers' panel ids, addresses and return links as CSV."""
        study = self.study(slug, Role.OWNER)
        study.published()  # refuses a study that has no version yet
        return csv_attachment(f"{slug}-contacts.csv", *contacts.of_testers(study, self.request))


class InvitationView(Reply):
    link: str
    email: str
    name: str
    status: str


class Inviting(Body):
    links: int = Field(0, ge=0, le=10_000, description="Make this many single-use links.")
    people: str = Field("", description="Add the addresses of this table, given as text.")
    send: bool = Field(False, description="Mail everybody who has not been mailed.")


class Invitations(StudyEndpoint):
    @operation("list_invitations", list[InvitationView])
    def get(self, slug: str) -> object:
        study, site = self.study(slug, Role.OWNER), site_address(self.request)

        def view(row: Invitation) -> InvitationView:
            link = emails.invitation_link(study, row.token, site)
            return InvitationView(link=link, email=row.email, name=row.name, status=contacts.status_of(row))

        return self.paginate(study.invitations.select_related("delivery").order_by("pk"), view)

    @operation("invite", Notes, body=Inviting)
    def post(self, slug: str, body: Inviting) -> Notes:
        study, notes = self.study(slug, Role.OWNER), []
        if not (body.links or body.people or body.send):
            raise InputError("Give links, people or send.")
        with transaction.atomic():
            if body.links:
                notes.append(f"{len(invitations.make_links(study, body.links))} link(s) were made.")
            if body.people:
                added = invitations.add_list(study, uploads.Upload(body.people.encode(), "people"))
                notes += [f"{added.count} address(es) were added.", *added.notes]
            if body.send:
                notes.append(f"{invitations.send(study)} invitation(s) are on their way.")
        return Notes(notes=notes)
