"""Limits, logs, health and HTTPS."""

import json
import logging
import zipfile
from datetime import timedelta

import psycopg
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import IntegrityError, OperationalError
from django.test import Client, RequestFactory
from django.utils import timezone

from core import logs
from core.background import health, jobs
from core.background.lanes import Lane
from core.models import Attempt, Heartbeat, Job
from core.web.addresses import client_address
from studies.entry.keys import KnownTester
from studies.models import Participant
from tests.support.admin import text_of
from tests.support.designs import SHORT, design, recruiting
from tests.support.services import is_listening, wait_for
from tests.support.visitor import Visitor

OTHER_KEY = "another key, which is quite long enough to be accepted"


def sign_in(password, address, username="admin"):
    response = Client(REMOTE_ADDR=address).post("/admin/login/", {"username": username, "password": password})
    return (
        "in" if response.status_code == 302 else "throttled" if "too many tries" in response.text else "wrong"
    )


@pytest.mark.slow
def test_guessing_is_throttled_without_locking_the_owner_out(admin_user):
    assert {sign_in("password", "192.0.2.1") for _ in range(12)} == {"in"}
    assert [sign_in("guess", "192.0.2.1") for _ in range(11)] == ["wrong"] * 10 + ["throttled"]
    assert [sign_in("password", f"192.0.2.{n}") for n in (1, 2)] == ["throttled", "in"]
    assert [sign_in("guess", "192.0.2.3", f"user{n}") for n in range(51)][-2:] == ["wrong", "throttled"]
    Attempt.objects.update(at=timezone.now() - timedelta(minutes=16))
    assert sign_in("password", "192.0.2.1") == "in"


def test_reset_mail_cannot_be_used_to_flood_somebody(client, admin_user, mailoutbox):
    for _ in range(5):
        client.post("/admin/password-reset/", {"email": admin_user.email})
    assert len(mailoutbox) == 3


@pytest.mark.parametrize(
    ("proxies", "peer", "forwarded", "expected"),
    [
        (0, "192.0.2.1", "203.0.113.9", "192.0.2.1"),
        (0, "127.0.0.1", "", ""),
        (1, "10.0.0.2", "forged, 203.0.113.9", "203.0.113.9"),
        (2, "10.0.0.2", "forged, 2001:db8::1, 10.0.0.1", "2001:db8::/64"),
        (1, "10.0.0.2", "", ""),
        (2, "10.0.0.2", "203.0.113.9", ""),
    ],
)
def test_only_our_own_proxies_are_believed(settings, proxies, peer, forwarded, expected):
    settings.PROXIES = proxies
    assert (
        client_address(RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded))
        == expected
    )


def test_joining_is_limited_by_address_and_those_inside_go_on(films, settings, monkeypatch):
    assert settings.JOINS_PER_ADDRESS >= 300
    settings.JOINS_PER_ADDRESS = 2
    monkeypatch.setattr("core.web.rate_limits.time", type("Clock", (), {"time": lambda: 6_000}))
    recruiting()
    visitors = [Visitor() for _ in range(4)]
    for visitor, last in zip(visitors, (1, 1, 1, 2), strict=True):
        visitor.client.defaults["REMOTE_ADDR"] = f"192.0.2.{last}"
    assert [each.post(each.fields(consent="yes")).status for each in visitors] == [
        302,
        302,
        429,
        302,
    ]
    visitors[0].reload()
    visitors[0].finish()
    assert (visitors[0].outcome, Participant.objects.count()) == ("completed", 3)


@pytest.mark.slow
def test_only_a_researcher_may_send_much(client, admin_client):
    def send(who, path):
        return who.post(path, {"file": SimpleUploadedFile("a.csv", b"a,b\n" + b"1,2\n" * 2**20)}).status_code

    assert [
        send(client, "/s/trial/"),
        send(client, "/admin/login/"),
        send(admin_client, "/admin/analyse/"),
    ] == [413, 413, 302]


def test_the_admin_and_the_health_check_say_what_is_not_running(admin_client, client):
    def notice():
        reply = client.get("/healthz/workers", HTTP_HOST="10.1.2.3")
        assert (reply.text.strip() in text_of(admin_client.get("/admin/"))) == (reply.status_code == 503)
        return reply.text

    assert notice().startswith("No worker is running")
    for lane in Lane:
        health.beat(health.worker_role(lane))
    assert notice().startswith("The scheduler is not running")
    health.beat(health.SCHEDULER)
    health.beat(health.QUEUE)
    assert client.get("/healthz/workers").text == "ok\n"
    Job.objects.filter(pk=jobs.create("evaluate", "", None).pk).update(status="running")
    for role, words in (
        (health.QUEUE, "No message reaches a worker in the periodic lane"),
        (health.worker_role(Lane.SHORT), "No worker serves the short lane"),
    ):
        Heartbeat.objects.filter(role=role).update(at=timezone.now() - timedelta(minutes=2))
        assert notice().startswith(words)
    assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (IntegrityError("my secret answer"), "IntegrityError"),
        (OperationalError("disk is full"), "OperationalError: disk is full"),
    ],
)
def test_a_log_line_has_neither_the_link_nor_the_answer(films, caplog, monkeypatch, error, told):
    recruiting()
    Visitor().finish()
    link = KnownTester(Participant.objects.get(), "trial").rights_path

    def fail(*arguments):
        raise error

    monkeypatch.setattr("studies.entry.keys._key", fail)
    with caplog.at_level(logging.ERROR):
        assert Client(raise_request_exception=False).get(link).status_code == 500
    line = logs.Formatter(as_json=True).format(caplog.records[0])
    assert (json.loads(line)["route"], json.loads(line)["error"]) == ("/s/<slug:slug>/you/<slug:key>/", told)
    assert link.split("/")[-2] not in line + logs.Formatter().format(caplog.records[0])


def test_behind_an_https_proxy(installation):
    installation.environment["STUDYPLATFORM_PUBLIC_URL"] = "https://studies.example.org"
    assert "no issues" in installation.run("check", "--deploy", "--fail-level", "WARNING").stdout
    installation.publish(design(steps=SHORT, recommenders=[]))
    assert "2" in installation.run("simulate", "trial", "--testers", 2).stdout
    script = """
from django.test import Client
for headers in ({}, {"X-Forwarded-Proto": "https"}, {"X-Forwarded-Proto": "http"}):
    reply = Client(headers={"Host": "studies.example.org", **headers}).get("/s/trial/")
    print(reply.status_code, reply.get("Location") or reply["Strict-Transport-Security"], all(c["secure"]
    for c in reply.cookies.values()))
"""
    lines = installation.run("shell", "--no-imports", "--command", script).stdout.splitlines()
    assert lines == [*["200 max-age=31536000 True"] * 2, "301 https://studies.example.org/s/trial/ True"]


def test_the_doctor_says_what_to_mend(empty_installation):
    def faults():
        done = empty_installation.run("doctor", "--json", check=False)
        return {
            each["check"]: each["message"]
            for each in json.loads(done.stdout)["findings"]
            if each["level"] == "fault"
        }

    assert "no tables yet" in empty_installation.run("doctor").stdout
    empty_installation.run("catalogue", "builtin")
    assert "No worker is running" in empty_installation.run("doctor").stdout
    empty_installation.environment |= {
        "STUDYPLATFORM_FILES": str(empty_installation.folder / "other"),
        "CELERY_BROKER_URL": f"redis://127.0.0.1:{empty_installation.port}/0",
    }
    messages = faults()
    assert (
        "CELERY_BROKER_URL" in messages["broker"],
        "STUDYPLATFORM_FILES" in messages["content"],
        len(messages),
    ) == (True, True, 2)
    empty_installation.environment["DATABASE_URL"] = (
        f"postgresql://me:hush@127.0.0.1:{empty_installation.port}/none"
    )
    assert "DATABASE_URL" in (message := faults()["database"])
    assert "hush" not in message


def test_an_account_that_may_not_make_tables_is_told_so(installation, postgresql_url):
    with psycopg.connect(postgresql_url, autocommit=True) as owner:
        owner.execute("CREATE ROLE guest LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    installation.environment["DATABASE_URL"] = postgresql_url.replace("tester@", "guest@")
    assert "may not make tables" in installation.run("doctor", check=False).stdout
    assert "must own the database" in installation.run("study", "templates", check=False).stderr


def test_a_backup_with_the_wrong_settings_says_so_and_spares_the_last_one(empty_installation):
    assert "is empty" in empty_installation.run("backup", "lab.zip").stderr
    empty_installation.run("catalogue", "builtin")
    assert not empty_installation.run("backup", "lab.zip").stderr
    whole, usual = (empty_installation.folder / "lab.zip").read_bytes(), empty_installation.environment
    empty_installation.run(
        "shell", "--command", "from core.background import health; health.beat(health.WORKER)"
    )
    for name, value in (
        ("STUDYPLATFORM_SECRET_KEY", OTHER_KEY),
        ("STUDYPLATFORM_FILES", str(empty_installation.folder / "other")),
    ):
        empty_installation.environment = usual | {name: value}
        assert name in empty_installation.run("backup", "lab.zip", check=False).stderr
        assert (empty_installation.folder / "lab.zip").read_bytes() == whole
    rescued = zipfile.ZipFile(empty_installation.folder / "incomplete-lab.zip")
    assert b"The built-in film list" in rescued.read("tables/catalogues_catalogue.jsonl")


def test_a_changed_secret_key_is_noticed_and_no_restore_runs_under_a_web_server(installation):
    def start():
        installation.start("web", "--port", installation.port)
        wait_for(lambda: is_listening(installation.port), "the web server")
        installation.fetch("/healthz")

    installation.run("catalogue", "builtin")
    installation.run("backup", "lab.zip")
    start()
    assert "is running" in installation.run("restore", "lab.zip", "--replace", check=False).stderr
    installation.stop_all()
    assert "secret key" not in installation.run("doctor").stdout
    installation.environment["STUDYPLATFORM_SECRET_KEY"] = OTHER_KEY
    assert "another secret key" in installation.run("doctor", check=False).stdout
    start()
    assert "The secret key has changed" in installation.log.read_text()
    assert "secret key changed on" in installation.run("doctor").stdout


def test_other_accounts_cannot_read_stored_files(installation):
    installation.environment["STUDYPLATFORM_FILES"] = str(store := installation.folder / "shared")
    installation.run("catalogue", "builtin")
    assert {path.stat().st_mode & 0o007 for path in store.rglob("*")} == {0}


def test_the_log_names_the_cause_of_an_operators_mistake(db, caplog):
    client = Client(enforce_csrf_checks=True)
    client.get("/admin/login/", HTTP_HOST="other.example.org")
    client.post("/admin/login/", HTTP_ORIGIN="https://other.example.org")
    client.get("/healthz/workers")
    host, origin, workers = map(logs.Formatter().format, caplog.records)
    assert ("another host" in host, "ALLOWED_HOSTS" in host, "Traceback" in host) == (True, False, False)
    assert "STUDYPLATFORM_PUBLIC_URL" in origin
    assert "“worker” and “beat”" in workers
