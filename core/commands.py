"""What every command shares: it works on an empty data directory and explains bad input."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from core.errors import InputError
from core.models import User


def migrate() -> None:
    # Commands started together on an empty directory must not both create the tables.
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise InputError(f"The database cannot be opened: {error}") from error
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """An argument type."""

    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise ValueError(text)
        return int(text)

    number.__name__ = f"whole number ({low} to {high})"
    return number


def user_named(username: str) -> User:
    user = User.objects.filter(username=username).first()
    if user is None:
        raise InputError(f"There is no account called {username!r}.")
    return user


def output_folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    return path.resolve()


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    uses_database = True

    def run(self, **options: Any) -> None:
        """Do the work. By default, call the method that `add_action` named."""
        options["method"](**options)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if self.uses_database:
                migrate()
            self.run(**options)
        except InputError as error:
            raise CommandError(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise CommandError(f"{error.filename}: {error.strerror}.") from error

    def add_action(self, actions: Any, name: str, method: Callable[..., None]) -> CommandParser:
        parser = actions.add_parser(name, help=method.__doc__, description=method.__doc__)
        parser.set_defaults(method=method)
        return parser

    def answer(self, options: dict[str, Any], data: dict[str, Any], text: str) -> None:
        self.say(json.dumps(data) if options.get("json") else text)

    def say(self, *lines: str) -> None:
        self.stdout.write("\n".join(lines) + "\n")
        self.stdout.flush()

    def warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            self.stderr.write(f"Warning: {warning}", style_func=self.style.WARNING)
