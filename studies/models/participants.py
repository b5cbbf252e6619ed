import secrets
from datetime import datetime

from django.db import models
from django.db.models import Case, F, Value, When

from studies.models.studies import ProtocolVersion, Study


class Mode(models.TextChoices):
    """Each mode has places, reports and exports of its own."""

    LIVE = "live"
    PILOT = "pilot"
    SIMULATED = "simulated"


class State(models.TextChoices):
    SCREENING = "screening", "Answering the opening pages"
    ABANDONED = "abandoned", "Left before getting a place"
    DECLINED = "declined", "Declined consent"
    SCREENED_OUT = "screened_out", "Not eligible"
    OVER_QUOTA = "over_quota", "No place left"
    ACTIVE = "active", "Taking part now"
    EXPIRED = "expired", "Dropped out"
    COMPLETED = "completed", "Completed"


def new_public_id() -> str:
    # The letter keeps a spreadsheet from reading an id such as 12e345 as a number.
    return f"p{secrets.token_hex(8)}"


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def as_of(self, now: datetime) -> "ParticipantQuerySet":
        """Adds `state_now`. Holds lapse by the clock, whether or not anything has recorded it yet."""
        return self.annotate(
            state_now=Case(
                When(state=State.ACTIVE, hold_until__lte=now, then=Value(State.EXPIRED.value)),
                When(state=State.SCREENING, hold_until__lte=now, then=Value(State.ABANDONED.value)),
                default=F("state"),
            )
        )


class Participant(models.Model):
    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="participants", db_index=False)
    version = models.ForeignKey(ProtocolVersion, on_delete=models.PROTECT, related_name="participants")
    mode = models.CharField(max_length=16, choices=Mode)
    public_id = models.CharField(max_length=32, unique=True, default=new_public_id)
    token_digest = models.CharField(max_length=64, unique=True)
    seed = models.PositiveBigIntegerField()
    state = models.CharField(max_length=16, choices=State, default=State.SCREENING)
    plan = models.JSONField(help_text="Every page, with its levels. Complete from admission on.")
    position = models.PositiveIntegerField(default=0, help_text="The index of the current page in the plan.")
    traits = models.JSONField(default=dict, help_text="Screener answers, for eligibility and quotas.")
    levels = models.JSONField(default=dict, help_text="The level of each between factor.")
    cell = models.CharField(max_length=16, blank=True, help_text="The between condition's id.")
    order = models.CharField(max_length=16, blank=True, help_text="The id of the order of within levels.")
    order_of_levels = models.TextField(blank=True)
    planted = models.JSONField(default=list, help_text="The effects planted in a simulated participant.")
    hold_until = models.DateTimeField()
    started_at = models.DateTimeField()
    admitted_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["study", "mode", "state", "cell", "order"], name="places_taken")]


class QuotaClaim(models.Model):
    """The participant counts towards this quota while they hold a place or have completed."""

    participant = models.ForeignKey(
        Participant, on_delete=models.CASCADE, related_name="claims", db_index=False
    )
    quota = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "quota"], name="one_claim")]


class Transition(models.Model):
    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="transitions")
    source = models.CharField(max_length=16, choices=State)
    target = models.CharField(max_length=16, choices=State)
    reason = models.TextField(blank=True)
    at = models.DateTimeField()
