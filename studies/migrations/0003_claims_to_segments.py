from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import F


def forwards(apps: Any, schema_editor: Any) -> None:
    people, segments = (apps.get_model("studies", name).objects for name in ("Participant", "Segment"))
    people.filter(state="completed").update(completed_at=F("finished_at"))
    claims = defaultdict(list)
    for person, quota in apps.get_model("studies", "QuotaClaim").objects.values_list("participant", "quota"):
        claims[person].append(quota)
    made, numbers, places = {}, defaultdict[Any, int](int), apps.get_model("studies", "Place").objects
    admitted = people.exclude(admitted_at=None).values_list("pk", "study", "mode", "state", "cell", "order")
    for person, study, mode, state, cell, order in list(admitted):
        quotas = sorted(claims[person])
        if (name := (study, mode, cell, order, *quotas)) not in made:
            made[name] = segments.create(study_id=study, mode=mode, quotas=quotas, cell=cell, order=order)
        people.filter(pk=person).update(segment=made[name])
        if state in ("active", "completed"):
            numbers[name] += 1
            places.create(participant_id=person, segment=made[name], number=numbers[name])


def backwards(apps: Any, schema_editor: Any) -> None:
    people, claims = (apps.get_model("studies", name).objects for name in ("Participant", "QuotaClaim"))
    for person, quotas in people.exclude(segment=None).values_list("pk", "segment__quotas"):
        claims.bulk_create(claims.model(participant_id=person, quota=key) for key in quotas)


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_fieldwork")]

    operations = [migrations.RunPython(forwards, backwards)]
