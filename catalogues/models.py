from django.db import models
from django.db.models import Exists, OuterRef
from django.utils import timezone

from core.models import User


class CatalogueQuerySet(models.QuerySet["Catalogue"]):
    def current(self) -> "CatalogueQuerySet":
        """The newest revision of each name."""
        newer = Catalogue.objects.filter(name=OuterRef("name"), revision__gt=OuterRef("revision"))
        return self.filter(~Exists(newer)).order_by("name")


class Catalogue(models.Model):
    """Items and their ratings. Never changed: importing a name again adds a revision."""

    name = models.CharField(max_length=64)
    revision = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)
    credit = models.TextField(help_text="Where the data came from; reports repeat it.")
    has_simulated_ratings = models.BooleanField(default=False)
    item_count = models.PositiveIntegerField()
    user_count = models.PositiveIntegerField()
    rating_count = models.PositiveBigIntegerField()
    ratings_file = models.CharField(max_length=200)
    created_by = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = CatalogueQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "revision"], name="one_catalogue_revision")]


class Item(models.Model):
    catalogue = models.ForeignKey(Catalogue, on_delete=models.CASCADE, related_name="items")
    index = models.PositiveIntegerField(help_text="The item's column in ratings and fitted models.")
    key = models.CharField(max_length=200, help_text="The id in the imported file.")
    title = models.TextField()
    description = models.TextField(blank=True)
    attributes = models.JSONField(default=dict)
    rater_count = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["catalogue", "index"], name="one_item_per_index"),
            models.UniqueConstraint(fields=["catalogue", "key"], name="one_item_per_key"),
        ]

    @property
    def facts(self) -> dict[str, object]:
        """What an answer key can test."""
        return {**self.attributes, "id": self.key, "title": self.title}


class FittedModel(models.Model):
    """What a recommender learnt from a catalogue, as plain arrays."""

    catalogue = models.ForeignKey(Catalogue, on_delete=models.CASCADE, related_name="+")
    signature = models.CharField(max_length=64, help_text="A hash of the algorithm and its settings.")
    arrays_file = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["catalogue", "signature"], name="one_fitted_model")]
