"""The `web` command."""

from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import connections
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from core import commands
from core.background import health
from studyplatform.ops import serving, web_server


class Command(commands.Command):
    help = "Run the web server alone."

    def add_arguments(self, parser: CommandParser) -> None:
        serving.add_arguments(parser)
        parser.add_argument(
            "--processes", type=commands.whole_number(1, 64), default=1, help="About one for each core."
        )
        parser.add_argument(
            "--threads", type=commands.whole_number(1, 64), default=4, help="In each process."
        )

    def run(self, **options: Any) -> None:
        address = serving.Address(options["host"], options["port"])
        address.check()
        health.note_a_new_key()
        connections.close_all()  # the server may fork, and a connection must not be shared
        Granian(
            "studyplatform.wsgi:application",
            address=address.host,
            port=address.port,
            interface=Interfaces.ASGINL,
            workers=options["processes"],
            respawn_failed_workers=True,
            backlog=4_096,
            websockets=False,
            workers_kill_timeout=4,
            log_level=LogLevels.error,
            log_dictconfig={**settings.LOGGING, "loggers": {"_granian": {"propagate": True}}},
        ).serve(target_loader=partial(web_server.load, options["threads"]))
