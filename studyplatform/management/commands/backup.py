"""The `backup` command."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from core import commands
from core.backups import backup
from core.errors import InputError
from studyplatform.ops import doctor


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
            if mismatches := " ".join(doctor.mismatches()):
                # Its rows may be all that is left, but it must not take the place of a whole backup.
                path = path.with_name(f"incomplete-{path.name}")
                backup.write(path)
                raise InputError(f"The backup is not whole, and was saved as {path}. {mismatches}")
            manifest, database = backup.write(path), doctor.database_name()
            if backup.is_empty():
                self.warn([f"{database} is empty. Check DATABASE_URL and STUDYPLATFORM_DATA_DIR."])
        counts = {"rows": sum(manifest["rows"].values()), "files": manifest["files"]}
        text = (
            f"{path} holds {counts['rows']:,} rows of {database} and {counts['files']:,} files. "
            "Keep it as safe as the data itself."
        )
        self.answer(options, {"file": str(path), **counts}, text)
