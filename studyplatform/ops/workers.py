"""Runs a Celery worker for each lane, each in a process of its own.

A spawned process imports this module before Django is set up, so it imports no model at the top.
"""

import logging
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.process import BaseProcess

import django
from celery.exceptions import SecurityWarning
from django.db import connection

from core.background.lanes import Lane

logger = logging.getLogger(__name__)

_SECONDS_BEFORE_RESTART = 2


def run(lanes: Iterable[Lane], concurrency: int) -> None:
    """Restart any lane that dies, until Ctrl-C or SIGTERM. Then wait for the jobs that are running."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    processes: dict[Lane, BaseProcess] = {}
    with suppress(KeyboardInterrupt):
        for lane in set(lanes):
            processes[lane] = _start(lane, concurrency)
        while True:
            multiprocessing.connection.wait([process.sentinel for process in processes.values()], timeout=1)
            for lane, process in processes.items():
                if not process.is_alive():
                    status = process.exitcode
                    logger.error("The %s lane ended with status %s; starting it again.", lane, status)
                    time.sleep(_SECONDS_BEFORE_RESTART)
                    processes[lane] = _start(lane, concurrency)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for process in processes.values():
        process.terminate()
    for process in processes.values():
        process.join()


def _start(lane: Lane, concurrency: int) -> BaseProcess:
    process = multiprocessing.Process(target=_serve, args=[lane, concurrency], name=lane)
    process.start()
    return process


def _serve(lane: Lane, concurrency: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    django.setup()
    from core.background import health
    from studyplatform.celery import USES_EMBEDDED_BROKER, app

    warnings.simplefilter("ignore", SecurityWarning)  # it is about pickle, and we accept only JSON
    health.keep_beating(health.worker_role(lane))
    # Only Linux forks safely, and a fork would copy the heartbeat's open SQLite file without its locks.
    may_fork = sys.platform == "linux" and connection.vendor != "sqlite"
    worker = app.Worker(
        queues=[lane.value],
        pool_cls="prefork" if may_fork and not USES_EMBEDDED_BROKER else "threads",
        # A slot for each periodic task, so that a slow mail server does not delay guardrails or retention.
        concurrency=len(app.conf.beat_schedule) if lane == Lane.PERIODIC else concurrency,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def _end_with_parent() -> None:
    """Leave no lane behind when the command is killed. The sweeper sends the interrupted jobs again."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
