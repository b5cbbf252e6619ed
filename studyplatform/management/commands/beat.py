"""The `beat` command."""

from typing import Any

from core import commands
from core.background import health
from studyplatform.celery import app


class Command(commands.Command):
    help = "Run the Celery scheduler alone. It starts mail, credit, retention and the redoing of lost jobs."

    def run(self, **options: Any) -> None:
        health.keep_beating(health.SCHEDULER)
        health.beat(health.QUEUE)  # from here on, workers renew it
        # The schedule is fixed, so nothing needs a state file that a crash could spoil.
        app.Beat(scheduler_cls="celery.beat:Scheduler", quiet=True, loglevel="WARNING").run()
