from typing import Any

from django.db import migrations


def rename(apps: Any, editor: Any) -> None:
    apps.get_model("studies", "Membership").objects.filter(role="member").update(role="editor")


class Migration(migrations.Migration):
    dependencies = [("studies", "0007_teams_and_history")]
    operations = [migrations.RunPython(rename, migrations.RunPython.noop)]
