"""Background jobs that outlive their worker: a renewed lease, a sweeper and capped tries."""

import errno
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from celery import shared_task
from django import db
from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

from core.accounts import current_user
from core.background import health, lanes
from core.database import locks
from core.errors import InputError
from core.models import Job, User
from core.registry import Registry

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
_OUT_OF_TRIES = (
    f"The worker stopped during each of {MAX_ATTEMPTS} tries. It may lack memory, disk or the database."
)
_UNFINISHED = (Job.Status.QUEUED, Job.Status.RUNNING)

Progress = Callable[[float, str], None]
"""Takes the share done, from 0 to 1, and what is being done now."""

JOB_KINDS: Registry[Callable[..., str | None]] = Registry("kind of job")
"""Each takes a `Progress` and the job's arguments, may return a closing message, and can run twice.

A kind runs in the long lane, unless `lanes.assign` gives it another.
"""


class _Stopped(BaseException):
    """The job was cancelled or given to another worker. Not an Exception, so that no handler swallows it."""


def no_progress(share: float, message: str) -> None:
    """Ignore progress, for callers that have nobody to tell."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Return the `Progress` of one stage, which counts from 0 to 1 while the job goes from start to end."""
    return lambda share, message: progress(start + share * (end - start), message)


def throttled(progress: Progress) -> Progress:
    """Return a `Progress` that reports at most twice a second, for a loop of quick steps."""
    due = 0.0

    def report(share: float, message: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            progress(share, message)
            due = time.monotonic() + 0.5

    return report


def create(kind: str, title: str, user: User | None, next_url: str = "", **arguments: Any) -> Job:
    """Store a job. Follow it with `send` for a worker to do it, or `run` to do it here."""
    fields = {"kind": kind, "title": title, "arguments": arguments, "created_by": user, "next_url": next_url}
    return Job.objects.create(**fields, lease_until=_lease_end())


def send(*job_ids: UUID) -> None:
    """Send each job to the lane of its kind, once the transaction is committed."""

    def publish() -> None:
        queued = Job.objects.filter(status=Job.Status.QUEUED).only("kind").in_bulk(job_ids)
        try:
            for job in (queued[pk] for pk in job_ids if pk in queued):
                _run_task.apply_async([str(job.pk)], queue=lanes.of(job.kind).value, retry=False)
        except OperationalError:
            logger.exception("The broker cannot be reached; the sweeper will send %s job(s).", len(job_ids))

    transaction.on_commit(publish)


def cancel(jobs: QuerySet[Job]) -> None:
    """Cancel unfinished jobs. A running one stops when it next reports progress."""
    jobs.filter(status__in=_UNFINISHED).update(status=Job.Status.CANCELLED, finished_at=timezone.now())


def retry(jobs: QuerySet[Job]) -> None:
    """Queue again the jobs that failed or were cancelled."""
    stopped = jobs.filter(status__in=[Job.Status.FAILED, Job.Status.CANCELLED])
    job_ids = list(stopped.order_by("created_at").values_list("pk", flat=True))
    stopped.update(
        status=Job.Status.QUEUED, attempt=0, progress=0, error="", finished_at=None, lease_until=_lease_end()
    )
    send(*job_ids)


def run(job_id: UUID | str) -> None:
    """Do a queued job. The claim is a conditional update, so a doubled message does nothing."""
    job = Job.objects.filter(pk=job_id, status=Job.Status.QUEUED).first()
    if job is None:
        return
    unclaimed = Job.objects.filter(pk=job.pk, status=job.status, attempt=job.attempt)
    if not unclaimed.update(
        status=Job.Status.RUNNING, attempt=F("attempt") + 1, lease_until=_lease_end(), progress=0
    ):
        return
    # A worker that was presumed dead must not overwrite the attempt that replaced it.
    this_attempt = Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING, attempt=job.attempt + 1)

    log_fields = {"job": str(job.pk), "kind": job.kind}

    def progress(share: float, message: str) -> None:
        if not this_attempt.update(progress=round(100 * share), message=message):
            raise _Stopped

    try:
        with _renewing_lease(this_attempt), current_user.acting(job.created_by_id):
            message = JOB_KINDS[job.kind](progress, **job.arguments)
    except _Stopped:
        return
    except InputError as error:
        _fail(this_attempt, str(error))
    except (db.OperationalError, db.InterfaceError):
        logger.exception(
            "The database failed during a job. The sweeper will send it again.", extra=log_fields
        )
    except Exception as error:
        logger.exception("A job failed.", extra=log_fields)
        _fail(this_attempt, _cause(error))
    else:
        logger.info("A job is done.", extra=log_fields)
        this_attempt.update(
            status=Job.Status.DONE, progress=100, message=message or "", finished_at=timezone.now()
        )


def _cause(error: Exception) -> str:
    if getattr(error, "errno", 0) == errno.ENOSPC:
        return "The server’s disk is full."
    if isinstance(error, PermissionError):
        return "The server may not use one of its files. The command “doctor” says what to mend."
    return f"An unexpected {type(error).__name__} stopped this job. The server log has the details."


def wait(job_id: UUID, meanwhile: Callable[[], None] = lambda: None) -> None:
    """Block until the job is done. Raise its error if it fails."""
    while not (job := Job.objects.get(pk=job_id)).is_finished:
        meanwhile()
        if Job.objects.filter(pk=job_id, status__in=_UNFINISHED).exists():
            time.sleep(0.2)
    if job.status != Job.Status.DONE:
        raise InputError(job.error or "The job was cancelled.")


def run_or_wait(job_id: UUID) -> None:
    """Run a command's job here, or wait for the worker that has it, and take over if that worker dies."""

    def take_over() -> None:
        lapsed = Job.objects.filter(pk=job_id, status=Job.Status.RUNNING, lease_until__lt=timezone.now())
        _fail(lapsed.filter(attempt__gte=MAX_ATTEMPTS), _OUT_OF_TRIES)
        lapsed.update(status=Job.Status.QUEUED, lease_until=_lease_end())
        run(job_id)

    wait(job_id, take_over)


def sweep() -> None:
    """Send again every job whose worker died or whose message was lost."""
    health.beat(health.QUEUE)
    overdue = Job.objects.filter(status__in=_UNFINISHED, lease_until__lt=timezone.now())
    _fail(overdue.filter(attempt__gte=MAX_ATTEMPTS), _OUT_OF_TRIES)
    with locks.exclusive("sweep"):  # two sweeps at once would each send what is missing
        send(*_without_message())
    abandoned = overdue.filter(status=Job.Status.RUNNING)
    for pk in list(abandoned.order_by("created_at").values_list("pk", flat=True)):
        if abandoned.filter(pk=pk).update(status=Job.Status.QUEUED, lease_until=_lease_end()):
            send(pk)


def _without_message() -> Iterator[UUID]:
    """Yield the overdue queued jobs that their lane holds no message for.

    A broker tells only how many messages a queue holds. They leave it in order, so they are taken to be those
    of the newest jobs. A wrong guess costs one doubled message, and a later sweep corrects it.
    """
    now, waiting = timezone.now(), defaultdict[lanes.Lane, list[Job]](list)
    queued = Job.objects.filter(status=Job.Status.QUEUED).only("kind", "lease_until")
    for job in queued.order_by("-lease_until"):
        waiting[lanes.of(job.kind)].append(job)
    for lane, newest_first in waiting.items():
        missing = newest_first[messages_in(lane) :]
        yield from (job.pk for job in reversed(missing) if job.lease_until < now)


def messages_in(lane: lanes.Lane) -> int:
    """Return how many messages the broker holds for this lane."""
    with _run_task.app.connection_for_write() as broker:
        queue = _run_task.app.amqp.queues[lane.value](broker.default_channel)
        return int(queue.queue_declare().message_count)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def _fail(jobs: QuerySet[Job], error: str) -> None:
    jobs.update(status=Job.Status.FAILED, error=error, finished_at=timezone.now())


@contextmanager
def _renewing_lease(job: QuerySet[Job]) -> Iterator[None]:
    stop = threading.Event()

    def renew() -> None:
        while not stop.wait(settings.JOB_LEASE_SECONDS / 4):
            try:
                job.update(lease_until=_lease_end())
            except db.Error:
                logger.exception("A job's lease could not be renewed.")
            finally:
                connection.close()

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


_run_task = shared_task(name="studyplatform.run_job")(run)
_sweep_task = shared_task(name="studyplatform.sweep_jobs")(sweep)
