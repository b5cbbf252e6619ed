"""Participants, with their states, places, sittings and exclusions."""

import secrets
from datetime import datetime

from django.db import models
from django.db.models import Case, F, Value, When

from core.models import User
from studies.models.studies import ProtocolVersion, Study


class Mode(models.TextChoices):
    """The kind of a tester. Each mode has places, reports and exports of its own."""

    LIVE = "live"
    PILOT = "pilot"
    SIMULATED = "simulated"


class State(models.TextChoices):
    SCREENING = "screening", "Answering the opening pages"
    ABANDONED = "abandoned", "Left before getting a place"
    DECLINED = "declined", "Declined consent"
    SCREENED_OUT = "screened_out", "Not eligible"
    OVER_QUOTA = "over_quota", "No place left"
    ACTIVE = "active", "Taking part"
    EXPIRED = "expired", "Dropped out"
    WITHDRAWN = "withdrawn", "Withdrew"
    COMPLETED = "completed", "Completed"


OPEN_STATES = (State.SCREENING, State.ACTIVE, State.EXPIRED)
PLACED_STATES = (State.ACTIVE, State.COMPLETED)


def new_public_id() -> str:
    # The letter keeps a spreadsheet from reading an id such as 12e345 as a number.
    return f"p{secrets.token_hex(8)}"


class Segment(models.Model):
    """Participants who count towards the same quotas, stratum, condition and order, in one round."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="segments")
    mode = models.CharField(max_length=16, choices=Mode)
    quotas = models.JSONField(help_text="Their keys, sorted.")
    stratum = models.JSONField(default=list)
    cell = models.CharField(max_length=16)
    order = models.CharField(max_length=16)
    round = models.PositiveIntegerField(default=1, help_text="It rises when the set of conditions changes.")


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def as_of(self, now: datetime) -> "ParticipantQuerySet":
        """Annotate `state_now`, in which a hold lapses by the clock even if nothing has recorded it."""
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
    wave = models.PositiveSmallIntegerField(default=1, help_text="The wave that the current page belongs to.")
    traits = models.JSONField(default=dict, help_text="Screener answers, for eligibility and quotas.")
    segment = models.ForeignKey(
        Segment, null=True, on_delete=models.PROTECT, related_name="+", db_index=False
    )
    is_released = models.BooleanField(default=False, help_text="Excluded, and their place given back.")
    levels = models.JSONField(default=dict, help_text="The level of each between factor.")
    cell = models.CharField(max_length=16, blank=True, help_text="The between condition's id.")
    order = models.CharField(max_length=16, blank=True, help_text="The id of the order of within levels.")
    order_of_levels = models.TextField(blank=True)
    planted = models.JSONField(default=list, help_text="The effects planted in a simulated participant.")
    signs = models.JSONField(default=dict, help_text="Doubts about who this is: a remark for each flag.")
    time_zone = models.CharField(max_length=64, blank=True, help_text="Their own, if a wave goes by it.")
    language = models.CharField(max_length=64, blank=True, default="", help_text="If the study names any.")
    is_erased = models.BooleanField(default=False, help_text="The row is only a count for the funnel.")
    hold_until = models.DateTimeField()
    started_at = models.DateTimeField()
    admitted_at = models.DateTimeField(null=True)
    completed_at = models.DateTimeField(null=True, help_text="It stays if they withdraw afterwards.")
    finished_at = models.DateTimeField(null=True)

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["study", "mode", "state", "hold_until"], name="participants_by_state")
        ]

    def has_lapsed(self, now: datetime) -> bool:
        return self.state == State.EXPIRED or (self.state == State.ACTIVE and self.hold_until <= now)

    def outcome(self, now: datetime) -> str | None:
        """Return the name of their final page, or None while they can go on."""
        if self.state not in OPEN_STATES:
            return self.state
        return "missed" if self.wave > 1 and self.has_lapsed(now) else None

    def move_to(self, target: State, now: datetime, reason: str = "") -> "Transition":
        """Change the state and return the transition. The caller saves both."""
        transition = Transition(participant=self, source=self.state, target=target, reason=reason, at=now)
        self.state = target
        if target not in OPEN_STATES:
            self.finished_at = now
        if target == State.COMPLETED:
            self.completed_at = now
        return transition


class Place(models.Model):
    """The place of a participant who is active or has completed, unless it was released.

    A segment's places are numbered from 1 without a gap, so one look at an index counts them, however many.
    """

    participant = models.OneToOneField(
        Participant, primary_key=True, on_delete=models.CASCADE, related_name="place"
    )
    segment = models.ForeignKey(Segment, on_delete=models.PROTECT, related_name="+", db_index=False)
    number = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["segment", "number"], name="one_holder")]


class Transition(models.Model):
    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="transitions")
    source = models.CharField(max_length=16, choices=State)
    target = models.CharField(max_length=16, choices=State)
    reason = models.TextField(blank=True)
    at = models.DateTimeField()


class Sitting(models.Model):
    """One participant's window for one wave. They are all made when the first wave is finished."""

    participant = models.ForeignKey(
        Participant, on_delete=models.CASCADE, related_name="sittings", db_index=False
    )
    wave = models.PositiveSmallIntegerField()
    opens_at = models.DateTimeField()
    closes_at = models.DateTimeField(null=True)
    open_until = models.DateTimeField(null=True, help_text="Later than closes_at for somebody still at work.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["wave"]
        constraints = [models.UniqueConstraint(fields=["participant", "wave"], name="one_sitting")]

    def is_missed(self, now: datetime) -> bool:
        return self.finished_at is None and self.open_until is not None and self.open_until <= now


class Exclusion(models.Model):
    """A researcher's decision on a participant. The newest counts; none is ever changed."""

    class Decision(models.TextChoices):
        EXCLUDE = "exclude", "Excluded"
        INCLUDE = "include", "Included"
        RULES = "rules", "Left to the rules"

    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="exclusions")
    decision = models.CharField(max_length=16, choices=Decision)
    reason = models.TextField()
    releases = models.BooleanField(default=False)
    by = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    at = models.DateTimeField()

    class Meta:
        ordering = ["pk"]
