import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0010_whole_event_values"),
    ]

    operations = [
        migrations.AddField(
            model_name="protocolversion",
            name="unhashed_lists",
            field=models.JSONField(
                default=list,
                help_text="Its fixed lists, if it was published before they were part of its text.",
            ),
        ),
        migrations.AddField(
            model_name="uploadedlist",
            name="edition",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="action",
            field=models.CharField(
                choices=[
                    ("published", "Published"),
                    ("status", "Changed the status"),
                    ("reported", "Asked for a report"),
                    ("looked", "Compared outcomes while recruiting"),
                    ("exported", "Exported"),
                    ("downloaded", "Downloaded"),
                    ("shared", "Changed a report’s link"),
                    ("decided", "Decided on an exclusion"),
                    ("withdrew", "Withdrew a tester"),
                    ("erased", "Erased a tester"),
                    ("team", "Changed the team"),
                    ("lists", "Replaced fixed lists"),
                    ("harmless", "Judged a change between versions"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="uploadedlist",
            name="person",
            field=models.CharField(help_text="A digest of their id.", max_length=64),
        ),
        migrations.CreateModel(
            name="HarmlessChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "part",
                    models.CharField(
                        help_text="Such as question:easy, by the later version's keys.", max_length=100
                    ),
                ),
                ("reason", models.TextField()),
                (
                    "earlier",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.protocolversion",
                    ),
                ),
                (
                    "later",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="harmless_changes",
                        to="studies.protocolversion",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("later", "earlier", "part"), name="one_declaration")
                ],
            },
        ),
    ]
