from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ForgottenUser",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "salt", "person", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("salt", models.CharField(help_text="The experiment's.", max_length=32)),
                ("person", models.BigIntegerField(help_text="As in that experiment's events.")),
                (
                    "digest",
                    models.CharField(
                        help_text="A keyed hash that is the same in every experiment.", max_length=32
                    ),
                ),
                (
                    "team",
                    models.JSONField(help_text="The ids of the accounts whose uploads leave the user out."),
                ),
            ],
        ),
        migrations.AddField(
            model_name="experiment",
            name="erasures",
            field=models.PositiveIntegerField(
                default=0, help_text="Lets a running job notice a forgotten user."
            ),
        ),
    ]
