"""Check that the database answers and that the background processes are alive."""

import logging
import socket
import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import Error, connection
from django.db.models import Count, Max, Min, Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.log import log_response

from core.background import lanes
from core.background.lanes import Lane
from core.models import Heartbeat, Job
from core.web.middleware import View

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_BEATS = 5
WEB, WORKER, SCHEDULER, QUEUE = "web", "worker", "scheduler", "queue"
NEW_KEY = "new key"
"""Not a process: its time is when the web server last started with another key than before."""

_MAX_SILENCE, _MAX_QUEUE_SILENCE = timedelta(seconds=30), timedelta(seconds=60)
_WORK_OF_LANE = {
    Lane.PERIODIC: "mail, guardrails, retention and lost jobs",
    Lane.SHORT: "publishing and previews",
    Lane.LONG: "reports, exports and imports",
    Lane.BULK: "offline evaluations",
}
# How long jobs may wait in a busy lane in which none ends, before it counts as stuck.
_STUCK_AFTER = {
    Lane.SHORT: timedelta(minutes=15),
    Lane.LONG: timedelta(hours=2),
    Lane.BULK: timedelta(hours=24),
}


def worker_role(lane: Lane) -> str:
    return f"{WORKER} {lane}"


def key_check() -> str:
    """Return a short hash that shows whether two processes have the same secret key."""
    return salted_hmac("heartbeat", "", algorithm="sha256").hexdigest()[:16]


def beat(role: str) -> None:
    row = Heartbeat(role=role, host=socket.gethostname(), key_check=key_check(), at=timezone.now())
    Heartbeat.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["role", "host"], update_fields=["key_check", "at"]
    )


def note_a_new_key() -> None:
    """Record a change of the secret key. Call it before the web server's first beat overwrites the old."""
    last = Heartbeat.objects.filter(role=WEB).order_by("at").last()
    if last and last.key_check != key_check():
        beat(NEW_KEY)
        logger.error("The secret key has changed, so testers' personal links no longer work.")


def keep_beating(role: str) -> None:
    """Beat from a thread, so that a busy worker is not taken for a dead one."""

    def for_ever() -> None:
        while True:
            with suppress(Error):
                beat(role)
            connection.close()
            time.sleep(SECONDS_BETWEEN_BEATS)

    threading.Thread(target=for_ever, daemon=True).start()


def background_problem() -> str:
    """Describe what holds up background work, or return an empty string if all is well."""
    now, last_beat = timezone.now(), dict(Heartbeat.objects.order_by("at").values_list("role", "at"))
    alive = {role for role, at in last_beat.items() if at >= now - _MAX_SILENCE}
    unserved = [lane for lane in Lane if worker_role(lane) not in alive]
    if len(unserved) == len(Lane):
        missing = "“worker”" if SCHEDULER in alive else "“worker” and “beat”"
        return f"No worker is running, so reports, publishing and mail wait. Start “serve”, or {missing}."
    if unserved:
        lane = unserved[0]
        return (
            f"No worker serves the {lane} lane, so {_WORK_OF_LANE[lane]} wait. Start “worker --lane {lane}”."
        )
    if SCHEDULER not in alive:
        return (
            "The scheduler is not running, so mail, guardrails and lost jobs wait. Start “serve”, or “beat”."
        )
    if last_beat.get(QUEUE, now) < now - _MAX_QUEUE_SILENCE:
        return _unreached_message(Lane.PERIODIC)
    return next(filter(None, (_why_stuck(lane, now) for lane in _STUCK_AFTER)), "")


def _unreached_message(lane: Lane) -> str:
    return (
        f"No message reaches a worker in the {lane} lane, so {_WORK_OF_LANE[lane]} wait. "
        "Check the broker with “doctor”, and restart the worker."
    )


def _why_stuck(lane: Lane, now: datetime) -> str:
    """Say why the lane's jobs do not move, although its worker lives. Empty if they do."""
    queued, running = Q(status=Job.Status.QUEUED), Q(status=Job.Status.RUNNING, lease_until__gt=now)
    # The lease of a queued job is never renewed, so it shows how long the job has waited.
    if not Job.objects.filter(queued, lease_until__lt=now - _MAX_QUEUE_SILENCE).exists():
        return ""
    kinds = [kind for kind in Job.objects.values_list("kind", flat=True).distinct() if lanes.of(kind) == lane]
    state = Job.objects.filter(kind__in=kinds).aggregate(
        waiting_since=Min("lease_until", filter=queued),
        last_end=Max("finished_at"),
        running=Count("pk", filter=running),
    )
    if state["waiting_since"] is None:
        return ""
    standstill = now - max(state["waiting_since"], state["last_end"] or state["waiting_since"])
    if not state["running"]:
        return _unreached_message(lane) if standstill > _MAX_QUEUE_SILENCE else ""
    if standstill > _STUCK_AFTER[lane]:
        return (
            f"No job in the {lane} lane has ended for {standstill // timedelta(minutes=1):,} minutes, so "
            f"{_WORK_OF_LANE[lane]} wait. Restart the worker, or add one with “worker --lane {lane}”."
        )
    return ""


def _status(with_workers: bool) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        problem = background_problem() if with_workers else ""
    except Error:
        problem = "The database cannot be reached."
    response = HttpResponse(f"{problem or 'ok'}\n", status=503 if problem else 200, content_type="text/plain")
    if problem:  # or Django would log a failed request, without the cause
        log_response(f"A health check failed. {problem}", response=response)
    return response


def answer(get_response: View) -> View:
    """Answer health checks. It comes first, since a load balancer asks by IP address and without HTTPS."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path in ("/healthz", "/healthz/workers"):
            return _status(request.path != "/healthz")
        return get_response(request)

    return middleware
