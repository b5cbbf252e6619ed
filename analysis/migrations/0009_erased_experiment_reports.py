from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0008_shared_editions"),
    ]

    operations = [
        migrations.AddField(
            model_name="experimentreport",
            name="erased_at",
            field=models.DateTimeField(help_text="When forgetting a user removed its files.", null=True),
        ),
    ]
