from datetime import timedelta

import pytest
from django.utils import timezone

from core import jobs
from core.errors import InputError
from core.models import Job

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


def test_the_sweeper_sends_only_jobs_whose_lease_has_lapsed(
    job_doing, django_capture_on_commit_callbacks, monkeypatch
):
    sent = []
    monkeypatch.setattr(jobs._run_task, "apply_async", lambda arguments, **_: sent.extend(arguments))
    work = lambda progress: None  # noqa: E731
    dead, unsent, alive = job_doing(work), job_doing(work), job_doing(work)
    _lose(dead, status="running", attempt=1)
    _lose(unsent)
    Job.objects.filter(pk=alive.pk).update(status="running")
    with django_capture_on_commit_callbacks(execute=True):
        jobs.sweep()
    assert sent == [str(dead.pk), str(unsent.pk)]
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
