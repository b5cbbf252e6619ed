"""Accounts, jobs, and the rows through which processes coordinate."""

import hashlib
import secrets
import uuid
from datetime import timedelta

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


def secret_digest(secret: str) -> str:
    """Return what is stored in place of a token. Tokens are random and long, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


class User(AbstractUser):
    """A researcher. Testers have no account."""


class ApiToken(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    @classmethod
    def issue(cls, user: User, name: str) -> str:
        """Make a token and return its secret, which cannot be read again."""
        secret = f"sp_{secrets.token_urlsafe(32)}"
        cls.objects.create(user=user, name=name, digest=secret_digest(secret))
        return secret


class Job(models.Model):
    """Background work. The row is the job: a broker message only points at it, and may be lost."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=64)
    title = models.TextField()
    arguments = models.JSONField(default=dict)
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.PositiveSmallIntegerField(default=0, help_text="Per cent.")
    message = models.TextField(blank=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    lease_until = models.DateTimeField(help_text="After this, the job is presumed lost and is sent again.")
    error = models.TextField(blank=True)
    next_url = models.TextField(blank=True, help_text="The admin page that shows the result.")
    created_by = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    @property
    def is_finished(self) -> bool:
        return self.status not in (self.Status.QUEUED, self.Status.RUNNING)


class Heartbeat(models.Model):
    """When a background process last said that it lives."""

    role = models.CharField(max_length=16)
    host = models.CharField(max_length=255)
    key_check = models.CharField(max_length=16, help_text="Shows whether hosts share one secret key.")
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["role", "host"], name="one_heartbeat")]


class Attempt(models.Model):
    """A try at signing in or resetting a password, under a keyed hash of who or where it was."""

    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)


class MailPace(models.Model):
    """The one row through which all processes share the pace of mail, and a pause in it."""

    recent = models.JSONField(default=list, help_text="When the last minute's messages left, in Unix time.")
    paused_until = models.DateTimeField(null=True)
    pause = models.DurationField(default=timedelta, help_text="The length of the latest pause.")
    reason = models.TextField(blank=True, help_text="Empty once the server has accepted a message.")
    unexplained = models.PositiveIntegerField(default=0, help_text="Refusals in a row that gave no cause.")


class PasswordReset(models.Model):
    """A message with a link to reset a password, which has not gone yet. The link is made as it is sent."""

    user = models.OneToOneField(User, on_delete=models.CASCADE, related_name="+")
    site_address = models.TextField()
    asked_at = models.DateTimeField()
    due_at = models.DateTimeField()


class Leftover(models.Model):
    """A file or folder in the store that no other row lists, and that a sweep is to remove."""

    place = models.TextField(help_text="A folder's ends with a slash.")
    due_at = models.DateTimeField()
