from datetime import timedelta

import pytest
from django.utils import timezone

from core.background import health, jobs
from core.background.lanes import Lane
from core.errors import InputError
from core.models import Job
from studyplatform.celery import app

pytestmark = pytest.mark.django_db


@pytest.fixture
def job_doing(monkeypatch):
    def make(work):
        monkeypatch.setitem(jobs.JOB_KINDS._entries, "trial", work)
        return jobs.create("trial", "A trial", None)

    return make


def _lose(job, **fields):
    Job.objects.filter(pk=job.pk).update(lease_until=timezone.now() - timedelta(seconds=1), **fields)


def test_a_doubled_message_runs_the_job_once(job_doing):
    runs = []
    job = job_doing(lambda progress: runs.append(progress(0.5, "Half")) or "Done.")
    jobs.run(job.pk)
    jobs.run(job.pk)
    job.refresh_from_db()
    assert (len(runs), job.status, job.progress, job.message) == (1, "done", 100, "Done.")


@pytest.mark.parametrize(
    ("error", "shown"),
    [(InputError("Mend line 3."), "Mend line 3."), (KeyError("secret"), "unexpected KeyError")],
)
def test_a_failure_is_visible(job_doing, error, shown):
    def work(progress):
        raise error

    job = job_doing(work)
    jobs.run(job.pk)
    with pytest.raises(InputError, match=shown):
        jobs.wait(job.pk)


@pytest.fixture
def messages():
    """Takes the messages out of a lane of the real broker, and returns their jobs' ids."""

    def take(lane=Lane.LONG):
        with app.connection_for_read() as broker:
            queue = broker.SimpleQueue(lane.value, no_ack=True)
            return [queue.get_nowait().payload[0][0] for _ in range(queue.qsize())]

    for lane in Lane:
        take(lane)
    return take


@pytest.mark.slow
def test_each_kind_goes_to_its_lane(messages, django_capture_on_commit_callbacks):
    made = {kind: jobs.create(kind, "", None).pk for kind in ("publish", "make_output", "evaluate", "new")}
    with django_capture_on_commit_callbacks(execute=True):
        jobs.send(*made.values())
    kinds = {str(pk): kind for kind, pk in made.items()}
    assert {lane: [kinds[each] for each in messages(lane)] for lane in Lane} == {
        "periodic": [],
        "short": ["publish"],
        "long": ["make_output", "new"],
        "bulk": ["evaluate"],
    }


def test_the_sweeper_adds_no_message_for_a_job_that_is_only_waiting(
    messages, django_capture_on_commit_callbacks
):
    lost, *waiting = (jobs.create("trial", "", None) for _ in range(4))
    with django_capture_on_commit_callbacks(execute=True):
        jobs.send(*(job.pk for job in waiting))
    for _ in range(3):
        for job in (lost, *waiting):
            _lose(job)
        with django_capture_on_commit_callbacks(execute=True):
            jobs.sweep()
    assert messages() == [str(job.pk) for job in (*waiting, lost)]


def test_the_health_check_notices_a_lane_whose_jobs_do_not_move():
    def ago(minutes):
        return timezone.now() - timedelta(minutes=minutes)

    for role in (health.SCHEDULER, health.QUEUE, *map(health.worker_role, Lane)):
        health.beat(role)
    waiting, busy, elsewhere = (jobs.create(kind, "", None) for kind in ("publish", "publish", "evaluate"))
    Job.objects.filter(pk=elsewhere.pk).update(status="running")
    Job.objects.filter(pk=busy.pk).update(status="done", finished_at=ago(30))
    assert health.background_problem() == ""
    Job.objects.filter(pk=waiting.pk).update(lease_until=ago(2))
    assert health.background_problem().startswith("No message reaches a worker in the short lane")
    Job.objects.filter(pk=busy.pk).update(status="running", finished_at=None)
    assert health.background_problem() == ""
    Job.objects.filter(pk=waiting.pk).update(lease_until=ago(20))
    assert health.background_problem().startswith("No job in the short lane has ended for 20 minutes")
    Job.objects.filter(pk=jobs.create("fit_draft", "", None).pk).update(status="done", finished_at=ago(3))
    assert health.background_problem() == ""


def test_the_sweeper_sends_only_jobs_whose_lease_has_lapsed(
    job_doing, django_capture_on_commit_callbacks, messages
):
    work = lambda progress: None  # noqa: E731
    dead, unsent, alive = job_doing(work), job_doing(work), job_doing(work)
    _lose(dead, status="running", attempt=1)
    _lose(unsent)
    Job.objects.filter(pk=alive.pk).update(status="running")
    with django_capture_on_commit_callbacks(execute=True):
        jobs.sweep()
    assert sorted(messages()) == sorted([str(dead.pk), str(unsent.pk)])
    assert dict(Job.objects.values_list("pk", "status")) == {
        dead.pk: "queued",
        unsent.pk: "queued",
        alive.pk: "running",
    }


def test_a_job_that_keeps_killing_its_worker_fails(job_doing):
    job = job_doing(lambda progress: None)
    _lose(job, status="running", attempt=3)
    jobs.sweep()
    job.refresh_from_db()
    assert job.status == "failed"
    assert "3 tries" in job.error


def test_a_worker_presumed_dead_cannot_finish_the_attempt_that_replaced_it(job_doing):
    job = job_doing(lambda progress: Job.objects.update(attempt=2) and "Late.")
    jobs.run(job.pk)
    job.refresh_from_db()
    assert (job.status, job.message) == ("running", "")
