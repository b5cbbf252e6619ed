from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.utils import timezone


def revoke_links(apps: Any, schema_editor: Any) -> None:
    """They served the team's own report, and there is no edition to serve in its place."""
    shared = apps.get_model("analysis", "Output").objects.exclude(share_token="")
    entries = apps.get_model("studies", "AuditEntry").objects
    for study_id in shared.values_list("study", flat=True):
        entries.create(
            study_id=study_id,
            action="shared",
            who="the server",
            detail="revoked by an upgrade, because it showed more than may be shared",
            at=timezone.now(),
        )
    shared.update(share_token="")


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0007_experiments"),
        ("studies", "0008_members_are_editors"),
    ]

    operations = [
        migrations.AddField(
            model_name="output",
            name="documents",
            field=models.JSONField(
                default=dict,
                help_text="The `files` of the link's PDF and DOCX, and the `words` that they hold.",
            ),
        ),
        migrations.AddField(
            model_name="output",
            name="edition",
            field=models.JSONField(
                default=list, help_text="The files that a link is served from, as in `files`."
            ),
        ),
        migrations.AddField(
            model_name="output",
            name="ticked_words",
            field=models.JSONField(default=list, help_text="The places of those that the link may show."),
        ),
        migrations.CreateModel(
            name="RetiredId",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "study", "digest", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.RunPython(revoke_links, migrations.RunPython.noop),
    ]
