"""Real processes, databases and disks that fail while testers are at work."""

import contextlib
import json
import resource
import socket
import sqlite3
import subprocess
import threading
import time
import urllib.error

import pytest

from tests.support import services
from tests.support.crowd import Crowd, crowded_design
from tests.support.designs import CONSENT, OPINION, PICK, SCREENER
from tests.support.installation import Installation, kill_tree
from tests.support.services import wait_for

pytestmark = pytest.mark.slow

TARGET, WOMEN = 24, 8


class Lab:
    """What a researcher does through the API."""

    def __init__(self, site):
        self.site, self.token = site, site.json("token", "create", "admin")["token"]

    def call(self, route, body=None):
        return self.site.fetch(route if "://" in route else f"/api/v1/{route}", self.token, body)

    def state(self, job):
        with contextlib.suppress(OSError):
            return self.call(job["url"])
        return {"status": "unknown"}

    def done(self, job):
        ended = wait_for(
            lambda: (now := self.state(job))["status"] in ("done", "failed") and now, "a job", 150
        )
        assert ended["status"] == "done", self.site.log.read_text()
        return ended

    def crowd(self, slug, **sections):
        self.call("studies/", {"document": crowded_design(slug, TARGET, WOMEN, **sections)})
        self.done(self.call(f"studies/{slug}/versions/", {}))
        return Crowd(self.site.port, slug, 40, pause=0.4, gap=0.08)

    def check(self, crowd):
        assert set(crowd.finish()) == {"completed", "over_quota"}
        export = self.done(self.call("exports/", {"study": crowd.slug}))
        crowd.check(self.call(export["files"]["export.zip"]), TARGET, WOMEN)
        log = self.site.log.read_text()
        assert "said by" not in log
        assert self.token not in log

    def is_healthy(self):
        with contextlib.suppress(OSError):
            return self.site.fetch("/healthz/workers")
        return False


class Cluster(Lab):
    """Two web processes, two workers and the scheduler. Like hosts, they share only services and files."""

    def __init__(self, site, database, broker):
        self.database, self.broker = database, broker
        site.environment |= {
            "DATABASE_URL": database,
            "CELERY_BROKER_URL": broker,
            "STUDYPLATFORM_FILES": str(site.folder / "shared"),
            "STUDYPLATFORM_SECRET_KEY": "only for tests, and long enough to be taken for a key",
            "STUDYPLATFORM_JOB_LEASE_SECONDS": "4",
            "STUDYPLATFORM_LOG_FORMAT": "json",
            "STUDYPLATFORM_LOG_LEVEL": "info",
        }
        self.site, self.running = site, {}
        for name in ("web", "worker", "other worker", "beat"):  # together, on an empty database
            self.start(name)
        site.create_admin()
        site.run("catalogue", "builtin")
        super().__init__(site)
        wait_for(self.is_healthy, "every process")

    def start(self, name):
        options = {
            "web": ("--port", self.site.port, "--processes", 2),
            "worker": ("--concurrency", 1),
            "beat": (),
        }
        self.site.environment["STUDYPLATFORM_DATA_DIR"] = str(self.site.folder / name)
        self.running[name] = self.site.start(command := name.split()[-1], *options[command])

    def report(self, slug):
        job = self.call("reports/", {"study": slug})
        wait_for(lambda: self.state(job)["status"] != "queued", "a worker")
        return job


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    site = Installation(tmp_path_factory.mktemp("cluster"), forks=True)
    with services.postgresql() as database, services.redis() as broker, site:
        yield Cluster(site, database, broker)


def test_a_whole_study_on_two_web_processes_and_two_workers(cluster):
    crowd = cluster.crowd("calm")
    cluster.check(crowd)
    assert not crowd.failures
    assert len(cluster.running["web"].children()) >= 2
    report = cluster.done(cluster.report("calm"))
    assert cluster.call(report["files"]["results.json"])["analysed"] == TARGET
    lines = [json.loads(line) for line in cluster.site.log.read_text().splitlines() if line.startswith("{")]
    assert ("/s/<slug:slug>/", 302) in {(line.get("route"), line.get("status_code")) for line in lines}
    findings = json.loads(cluster.site.run("doctor", "--json", check=False).stdout)["findings"]
    assert [each["message"][:12] for each in findings if each["level"] == "fault"] == ["fsync is off"]


def test_kill_9_of_the_web_server_the_workers_and_the_scheduler(cluster):
    crowd = cluster.crowd("killed")
    crowd.until_busy()
    report = cluster.call("reports/", {"study": "killed"})
    for process in cluster.running.values():
        kill_tree(process)
    for name in cluster.running:
        cluster.start(name)
    cluster.check(crowd)
    cluster.done(report)
    assert crowd.failures


def test_redis_goes_down_and_comes_back_empty(cluster):
    crowd = cluster.crowd("no-broker")
    crowd.until_busy()
    cluster.broker.crash()
    try:
        report = cluster.call("reports/", {"study": "no-broker"})
        crowd.finish()
        assert (cluster.state(report)["status"], crowd.failures) == ("queued", {})
    finally:
        cluster.broker.start()
    cluster.done(report)
    cluster.check(crowd)


def test_postgresql_crashes_and_restarts(cluster):
    crowd = cluster.crowd("no-database")
    report = cluster.call("reports/", {"study": "no-database"})
    crowd.until_busy()
    cluster.database.crash()
    try:
        with pytest.raises(urllib.error.HTTPError, match="503"):
            cluster.site.fetch("/healthz")
        wait_for(lambda: crowd.failures, "a tester to notice")
    finally:
        cluster.database.start()
    cluster.check(crowd)
    cluster.done(report)
    wait_for(cluster.is_healthy, "the heartbeats")


@contextlib.contextmanager
def small_disk(folder):
    """A context in which nothing more can be written. Without the right to mount, a file limit stands in."""
    is_mounted = not subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], capture_output=True
    ).returncode

    @contextlib.contextmanager
    def full(server):
        processes = [] if is_mounted else server.children(recursive=True)
        # SQLite reuses its log, which may have room for every write that is still to come.
        with contextlib.closing(sqlite3.connect(folder / "studyplatform.sqlite3", timeout=30)) as database:
            wait_for(lambda: not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0], "the log")
        with contextlib.suppress(OSError), (folder / "ballast").open("wb", buffering=0) as ballast:
            while is_mounted:
                ballast.write(bytes(4_096))
        for process in processes:
            process.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        yield
        (folder / "ballast").unlink()
        for process in processes:
            process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    try:
        yield full
    finally:
        subprocess.run(["umount", "--lazy", folder], capture_output=True)


def test_a_full_disk_and_kill_9_on_a_laptop(installation, migrated_database):
    installation.environment["STUDYPLATFORM_JOB_LEASE_SECONDS"] = "4"
    with small_disk(installation.folder / "data") as full:
        installation.use_database(migrated_database)  # again, because the new disk hides the first copy
        installation.run("catalogue", "builtin")
        server, lab = installation.serve(), Lab(installation)
        crowd = lab.crowd("full")
        report = lab.call("reports/", {"study": "full"})
        crowd.until_busy()
        with full(server):
            wait_for(lambda: crowd.failures[500] > 20, "testers to notice")
        for process in server.children(recursive=True):
            process.kill()
        lab.check(crowd)
        ended = wait_for(
            lambda: (now := lab.state(report))["status"] in ("done", "failed") and now, "the report"
        )
        assert ended["status"] == "done" or "disk" in ended["error"]
        installation.stop_all()


def test_a_recommender_service_that_hangs(installation):
    """It never ends its headers, and never falls silent for long enough to time a socket out."""
    asked = []

    def trickle(connection):
        with contextlib.suppress(OSError), connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while connection.send(b"z"):
                time.sleep(0.1)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                asked.append(listener.accept()[0])
                threading.Thread(target=trickle, args=[asked[-1]], daemon=True).start()

    installation.environment["STUDYPLATFORM_OUTBOUND_HOSTS"] = "127.0.0.1"
    installation.run("catalogue", "builtin")
    installation.serve_apart()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        service = {
            "key": "ours",
            "type": "http",
            "url": f"http://127.0.0.1:{listener.getsockname()[1]}/",
            "timeout_seconds": 0.5,
        }
        lab = Lab(installation)
        crowd = lab.crowd(
            "hung", recommenders=[service], steps=[CONSENT, SCREENER, PICK | {"recommender": "ours"}, OPINION]
        )
        lab.check(crowd)
    assert not crowd.failures
    assert 3 <= len(asked) < TARGET / 2
    cautions = lab.call(lab.done(lab.call("reports/", {"study": "hung"}))["files"]["results.json"])[
        "cautions"
    ]
    assert any(f"For {TARGET} of {TARGET} lists the recommender failed" in each for each in cautions)
