from typing import Any

from django.db import migrations, models
from django.db.models import F


def fold(apps: Any, editor: Any) -> None:
    """Where one id began twice in different letter cases, both records stay and the later one is flagged."""
    contacts, taken = apps.get_model("studies", "Contact").objects, set()
    with_ids = contacts.exclude(identity=F("participant__public_id")).order_by("pk")
    for contact in with_ids.select_related("participant"):
        folded, participant = contact.identity.casefold(), contact.participant
        if (key := (contact.study_id, contact.mode, folded)) in taken:
            participant.signs["repeated_identity"] = "an earlier tester had their id in another letter case"
            participant.save(update_fields=["signs"])
        else:
            taken.add(key)
            contacts.filter(pk=contact.pk).update(folded_identity=folded)


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0008_members_are_editors"),
    ]

    operations = [
        migrations.AlterField(
            model_name="delivery",
            name="kind",
            field=models.CharField(
                choices=[
                    ("credit", "Credit"),
                    ("link", "Personal link"),
                    ("reminder", "Reminder"),
                    ("invitation", "Invitation"),
                ],
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="contact",
            name="folded_identity",
            field=models.TextField(
                help_text="Their id without letter case, unless an earlier tester has that too.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="contact",
            name="panel_studies",
            field=models.JSONField(default=dict, help_text="The panel's study behind each later wave."),
        ),
        migrations.AddConstraint(
            model_name="contact",
            constraint=models.UniqueConstraint(
                fields=("study", "mode", "folded_identity"), name="one_folded_identity"
            ),
        ),
        migrations.RunPython(fold, migrations.RunPython.noop),
    ]
