"""Moves the lists for conditions and for everybody into each study's draft and versions."""

from typing import Any

from django.db import migrations


def move_lists(apps: Any, schema_editor: Any) -> None:
    shared = apps.get_model("studies", "UploadedList").objects.filter(person="")
    studies = apps.get_model("studies", "Study").objects
    for study in studies.filter(pk__in=shared.values("study")):
        lists = [
            {
                "recommender": row.recommender,
                "levels": row.levels,
                "items": [item for item, _ in row.entries],
                "explanations": {item: text for item, text in row.entries if text},
            }
            for row in shared.filter(study=study).order_by("pk")
        ]
        lists.sort(key=lambda each: each["recommender"])
        studies.filter(pk=study.pk).update(draft=study.draft | {"lists": lists})
        # Every version served these lists until now. Its text and hash must stay as they were published.
        study.versions.update(unhashed_lists=lists)
    shared.delete()


class Migration(migrations.Migration):
    dependencies = [("studies", "0011_lists_in_versions")]

    operations = [migrations.RunPython(move_lists, migrations.RunPython.noop)]
