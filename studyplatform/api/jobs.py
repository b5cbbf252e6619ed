from datetime import datetime
from typing import Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import reverse
from pydantic import Field

from core.models import Job
from studyplatform.api.base import Endpoint, Paging, Reply, given, operation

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


def state(job: Job) -> dict[str, object]:
    return {name: getattr(job, name) for name in ("status", "progress", "error", "created_at")}


def shown(view: Endpoint, job: Job) -> JobView:
    return JobView.model_validate(vars(job) | {"url": view.address(reverse("api-job-detail", args=[job.pk]))})


class _Filter(Paging):
    status: Status | None = None
    kind: str | None = None


class Jobs(Endpoint):
    @operation("list_jobs", list[JobView], query=_Filter)
    def get(self, query: _Filter) -> object:
        """Your own, newest first."""
        found = Job.objects.filter(created_by=self.user, **given(query, *Paging.model_fields))
        return self.page(found.order_by("-created_at"), lambda job: shown(self, job))


class OneJob(Endpoint):
    @operation("get_job", JobView)
    def get(self, job_id: UUID) -> JobView:
        return shown(self, get_object_or_404(Job, pk=job_id, created_by=self.user))
