from typing import Any

from django.db import migrations, models


def mark_accepted_codes(apps: Any, schema_editor: Any) -> None:
    """Take away the votes on a code that began as an accepted suggestion, from coders who never gave it.

    Nothing stored says when a code was made. These are the votes that were most likely never cast.
    """
    database = schema_editor.connection.alias
    readings = apps.get_model("analysis", "Reading").objects.using(database)
    for code in apps.get_model("analysis", "Code").objects.using(database):
        first = code.codings.order_by("pk").first()
        if first and first.is_accepted:
            users = code.codings.filter(is_accepted=False).values("coder")
            code.unjudged_in.add(*readings.filter(coder__study=code.study_id).exclude(coder__in=users))


class Migration(migrations.Migration):
    dependencies = [("analysis", "0009_erased_experiment_reports")]

    operations = [
        migrations.AddField(
            model_name="reading",
            name="unjudged_codes",
            field=models.ManyToManyField(
                help_text="The codes that were made since, on which the coder has no vote.",
                related_name="unjudged_in",
                to="analysis.code",
            ),
        ),
        migrations.RunPython(mark_accepted_codes, migrations.RunPython.noop),
    ]
