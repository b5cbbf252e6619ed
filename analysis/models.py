import uuid

from django.db import models

from core.models import Job, User
from studies.models import Mode, Study


class Output(models.Model):
    """A report or an export: the job that makes it, and then its files."""

    class Kind(models.TextChoices):
        REPORT = "report"
        EXPORT = "export"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="outputs")
    kind = models.CharField(max_length=16, choices=Kind)
    mode = models.CharField(max_length=16, choices=Mode)
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    files = models.JSONField(
        default=list, help_text="[name, place in the file store] pairs, main file first."
    )
    erased_at = models.DateTimeField(null=True, help_text="When a tester's erasure removed its files.")

    class Meta:
        ordering = ["-job__created_at"]

    @property
    def file_names(self) -> list[str]:
        return [name for name, _ in self.files]


class TableAnalysis(models.Model):
    """A table that was collected elsewhere, with the latest choices made for it and their report."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    name = models.CharField(max_length=255)
    table = models.CharField(max_length=255, help_text="Its place in the file store.")
    choices = models.JSONField(default=dict, help_text="The form as it was last sent.")
    job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")
    files = models.JSONField(default=list, help_text="[name, place in the file store] pairs.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]
