"""Testers' answers, and the questionnaires that researchers keep."""

from django.db import models
from django.db.models import Q

from catalogues.models import Item
from core.models import User
from studies.models import Visit
from studies.protocol.questions.questionnaires import Questionnaire


class Answer(models.Model):
    """A raw answer, or the reason that there is none. Scores are computed, never stored."""

    class Missing(models.TextChoices):
        SKIPPED = "skipped"
        NOT_SHOWN = "not_shown", "Not shown"
        NOT_APPLICABLE = "not_applicable", "Not applicable"
        DONT_REMEMBER = "dont_remember", "I don’t remember"

    visit = models.ForeignKey(Visit, on_delete=models.CASCADE, related_name="answers")
    question = models.CharField(max_length=64)
    item = models.ForeignKey(Item, null=True, on_delete=models.PROTECT, related_name="+", db_index=False)
    value = models.JSONField(null=True)
    missing_reason = models.CharField(max_length=16, choices=Missing, blank=True)
    other_text = models.TextField(blank=True, default="", help_text="What was written in an option's box.")
    position = models.PositiveIntegerField(
        null=True, help_text="Its place among the visit's questions as shown."
    )
    option_order = models.JSONField(null=True, help_text="The options' keys as shown, if they were shuffled.")
    wording = models.TextField(blank=True, default="", help_text="As shown, if something was inserted.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["visit", "question"], condition=Q(item=None), name="one_answer"),
            models.UniqueConstraint(fields=["visit", "question", "item"], name="one_answer_per_item"),
            models.CheckConstraint(
                condition=Q(value__isnull=True) ^ Q(missing_reason=""), name="a_value_or_a_reason"
            ),
        ]


class SavedQuestionnaire(models.Model):
    """A questionnaire kept for other studies. They get a copy."""

    name = models.CharField(max_length=64)
    document = models.JSONField()
    created_by = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["created_by", "name"], name="one_saved_questionnaire")]

    @classmethod
    def keep(cls, questionnaire: Questionnaire, user: User) -> None:
        """Save a copy, which replaces that researcher's earlier one of the same name."""
        cls.objects.update_or_create(
            created_by=user, name=questionnaire.key, defaults={"document": questionnaire.model_dump()}
        )

    @property
    def questionnaire(self) -> Questionnaire:
        return Questionnaire.model_validate(self.document)
