"""The `serve` command."""

from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from core import commands
from studyplatform.ops import serving
from studyplatform.ops.supervisor import Supervisor


class Command(commands.Command):
    help = "Run the web server, a worker and the scheduler until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        serving.add_arguments(parser)

    def run(self, **options: Any) -> None:
        address = serving.Address(options["host"], options["port"])
        address.check()
        address.tell_workers()
        self.say(
            f"Admin:  {address.url}/admin/",
            f"Login:  {serving.login_notice()}",
            f"Data:   {settings.DATA_DIR}",
        )
        with Supervisor(address.web_command, *serving.BACKGROUND) as supervisor:
            address.wait_until_ready(supervisor)
            self.say("Ready. Press Ctrl-C to stop.")
            supervisor.run_for_ever()
