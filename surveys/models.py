from django.db import models
from django.db.models import Q

from catalogues.models import Item
from studies.models import Visit


class Answer(models.Model):
    """A raw answer, or the reason that there is none. Scores are computed, never stored."""

    class Missing(models.TextChoices):
        SKIPPED = "skipped"

    visit = models.ForeignKey(Visit, on_delete=models.CASCADE, related_name="answers")
    question = models.CharField(max_length=64)
    item = models.ForeignKey(Item, null=True, on_delete=models.PROTECT, related_name="+", db_index=False)
    value = models.JSONField(null=True)
    missing_reason = models.CharField(max_length=16, choices=Missing, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["visit", "question"], condition=Q(item=None), name="one_answer"),
            models.CheckConstraint(
                condition=Q(value__isnull=True) ^ Q(missing_reason=""), name="a_value_or_a_reason"
            ),
        ]
