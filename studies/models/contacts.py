"""The tables that identify and reach testers. None of this is in a research export."""

import secrets
import uuid

from django.db import models

from core.models import secret_digest
from studies.models.participants import Mode, Participant
from studies.models.studies import ProtocolVersion, Study


def new_invitation_token() -> str:
    return f"i{secrets.token_hex(14)}"


def address_digest(email: str) -> str:
    return secret_digest(email.casefold())


class ContactQuerySet(models.QuerySet["Contact"]):
    def named(self, mode: str, identity: str) -> "Contact | None":
        """Return the contact with this id in any letter case. One with the very same spelling comes first."""
        contacts = self.select_related("participant").filter(mode=mode)
        return (
            contacts.filter(identity=identity).first()
            or contacts.filter(folded_identity=identity.casefold()).first()
        )


class Contact(models.Model):
    participant = models.OneToOneField(Participant, on_delete=models.CASCADE, related_name="contact")
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="contacts", db_index=False)
    mode = models.CharField(max_length=16, choices=Mode)
    source = models.CharField(max_length=32, help_text="The type of source that they came from.")
    identity = models.CharField(max_length=254, help_text="The id in their link, or else their public id.")
    folded_identity = models.TextField(  # noqa: DJ001 - unlike empty texts, nulls may repeat
        null=True,
        help_text="Their id without letter case, unless an earlier tester has that too.",
    )
    parameters = models.JSONField(default=dict, help_text="What else their link held.")
    panel_studies = models.JSONField(default=dict, help_text="The panel's study behind each later wave.")
    email = models.EmailField(blank=True, db_index=True)
    browser = models.CharField(max_length=64, blank=True, db_index=True, help_text="Only within this study.")

    objects = ContactQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "mode", "identity"], name="one_identity"),
            models.UniqueConstraint(fields=["study", "mode", "folded_identity"], name="one_folded_identity"),
        ]

    @property
    def panel_id(self) -> str:
        return "" if self.identity == self.participant.public_id else self.identity


class Invitation(models.Model):
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="invitations")
    token = models.CharField(max_length=32, unique=True, default=new_invitation_token)
    version = models.ForeignKey(ProtocolVersion, on_delete=models.PROTECT, related_name="invitations")
    digest = models.CharField(
        max_length=64, blank=True, help_text="Outlives the address, so that it is mailed once."
    )
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True, db_index=True)
    participant = models.OneToOneField(Participant, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)
    is_revoked = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]


class OptOut(models.Model):
    """An address that gets no more mail from any study here. Only its digest is kept."""

    digest = models.CharField(max_length=64, unique=True)


class Delivery(models.Model):
    """A message or a credit that is owed. It is stored with its cause, and a worker carries it out."""

    class Kind(models.TextChoices):
        CREDIT = "credit"
        LINK = "link", "Personal link"
        REMINDER = "reminder"
        INVITATION = "invitation"

    class Status(models.TextChoices):
        WAITING = "waiting"
        SENDING = "sending"
        SENT = "sent"
        FILED = "filed", "Written to a file"
        FAILED = "failed"
        UNCONFIRMED = "unconfirmed", "May have been sent"
        CANCELLED = "cancelled", "Not needed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="deliveries")
    kind = models.CharField(max_length=16, choices=Kind)
    invitation = models.OneToOneField(
        Invitation, null=True, on_delete=models.CASCADE, related_name="delivery"
    )
    participant = models.ForeignKey(
        Participant, null=True, on_delete=models.CASCADE, related_name="deliveries", db_index=False
    )
    wave = models.PositiveSmallIntegerField(default=1)
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING)
    due_at = models.DateTimeField(help_text="While sending: when its worker is presumed dead.")
    attempts = models.PositiveSmallIntegerField(default=0)
    note = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "kind", "wave"], name="one_delivery")]
        indexes = [models.Index(fields=["status", "kind", "due_at"], name="deliveries_due")]

    def tester(self) -> Participant:
        """Return the participant, which every kind but an invitation has."""
        return Participant.objects.get(deliveries=self)
