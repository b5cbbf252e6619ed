"""Studies, with their teams, published versions and uploaded lists."""

import secrets
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from catalogues.models import Catalogue, FittedModel
from core.errors import ConflictError, InputError
from core.models import User
from core.schema.specs import suggestion
from studies.protocol import parsing
from studies.protocol.document import Protocol
from studies.protocol.fixed_lists import FixedList


def new_pilot_key() -> str:
    return secrets.token_hex(12)


class StudyQuerySet(models.QuerySet["Study"]):
    def _with_role(self, user: User, *roles: str) -> "StudyQuerySet":
        """Filter by the user's role. The admin, the API and downloads all check access through this."""
        real = self.filter(draft_of=None)
        return real if user.is_superuser else real.filter(memberships__user=user, memberships__role__in=roles)

    def visible_to(self, user: User) -> "StudyQuerySet":
        return self._with_role(user, *Membership.Role.values)

    def readable_by(self, user: User) -> "StudyQuerySet":
        """Filter by access to design and data. Coders lack it, so cannot learn a comment's condition."""
        return self._with_role(user, Membership.Role.OWNER, Membership.Role.EDITOR, Membership.Role.ANALYST)

    def editable_by(self, user: User) -> "StudyQuerySet":
        return self._with_role(user, Membership.Role.OWNER, Membership.Role.EDITOR)

    def owned_by(self, user: User) -> "StudyQuerySet":
        return self._with_role(user, Membership.Role.OWNER)

    def named(self, slug: str) -> "Study":
        if study := self.filter(slug=slug, draft_of=None).first():
            return study
        slugs = self.filter(draft_of=None).values_list("slug", flat=True)
        raise InputError(f"There is no study called {slug!r}; {suggestion(slug, slugs)}")


class Study(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.CharField(max_length=64, unique=True)
    title = models.TextField()
    status = models.CharField(max_length=16, choices=Status, default=Status.DRAFT)
    draft = models.JSONField()
    revision = models.PositiveIntegerField(default=1, help_text="Counts saves of the draft.")
    version = models.ForeignKey(
        "ProtocolVersion", null=True, on_delete=models.PROTECT, related_name="+", help_text="The newest."
    )
    pilot_key = models.CharField(max_length=32, default=new_pilot_key)
    erasures = models.PositiveIntegerField(default=0, help_text="Lets a running job notice one.")
    created_at = models.DateTimeField(default=timezone.now)
    draft_of = models.OneToOneField(
        "self",
        null=True,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="If it is the hidden, never open copy in which that study's draft is tried.",
    )

    objects = StudyQuerySet.as_manager()

    @property
    def join_path(self) -> str:
        return reverse("take-part", args=[self.slug])

    @property
    def pilot_path(self) -> str:
        return reverse("pilot", args=[self.slug, self.pilot_key])

    def path_for(self, mode: str) -> str:
        return self.pilot_path if mode == "pilot" else self.join_path

    def draft_protocol(self) -> Protocol:
        return parsing.parse(self.draft)

    def published(self) -> "ProtocolVersion":
        if self.version is None:
            raise ConflictError(f"The study {self.slug!r} has not been published yet.")
        return self.version


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        EDITOR = "editor"
        ANALYST = "analyst"
        CODER = "coder"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_membership")]


class ProtocolVersion(models.Model):
    """A frozen design. Observations name its parts by key, so it is never changed."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    schema = models.PositiveSmallIntegerField()
    text = models.TextField(help_text="Canonical JSON.")
    hash = models.CharField(max_length=64)
    catalogue = models.ForeignKey(Catalogue, on_delete=models.PROTECT, related_name="+")
    published_at = models.DateTimeField(default=timezone.now)
    published_by = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    unhashed_lists = models.JSONField(
        default=list, help_text="Its fixed lists, if it was published before they were part of its text."
    )

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_version_number")]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A published version cannot be changed.")
        super().save(*args, **kwargs)

    @property
    def protocol(self) -> Protocol:
        protocol = parsing.thaw(self.text)
        lists = [FixedList.model_validate(each) for each in self.unhashed_lists]
        return protocol.model_copy(update={"lists": lists}) if lists else protocol


class PinnedModel(models.Model):
    version = models.ForeignKey(ProtocolVersion, on_delete=models.CASCADE, related_name="pinned_models")
    recommender = models.CharField(max_length=64)
    model = models.ForeignKey(FittedModel, on_delete=models.PROTECT, related_name="+")


class UploadedList(models.Model):
    """One person's list for a fixed recommender, under the keys of the study's newest version.

    A version names only the edition of these lists, because a person's list must be erasable.
    """

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="uploaded_lists", db_index=False)
    recommender = models.CharField(max_length=64)
    person = models.CharField(max_length=64, help_text="A digest of their id.")
    edition = models.PositiveIntegerField(default=1)
    levels = models.JSONField(default=dict, help_text="The levels that a visit must have.")
    entries = models.JSONField(help_text="The [item key, explanation] pairs, best first.")

    class Meta:
        indexes = [models.Index(fields=["study", "person"], name="lists_by_person")]
