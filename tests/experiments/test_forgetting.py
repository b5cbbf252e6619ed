"""A forgotten user is in nothing that is stored, and stays forgotten."""

import threading
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from analysis.online import report
from core.files import stored_files
from core.models import User
from experiments import forgetting, intake, lifecycle, observations
from experiments.models import Event, Experiment
from tests.experiments.conftest import ARMS
from tests.support.admin import text_of
from tests.support.api import Api, work
from tests.support.traffic import event

EVENTS, FORGET = "experiments/shop/events/", "experiments/shop/forget/"
TOTALS = "user,arm,revenue\n17.0,a,987.25\n" + "".join(f"u{n},{'ab'[n % 2]},{n % 3}\n" for n in range(8))
LOG = "user,arm,event,time,value\n17,a,exposure,2026-01-01,\n17,,revenue,2026-01-02,987.25\n" + "".join(
    f"u{n},{'ab'[n % 2]},exposure,2026-01-03,\n" for n in range(8)
)


def stored_text():
    return "".join(stored_files.read(name).decode(errors="ignore") for name in stored_files.walk())


@pytest.fixture
def batch(time):
    moment = time.now + timedelta(minutes=1)
    sent = [event(user, "exposure", moment) for user in ("ann", "bob", "cem")]
    return {"events": [*sent, event("ann", "revenue", moment) | {"value": 987.25}]}


def test_stored_tables_go_and_a_resent_batch_restores_nothing(
    api, launch, results, batch, time, admin_client
):
    site = launch()
    site("POST", EVENTS, batch)
    time.advance(hours=1)
    assert "987.25" in results(name="users.csv", formats=["users", "events"])
    assert site("POST", FORGET, {"user": "never seen"}) == {"deleted": 0}
    assert "987.25" in stored_text()

    assert site("POST", FORGET, {"user": "ann"}) == {"deleted": 2}
    assert "987.25" not in stored_text()
    [removed] = api("GET", "experiments/shop/reports/")["results"]
    assert (removed["files"], removed["findings"], bool(removed["erased_at"])) == ({}, [], True)
    assert "a user was forgotten" in text_of(admin_client.get("/admin/experiments/shop/"))
    assert site("POST", EVENTS, batch) == {"stored": 0, "repeated": 4, "outside": 0}
    assert (Event.objects.count(), results()["users"]) == (2, 2)


def test_a_report_that_is_being_made_starts_again(launch, results, batch, time, monkeypatch):
    launch()("POST", EVENTS, batch)
    time.advance(hours=1)
    write = report.write

    def write_beside_forgetting(*arguments):
        written = write(*arguments)
        forgetting.forget(Experiment.objects.get(), "ann")
        return written

    monkeypatch.setattr(report, "write", write_beside_forgetting)
    assert results(formats=["users", "events"])["users"] == 2
    assert "987.25" not in stored_text()


def test_a_batch_that_is_under_way_leaves_nothing_of_the_user(transactional_db, batch, monkeypatch):
    experiment, insert = lifecycle.create("shop", {"title": "A shop", "arms": ARMS}, None), intake._insert

    def forget():
        forgetting.forget(experiment, "ann")
        connection.close()

    def insert_late(rows):
        other.start()
        other.join(1)  # it ends this soon only if nothing makes it wait for the batch
        return insert(rows)

    other = threading.Thread(target=forget)
    monkeypatch.setattr(intake, "_insert", insert_late)
    intake.store(experiment, intake.Batch.model_validate(batch))
    other.join()
    assert Event.objects.count() == 2


@pytest.mark.parametrize("log", [TOTALS, LOG], ids=["totals", "events"])
def test_an_uploaded_log_loses_the_user_also_when_it_is_uploaded_again(db, client, log):
    owner, stranger = (User.objects.create(username=name, is_staff=True) for name in ("owner", "stranger"))

    def upload(slug, user):
        Api(user)(
            "POST", f"experiments/{slug}/upload/", form={"file": SimpleUploadedFile("l.csv", log.encode())}
        )
        work()
        return Experiment.objects.get(slug=slug)

    def users(experiment):
        experiment.refresh_from_db()
        return len(set(observations.read(experiment).person))

    first = upload("first", owner)
    assert users(first) == 9
    assert Api(owner)("POST", "experiments/first/forgotten-users/", {"user": 17})["deleted"] > 0
    assert users(first) == 8
    assert list(stored_files.walk("experiments/")) == [first.log["file"]]
    client.force_login(owner)
    client.post("/admin/experiments/first/change/", {"action": "forget", "user": "u1"})
    assert users(first) == 7

    Api(owner)("DELETE", "experiments/first/")
    again = upload("again", owner)
    assert users(again) == 7
    assert "2 user(s) were left out" in again.reports.get().findings["cautions"][-1]
    assert users(upload("unrelated", stranger)) == 9
