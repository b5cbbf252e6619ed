"""The `token` command."""

from typing import Any

from django.core.management import CommandParser

from core import commands
from core.models import ApiToken


class Command(commands.Command):
    help = "Manage tokens for the REST API."

    def add_arguments(self, parser: CommandParser) -> None:
        create = self.add_action(parser.add_subparsers(required=True), "create", self.create)
        create.add_argument("username")
        create.add_argument("--name", default="Command line", help="What the token is for.")
        create.add_argument("--json", action="store_true")

    def create(self, username: str, name: str, **options: Any) -> None:
        """Print a new token that acts as this account."""
        secret = ApiToken.issue(commands.user_named(username), name[:100])
        self.answer(options, {"token": secret}, secret)
