"""Endpoints for following background jobs."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from pydantic import Field

from core.models import Job
from studyplatform.api.base import Endpoint, Paging, Reply, operation, sent_fields

Status = Literal["queued", "running", "done", "failed", "cancelled"]


class JobState(Reply):
    """Ask for `url` until `status` is neither queued nor running."""

    id: UUID
    url: str
    status: Status
    progress: int = Field(description="Per cent.")
    error: str
    created_at: datetime


class JobView(JobState):
    kind: str
    title: str
    message: str
    finished_at: datetime | None


def state(job: object) -> dict[str, Any]:
    """Return the fields of `JobState` that a job, or a row that sums up several, holds itself."""
    return {name: getattr(job, name) for name in ("status", "progress", "error", "created_at")}


def job_view(endpoint: Endpoint, job: Job) -> JobView:
    return JobView.model_validate(vars(job) | {"url": endpoint.absolute_url("api-job-detail", job.pk)})


class _JobFilter(Paging):
    status: Status | None = None
    kind: str | None = None


class Jobs(Endpoint):
    @operation("list_jobs", list[JobView], query=_JobFilter)
    def get(self, query: _JobFilter) -> object:
        """List your own jobs, newest first."""
        rows = Job.objects.filter(created_by=self.user, **sent_fields(query, *Paging.model_fields))
        return self.paginate(rows.order_by("-created_at"), lambda job: job_view(self, job))


class OneJob(Endpoint):
    @operation("get_job", JobView)
    def get(self, job_id: UUID) -> JobView:
        return job_view(self, get_object_or_404(Job, pk=job_id, created_by=self.user))
