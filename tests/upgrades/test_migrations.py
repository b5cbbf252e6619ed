"""Rows and cookies from earlier versions still mean the same."""

from hashlib import sha256

import pytest
from django.core import signing
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from analysis.data.dataset import Dataset
from core import clock
from studies.enrolment import headcount
from studies.models import Participant
from tests.support.designs import CONSENT, PICK, PROLIFIC, TASTES, quota, recruiting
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


@pytest.mark.django_db(transaction=True)
def test_an_id_that_began_twice_in_two_letter_cases_keeps_both_records_and_gets_no_third(films):
    recruiting(source=PROLIFIC)
    for identity in ("abc", "other"):
        Visitor(PROLIFIC_PID=identity).finish()
    old = MigrationExecutor(connection).migrate([("studies", "0008_members_are_editors")]).apps
    old.get_model("studies", "Contact").objects.filter(identity="other").update(identity="ABC")
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    assert [Visitor(PROLIFIC_PID=each).outcome for each in ("abc", "ABC", "Abc")] == ["completed"] * 3
    assert [list(person.signs) for person in Participant.objects.order_by("pk")] == [
        [],
        ["repeated_identity"],
    ]


def test_a_cookie_from_the_first_release_still_names_its_tester(films):
    recruiting(source={"type": "link", "id_parameter": "id"})
    visitor = Visitor(id="11").screen()
    nonce = signing.loads(visitor.client.cookies["entry_live"].value, salt="entry trial live")["nonce"]
    token = visitor.client.cookies["tester_live"].value
    assert (
        Participant.objects.get().token_digest == sha256(f"trial/live/{token}/11{nonce}".encode()).hexdigest()
    )
    entry = {"source": "link", "identity": "11", "parameters": {}, "is_proven": False, "nonce": nonce}
    visitor.client.cookies["entry_live"] = signing.dumps(entry, salt="entry trial live")
    assert visitor.reload().submit().outcome == "completed"
