from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0004_mail_pace_and_password_resets"),
    ]

    operations = [
        migrations.CreateModel(
            name="Leftover",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("place", models.TextField(help_text="A folder's ends with a slash.")),
                ("due_at", models.DateTimeField()),
            ],
        ),
    ]
