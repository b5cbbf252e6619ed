import os
import warnings
from typing import Any

from celery.exceptions import SecurityWarning
from django.core.management import CommandParser

from core import commands, health
from studyplatform.celery import USES_EMBEDDED_BROKER, app


class Command(commands.Command):
    help = "Run a Celery worker alone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--concurrency", type=commands.whole_number(1, 256), default=3)

    def run(self, **options: Any) -> None:
        warnings.simplefilter("ignore", SecurityWarning)  # it is about pickle, and we accept only JSON
        if hasattr(os, "nice"):
            os.nice(10)  # testers come before a report on the same machine
        health.keep_beating(health.WORKER)
        worker = app.Worker(
            pool_cls="threads" if USES_EMBEDDED_BROKER else "prefork",
            concurrency=options["concurrency"],
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        worker.start()
        raise SystemExit(worker.exitcode)
