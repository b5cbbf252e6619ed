"""Real workers, on the embedded broker and on Redis."""

import shutil
import urllib.error
from pathlib import Path

import pytest
from kombu import Connection

from tests.support.designs import mixed_design
from tests.support.services import is_listening, wait_for


def health_of(installation):
    try:
        return installation.fetch("/healthz/workers").decode()
    except urllib.error.HTTPError as error:
        return error.read().decode()


def install_held_plugin(installation):
    about = installation.folder / "plugins/held-1.0.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: held\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[studyplatform.recommenders]\nheld = held_plugin:Held\n")
    shutil.copy(Path(__file__).parents[1] / "support/held_plugin.py", about.parent)
    installation.environment["PYTHONPATH"] = str(about.parent)
    return about.parent


@pytest.mark.parametrize("setup", ["embedded, spawned", "postgresql and redis"])
def test_a_long_evaluation_holds_up_nothing_else(installation, request, setup):
    installation.environment["STUDYPLATFORM_JOB_LEASE_SECONDS"] = "12"
    if setup == "postgresql and redis":
        installation.environment["DATABASE_URL"] = request.getfixturevalue("postgresql_url")
        installation.environment["CELERY_BROKER_URL"] = request.getfixturevalue("redis_url")
    installation.publish(mixed_design())
    plugins = install_held_plugin(installation)
    if setup == "embedded, spawned":
        (plugins / "sitecustomize.py").write_text(
            "import multiprocessing\nmultiprocessing.set_start_method('spawn')\n"
        )
        installation.serve()  # its children are new processes, which read that file
    else:
        installation.serve_apart()
    token = installation.json("token", "create", "admin")["token"]

    def call(route, body=None):
        return installation.fetch(route if "://" in route else f"/api/v1/{route}", token, body)

    def statuses():
        return [job["status"] for job in call("jobs/")["results"]]

    recommenders = [{"key": f"held{number}", "type": "held"} for number in range(8)]
    call("evaluations/", {"catalogue": "films", "settings": {"recommenders": recommenders, "checks": []}})
    try:
        wait_for(lambda: statuses().count("running") == 3, "the evaluation to fill its lane")
        call("studies/", {"document": mixed_design(slug="second")})
        for job in (call("studies/second/versions/", {}), call("exports/", {"study": "trial"})):
            wait_for(lambda url=job["url"]: call(url)["status"] == "done", "another job", 60)
        # Only a periodic task can find a job that has no message.
        script = (
            "from analysis import outputs; from studies.models import Study;"
            "outputs.create(Study.objects.get(slug='trial'), 'export', 'live', None)"
        )
        installation.run("shell", "--command", script)
        wait_for(lambda: [each["status"] for each in call("exports/")["results"]] == ["done"] * 2, "a sweep")
        waiting = statuses().count("queued")
        assert (statuses().count("running"), waiting >= 5, health_of(installation)) == (3, True, "ok\n")
        script = "from core.background import jobs, lanes; print(jobs.messages_in(lanes.Lane.BULK))"
        assert 0 < int(installation.run("shell", "--no-imports", "--command", script).stdout) <= waiting
    finally:
        (installation.folder / "release").touch()
        installation.stop_all()
    assert "ERROR" not in installation.log.read_text()


def test_a_lane_without_a_worker_is_noticed_and_a_message_in_no_lane_strands_no_job(installation):
    installation.environment["STUDYPLATFORM_JOB_LEASE_SECONDS"] = "2"
    installation.publish(mixed_design())
    # Release 0.1.0 sent every job to Celery's default queue.
    script = """
from analysis import outputs
from celery import current_app
from studies.models import Study
output = outputs.create(Study.objects.get(), "export", "live", None)
current_app.send_task("studyplatform.run_job", [str(output.job_id)], queue="celery")
"""
    installation.run("shell", "--command", script)
    installation.create_admin()
    token = installation.json("token", "create", "admin")["token"]
    installation.start("web", "--port", installation.port)
    installation.start("beat")
    installation.start("worker", "--lane", "periodic", "--lane", "short", "--lane", "bulk")
    wait_for(lambda: is_listening(installation.port), "the web server")
    wait_for(lambda: "No worker serves the long lane" in health_of(installation), "the health check")
    assert "worker --lane long" in installation.run("doctor").stdout

    worker = installation.start("worker", "--lane", "long")
    # On Python 3.14, multiprocessing has processes of its own too, each with one thread.
    wait_for(lambda: [each for each in worker.children(True) if each.num_threads() > 1], "the lane")[0].kill()
    wait_for(
        lambda: installation.fetch("/api/v1/exports/", token)["results"][0]["status"] == "done", "the job"
    )
    assert "The long lane ended with status -9; starting it again." in installation.log.read_text()
    wait_for(lambda: health_of(installation) == "ok\n", "every lane")


def test_the_embedded_broker_keeps_its_queues_apart_and_forgets_delivered_messages(tmp_path):
    address = f"sqlite:///{tmp_path / 'broker.sqlite3'}"
    with Connection(address, transport="studyplatform.ops.broker:Transport") as broker:
        first, second, idle = (broker.SimpleQueue(name, no_ack=True) for name in ("first", "second", "idle"))
        for number in range(3):
            first.put(number)
            second.put(-number)
        session = idle.channel.session
        with session.bind.connect() as writer:
            writer.exec_driver_sql("BEGIN IMMEDIATE")
            with pytest.raises(idle.Empty):  # polling an empty queue needs no write lock
                idle.get_nowait()
        assert [second.get_nowait().payload for _ in range(3)] == [0, -1, -2]
        assert [first.get_nowait().payload, first.qsize(), second.qsize()] == [0, 2, 0]
        assert session.query(idle.channel.message_cls).count() == 2
