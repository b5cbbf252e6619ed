from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from core import backup, commands


class Command(commands.Command):
    help = (
        "Write the database, the stored files and the secret key to one file. The server may go on running."
    )
    uses_database = False  # a backup must not upgrade what it is to keep

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--json", action="store_true")

    def run(self, **options: Any) -> None:
        path = commands.output_folder(options["file"].parent) / options["file"].name
        with commands.changing_tables():
            made = backup.write(path)
        counts = {"rows": sum(made["rows"].values()), "files": made["files"]}
        text = (
            f"{path} holds {counts['rows']:,} rows and {counts['files']:,} files. Keep it as safe as the "
            f"data itself."
        )
        self.answer(options, {"file": str(path), **counts}, text)
