import gc
from contextlib import closing, nullcontext, suppress
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import connections
from django.urls import reverse
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from core import commands, health, turns
from studies import versions
from studies.models import Study
from studyplatform import serving

_WARM_STUDIES = 4


def _load(target: str) -> Any:
    # granian's own loader would put the working directory on the path.
    from studyplatform.wsgi import application

    _warm_up()
    health.keep_beating(health.WEB)
    gc.freeze()  # what is loaded by now lives for ever, and the collector need not walk it again
    gc.set_threshold(20_000)

    def in_turns(environ: dict[str, Any], start_response: Any) -> Any:
        with turns.taken() if environ["PATH_INFO"].startswith("/s/") else nullcontext():
            response: Any = application(environ, start_response)
            if response.streaming:
                return response
            with closing(response):
                return [response.content]  # a list is sent in one piece, with no further call into Python

    return in_turns


def _warm_up() -> None:
    """So that the first testers after a restart do not wait for views, catalogues and models."""
    reverse("take-part", args=["any"])
    newest = Study.objects.filter(status=Study.Status.OPEN, draft_of=None).order_by("-version")
    with suppress(Exception):  # a faulty study must fail on its own pages, and not stop the server
        for version in map(versions.load, newest.values_list("version", flat=True)[:_WARM_STUDIES]):
            for key in version.protocol.recommenders_by_key():
                version.recommender(key)
    connections.close_all()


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
        connections.close_all()  # the server forks, and a connection must not be shared
        Granian(
            "studyplatform.wsgi:application",
            address=address.host,
            port=address.port,
            interface=Interfaces.WSGI,
            workers=options["processes"],
            blocking_threads=options["threads"],
            respawn_failed_workers=True,
            backlog=4_096,
            websockets=False,
            workers_kill_timeout=4,
            log_level=LogLevels.error,
            log_dictconfig={**settings.LOGGING, "loggers": {"_granian": {"propagate": True}}},
        ).serve(target_loader=_load)
