"""Running an experiment. What its site calls is in site.py."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import reverse
from jsonschema import Draft202012Validator
from pydantic import BeforeValidator, Field
from rest_framework.exceptions import PermissionDenied

from analysis import outputs
from analysis.models import ExperimentReport
from analysis.online import from_study, running
from core.schema.request_bodies import Body
from experiments import forgetting, lifecycle, serving
from experiments.design import Design
from experiments.models import Experiment, Role, SiteKey
from experiments.uploading import Reading
from studyplatform.api import jobs, studies, teams
from studyplatform.api.base import Endpoint, File, Paging, Reply, one_of, operation, read_json
from studyplatform.api.outputs import WithFiles, with_files
from studyplatform.api.site import Forgotten

ExperimentStatus = Literal["draft", "running", "stopped", "uploaded"]


class AlertView(Reply):
    metric: str
    arm: str
    message: str
    at: datetime


class ExperimentView(Reply):
    slug: str
    status: ExperimentStatus
    traffic: float = Field(description="The per cent of users who are let in now.")
    revision: int
    design: Design
    started_at: datetime | None
    stopped_at: datetime | None
    stop_reason: str = Field(description="If a guardrail stopped it.")
    alerts: list[AlertView]


def _view(row: Experiment) -> ExperimentView:
    return ExperimentView.model_validate(
        vars(row) | {"traffic": row.traffic, "design": row.design, "alerts": list(row.alerts.all())}
    )


class _Experiments(Endpoint):
    def experiment(self, slug: str, lowest: str = Role.ANALYST) -> Experiment:
        found = get_object_or_404(Experiment.objects.open_to(self.user), slug=slug)
        if not Experiment.objects.open_to(self.user, lowest).filter(pk=found.pk).exists():
            raise PermissionDenied(f"This needs the role {lowest}, or a higher one.")
        return found


def _of_stated_types(sent: Any) -> Any:
    """A design's own reading is lenient, for files: it takes null for a default and 0 for false."""
    for error in Draft202012Validator(Design.model_json_schema()).iter_errors(sent):
        if error.validator == "type":
            place = error.json_path.lstrip("$.") or "it"
            raise ValueError(f"{place} must be of the type {error.validator_value}")
    return sent


class NewExperiment(Body):
    slug: studies.Slug
    design: Annotated[Design, BeforeValidator(_of_stated_types)]


class _Filter(Paging):
    status: ExperimentStatus | None = None


class Experiments(_Experiments):
    @operation("list_experiments", list[ExperimentView], query=_Filter)
    def get(self, query: _Filter) -> object:
        found = Experiment.objects.open_to(self.user).prefetch_related("alerts")
        return self.page(found.filter(status=query.status) if query.status else found, _view)

    @operation("create_experiment", ExperimentView, 201, NewExperiment)
    def post(self, body: NewExperiment) -> ExperimentView:
        return _view(lifecycle.create(body.slug, body.design, self.user))


class FromStudy(studies.StudyEndpoint):
    @operation("make_experiment_from_study", ExperimentView, 201)
    def post(self, slug: str) -> ExperimentView:
        """A draft with an arm for each condition."""
        return _view(from_study.make(self.study(slug, studies.Role.OWNER), self.user))


class LogUpload(Body):
    file: File
    settings: str = Field("{}", description=f"A JSON object with any of {', '.join(Reading.model_fields)}.")


class Log(_Experiments):
    @operation("upload_past_experiment", jobs.JobView, 202, LogUpload)
    def post(self, slug: str, body: LogUpload) -> jobs.JobView:
        """Makes a new experiment of this name, and its first report."""
        return jobs.shown(
            self,
            running.request_upload(slug, body.file, read_json(Reading, body.settings, "settings"), self.user),
        )


class DesignChange(Body):
    design: dict[str, Any] = Field(description="Any fields of a Design. Each replaces the whole field.")
    revision: int | None = Field(None, description="To save only if the design is still this one.")


class OneExperiment(_Experiments):
    @operation("get_experiment", ExperimentView)
    def get(self, slug: str) -> ExperimentView:
        return _view(self.experiment(slug))

    @operation("change_experiment", ExperimentView, body=DesignChange)
    def patch(self, slug: str, body: DesignChange) -> ExperimentView:
        """After the start, only title, guardrails and notify can change."""
        lifecycle.change(row := self.experiment(slug, Role.EDITOR), body.design, self.user, body.revision)
        return _view(row)

    @operation("delete_experiment")
    def delete(self, slug: str) -> None:
        """With its events and reports, unless it is running."""
        lifecycle.delete(self.experiment(slug, Role.OWNER))


class ForgottenUsers(_Experiments):
    @operation("forget_user_as_owner", Forgotten, body=serving.SiteUser)
    def post(self, slug: str, body: serving.SiteUser) -> Forgotten:
        """What the site's forget/ does, also for an uploaded log, which has no site."""
        return Forgotten(deleted=forgetting.forget(self.experiment(slug, Role.OWNER), body.user))


class Traffic(Body):
    traffic: float = Field(gt=0, le=100, description="Per cent of the site's users.")


class Start(_Experiments):
    @operation("start_experiment", jobs.JobView, 202, Traffic)
    def post(self, slug: str, body: Traffic) -> jobs.JobView:
        return jobs.shown(
            self, lifecycle.request_start(self.experiment(slug, Role.OWNER), body.traffic, self.user)
        )


class Ramp(_Experiments):
    @operation("raise_traffic", ExperimentView, body=Traffic)
    def post(self, slug: str, body: Traffic) -> ExperimentView:
        lifecycle.ramp(row := self.experiment(slug, Role.OWNER), body.traffic, self.user)
        return _view(row)


class Stop(_Experiments):
    @operation("stop_experiment", ExperimentView)
    def post(self, slug: str) -> ExperimentView:
        """Everyone gets the control from now on. It cannot go on again."""
        lifecycle.stop(row := self.experiment(slug, Role.OWNER), self.user)
        return _view(row)


class KeyView(Reply):
    id: int
    name: str
    created_at: datetime


class NewKeyView(KeyView):
    secret: str = Field(description="It cannot be read again.")


class NewKey(Body):
    name: str = Field(min_length=1, max_length=100)


class Keys(_Experiments):
    @operation("list_site_keys", list[KeyView])
    def get(self, slug: str) -> object:
        return self.page(self.experiment(slug, Role.OWNER).keys.all(), KeyView.model_validate)

    @operation("create_site_key", NewKeyView, 201, NewKey)
    def post(self, slug: str, body: NewKey) -> NewKeyView:
        key, secret = SiteKey.issue(self.experiment(slug, Role.OWNER), body.name, self.user)
        return NewKeyView.model_validate(vars(key) | {"secret": secret})


class OneKey(_Experiments):
    @operation("revoke_site_key")
    def delete(self, slug: str, key_id: int) -> None:
        get_object_or_404(self.experiment(slug, Role.OWNER).keys, pk=key_id).revoke(self.user)


class ExperimentRoleChange(Body):
    username: str
    role: Literal["owner", "editor", "analyst"] | None


class Members(_Experiments):
    @operation("list_experiment_members", list[teams.MemberView])
    def get(self, slug: str) -> object:
        return self.page(self.experiment(slug).members.select_related("user"), teams.member_view)

    @operation("set_experiment_role", body=ExperimentRoleChange)
    def post(self, slug: str, body: ExperimentRoleChange) -> None:
        """A role of null takes the account off the team."""
        lifecycle.set_role(
            self.experiment(slug, Role.OWNER), teams.account(body.username), body.role, self.user
        )


class ExperimentReportView(WithFiles):
    findings: list[str]
    cautions: list[str]
    erased_at: datetime | None = Field(description="When forgetting a user removed the files.")


class NewExperimentReport(Body):
    formats: list[Annotated[str, one_of(running.FORMATS)]] = []


class _Reports(_Experiments):
    def report(self, slug: str, report_id: UUID) -> ExperimentReport:
        return get_object_or_404(self.experiment(slug).reports, pk=report_id)

    def view(self, slug: str, row: ExperimentReport) -> ExperimentReportView:
        url = self.address(reverse("api-experiment-report", args=[slug, row.pk]))
        said = {
            "findings": [each["headline"] for each in row.findings.get("findings", ())],
            "cautions": row.findings.get("cautions", []),
        }
        return ExperimentReportView.model_validate(
            {"id": row.pk, "erased_at": row.erased_at}
            | jobs.state(row.job)
            | with_files(url, row.files)
            | said
        )


class Reports(_Reports):
    @operation("list_experiment_reports", list[ExperimentReportView])
    def get(self, slug: str) -> object:
        return self.page(
            self.experiment(slug).reports.select_related("job"), lambda row: self.view(slug, row)
        )

    @operation("request_experiment_report", ExperimentReportView, 202, NewExperimentReport)
    def post(self, slug: str, body: NewExperimentReport) -> ExperimentReportView:
        return self.view(slug, running.request_report(self.experiment(slug), self.user, body.formats))


class OneReport(_Reports):
    @operation("get_experiment_report", ExperimentReportView)
    def get(self, slug: str, report_id: UUID) -> ExperimentReportView:
        return self.view(slug, self.report(slug, report_id))


class Download(_Reports):
    @operation("download_experiment_report", bytes)
    def get(self, slug: str, report_id: UUID, name: str) -> object:
        return outputs.stored_file(self.report(slug, report_id).files, name, f"{slug}-{name}", True)
