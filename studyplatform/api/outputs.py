"""A study's reports and exports."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from pydantic import Field

from analysis import formats, outputs
from analysis.models import Output
from analysis.sharing import links
from core.schema.request_bodies import Body
from studies.models import Study
from studyplatform.api import jobs
from studyplatform.api.base import Endpoint, Paging, Reply, one_of, operation, refusal
from studyplatform.api.participants import Mode
from studyplatform.api.studies import Role, StudyEndpoint

ReportFormat = Annotated[str, one_of(formats.OF_REPORTS)]
ExportFormat = Annotated[str, one_of(formats.OF_EXPORTS)]


class WithFiles(jobs.JobState):
    files: dict[str, str] = Field(description="Each file's address, by its name.")


def with_files(url: str, files: list[list[str]]) -> dict[str, Any]:
    return {"url": url, "files": {name: f"{url}files/{name}" for name, _ in files}}


class OutputView(WithFiles):
    study: str
    mode: Mode
    formats: list[str]
    erased_at: datetime | None = Field(description="When a tester's erasure removed the files.")


class NewReport(Body):
    study: str
    mode: Mode = "live"
    formats: list[ReportFormat] = []


class NewExport(NewReport):
    formats: list[ExportFormat] = []


class _Filter(Paging):
    study: str | None = None
    mode: Mode | None = None
    status: jobs.Status | None = None


def _visible(view: Endpoint, kind: str) -> QuerySet[Output]:
    return Output.objects.filter(kind=kind, study__in=Study.objects.readable_by(view.user)).select_related(
        "job", "study"
    )


def _view(view: Endpoint, output: Output) -> OutputView:
    url = view.address(reverse(f"api-{output.kind}-detail", args=[output.pk]))
    return OutputView.model_validate(
        vars(output) | jobs.state(output.job) | with_files(url, output.files) | {"study": output.study.slug}
    )


def endpoints(kind: str, wish: type[NewReport]) -> tuple[type[Endpoint], ...]:
    class Many(Endpoint):
        @operation(f"list_{kind}s", list[OutputView], query=_Filter)
        def get(self, query: _Filter) -> object:
            wanted = {"study__slug": query.study, "mode": query.mode, "job__status": query.status}
            found = _visible(self, kind).filter(**{name: value for name, value in wanted.items() if value})
            return self.page(found, lambda output: _view(self, output))

        @operation(f"request_{kind}", OutputView, 202, wish)
        def post(self, body: NewReport) -> OutputView:
            if (study := Study.objects.readable_by(self.user).filter(slug=body.study).first()) is None:
                raise refusal("study", "there is no such study, or you may not read it")
            return _view(self, outputs.request(study, kind, body.mode, self.user, body.formats))

    class One(Endpoint):
        @operation(f"get_{kind}", OutputView)
        def get(self, output_id: UUID) -> OutputView:
            return _view(self, get_object_or_404(_visible(self, kind), pk=output_id))

    class Download(Endpoint):
        @operation(f"download_{kind}", bytes)
        def get(self, output_id: UUID, name: str) -> object:
            return outputs.download(get_object_or_404(_visible(self, kind), pk=output_id), name, self.user)

    return Many, One, Download


class Sharing(Body):
    is_shared: bool


class SharedLink(Reply):
    link: str | None


class Share(StudyEndpoint):
    @operation("share_report", SharedLink, body=Sharing)
    def put(self, output_id: UUID, body: Sharing) -> SharedLink:
        """The link shows the figures, and of testers' words only those that an owner ticks in the admin."""
        output = get_object_or_404(_visible(self, Output.Kind.REPORT), pk=output_id)
        self.study(output.study.slug, Role.OWNER)
        if body.is_shared:
            links.share(output)
        else:
            links.revoke(output)
        return SharedLink(
            link=self.address(reverse("shared-report", args=[output.share_token]))
            if output.share_token
            else None
        )
