"""The `worker` command."""

import os
from typing import Any

from django.core.management import CommandParser
from django.db import connections

from core import commands
from core.background.lanes import Lane
from studyplatform.ops import workers


class Command(commands.Command):
    help = "Run the Celery workers alone, one for each lane."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--concurrency", type=commands.whole_number(1, 256), default=3, help="Jobs at once in each lane."
        )
        parser.add_argument(
            "--lane",
            action="append",
            choices=[lane.value for lane in Lane],
            help="Serve only this lane; may be repeated. Without it, every lane is served.",
        )

    def run(self, **options: Any) -> None:
        if hasattr(os, "nice"):
            os.nice(10)  # testers come before a report on the same machine
        connections.close_all()  # the lanes may be forked, and a connection must not be shared
        workers.run(map(Lane, options["lane"] or Lane), options["concurrency"])
