import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from analysis.exports.dataset import Dataset
from core import clock
from studies import headcount
from studies.models import Participant
from tests.support.designs import CONSENT, PICK, TASTES, quota, recruiting
from tests.support.visitor import Visitor


@pytest.mark.django_db(transaction=True)
def test_places_stored_as_claims_still_count(films):
    study = recruiting(quotas=[quota("women", 1, gender="woman")])
    old = MigrationExecutor(connection).migrate([("studies", "0001_initial")]).apps
    for number, quotas in enumerate((["women"], [])):
        times = dict.fromkeys(("hold_until", "started_at", "admitted_at", "finished_at"), clock.now())
        fields = {
            "mode": "live",
            "state": "completed",
            "seed": 1,
            "plan": [],
            "token_digest": number,
            **times,
        }
        person = old.get_model("studies", "Participant").objects.create(
            study_id=study.pk, version_id=study.version_id, **fields
        )
        for key in quotas:
            person.claims.create(quota=key)
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    counts = headcount.count(study, "live")
    assert (counts.completed, counts.quotas[0].completed) == (2, 1)
    assert Participant.objects.filter(completed_at__isnull=False).count() == 2
    assert [Visitor().screen(gender=gender).outcome for gender in ("woman", "man")] == ["over_quota", None]


@pytest.mark.django_db(transaction=True)
def test_lists_and_events_stored_before_the_newer_steps_still_export(films):
    study = recruiting([CONSENT, TASTES, PICK])
    Visitor().submit().submit().submit(_events='[[1, 1, "select", "x", 800]]')
    before = list(Dataset(study, "live").impressions())
    executor = MigrationExecutor(connection)
    executor.migrate([("studies", "0004_drop_claims"), ("catalogues", "0001_initial")])
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    dataset = Dataset(study, "live")
    assert list(dataset.impressions()) == [row | {"source_rank": None} for row in before]
    [task] = dataset.tasks()
    assert (task["chosen_rank"], task["first_action_seconds"], task["diversity"] > 0) == (1, 0.8, True)


@pytest.mark.django_db(transaction=True)
def test_a_member_becomes_an_editor(films, admin_user):
    study = recruiting()
    old = MigrationExecutor(connection).migrate([("studies", "0007_teams_and_history")]).apps
    old.get_model("studies", "Membership").objects.create(
        study_id=study.pk, user_id=admin_user.pk, role="member"
    )
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    assert study.memberships.get().role == "editor"
