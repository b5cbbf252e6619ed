"""Whether the database answers and the background processes live."""

import logging
import socket
import threading
import time
from contextlib import suppress
from datetime import timedelta

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.log import log_response

from core.middleware import View
from core.models import Heartbeat, Job

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_BEATS = 5
WEB, WORKER, SCHEDULER, QUEUE = "web", "worker", "scheduler", "queue"
NEW_KEY = "new key"
"""Not a process: its time is when the web server last started with another key than before."""

_SILENCE, _QUEUE_SILENCE = timedelta(seconds=30), timedelta(seconds=60)


def key_check() -> str:
    return salted_hmac("heartbeat", "", algorithm="sha256").hexdigest()[:16]


def beat(role: str) -> None:
    row = Heartbeat(role=role, host=socket.gethostname(), key_check=key_check(), at=timezone.now())
    Heartbeat.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["role", "host"], update_fields=["key_check", "at"]
    )


def note_a_new_key() -> None:
    """Before the web server's first beat, which overwrites the last one's key."""
    last = Heartbeat.objects.filter(role=WEB).order_by("at").last()
    if last and last.key_check != key_check():
        beat(NEW_KEY)
        logger.error("The secret key has changed, so testers' personal links no longer work.")


def keep_beating(role: str) -> None:
    """In a thread, so that a busy worker is not taken for a dead one."""

    def for_ever() -> None:
        while True:
            with suppress(Error):
                beat(role)
            connection.close()
            time.sleep(SECONDS_BETWEEN_BEATS)

    threading.Thread(target=for_ever, daemon=True).start()


def background_problem() -> str:
    """Empty if all is well."""
    now, heard = timezone.now(), dict(Heartbeat.objects.order_by("at").values_list("role", "at"))
    silent = {role for role in (WORKER, SCHEDULER) if role not in heard or heard[role] < now - _SILENCE}
    if WORKER in silent:
        missing = "“worker” and “beat”" if SCHEDULER in silent else "“worker”"
        return f"No worker is running, so reports, publishing and mail wait. Start “serve”, or {missing}."
    if silent:
        return (
            "The scheduler is not running, so mail, guardrails and lost jobs wait. Start “serve”, or “beat”."
        )
    if (
        heard.get(QUEUE, now) < now - _QUEUE_SILENCE
        and not Job.objects.filter(status=Job.Status.RUNNING, lease_until__gt=now).exists()
    ):
        return "No message reaches a worker, so jobs and mail wait. Check the broker with “doctor”."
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
    """Before any other middleware, since a load balancer asks by IP address and without HTTPS."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path in ("/healthz", "/healthz/workers"):
            return _status(request.path != "/healthz")
        return get_response(request)

    return middleware
