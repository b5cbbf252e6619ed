"""The rows of offline evaluations and of their jobs."""

import uuid
from typing import Any

from django.db import models

from catalogues.models import Catalogue
from core.models import Job, User
from studies.models import Study


class EvaluationQuerySet(models.QuerySet["Evaluation"]):
    def visible_to(self, user: User) -> "EvaluationQuerySet":
        return self if user.is_superuser else self.filter(owner=user)


class Evaluation(models.Model):
    """Recommenders against a catalogue's held-out ratings, or uploaded lists against an uploaded truth."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    title = models.CharField(max_length=200)
    catalogue = models.ForeignKey(Catalogue, null=True, on_delete=models.PROTECT, related_name="+")
    settings = models.JSONField(help_text="A Plan, with every default written out.")
    inputs = models.JSONField(
        default=list, help_text="[name, place in the file store] of the truth, then of each run."
    )
    formats = models.JSONField(default=list, help_text="Of the report, besides HTML.")
    has_late_thresholds = models.BooleanField(
        default=False, help_text="They changed after results were there."
    )
    results = models.JSONField(null=True, help_text="As in results.json.")
    files = models.JSONField(default=list, help_text="[name, place in the file store] pairs.")
    studies = models.ManyToManyField(Study, related_name="evaluations", help_text="Those made from it.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = EvaluationQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]

    @property
    def jobs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(pk__in=self.parts.values("job"))

    @property
    def status(self) -> str:
        """The status of the whole, in the words of `Job.Status`."""
        if self.files:
            return Job.Status.DONE
        statuses = {part.job.status for part in self.parts.all()}
        if statuses == {Job.Status.QUEUED}:
            return Job.Status.QUEUED
        if statuses & {Job.Status.QUEUED, Job.Status.RUNNING} or statuses == {Job.Status.DONE}:
            return Job.Status.RUNNING
        return Job.Status.FAILED if Job.Status.FAILED in statuses else Job.Status.CANCELLED

    @property
    def progress(self) -> int:
        """The percentage that is done, with the report as one part."""
        parts = self.parts.all()
        return sum(part.job.progress for part in parts) // (1 + sum(part.kind != "report" for part in parts))

    @property
    def measured(self) -> list[str]:
        """The recommenders that have figures, best first."""
        return [entry["key"] for entry in self._leaderboard if not entry["failure"]]

    @property
    def _leaderboard(self) -> list[dict[str, Any]]:
        return self.results["leaderboard"] if self.files else []

    @property
    def passing(self) -> list[str]:
        """The recommenders that meet every threshold, best first."""
        return [entry["key"] for entry in self._leaderboard if entry["passes"]]

    @property
    def error(self) -> str:
        return next((part.job.error for part in self.parts.all() if part.job.error), "")


class EvaluationPart(models.Model):
    """One job of an evaluation, such as one recommender on one fold, and then what it found."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    evaluation = models.ForeignKey(Evaluation, on_delete=models.CASCADE, related_name="parts", db_index=False)
    kind = models.CharField(max_length=16)
    recommender = models.CharField(max_length=64, blank=True)
    fold = models.PositiveSmallIntegerField(default=0)
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    result = models.JSONField(null=True)
    arrays_file = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["job__created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["evaluation", "kind", "recommender", "fold"], name="one_evaluation_part"
            )
        ]
