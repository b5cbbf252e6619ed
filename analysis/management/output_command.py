"""What the commands `report` and `export` share."""

from pathlib import Path

from django.core.management import CommandParser

from core import commands
from studies.models import Mode


class OutputCommand(commands.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--mode", choices=Mode.values, default=Mode.LIVE.value, help="Whose data to use.")
        parser.add_argument("--json", action="store_true")

    def list_files(self, paths: list[Path], json: bool) -> None:
        names = [str(path) for path in paths]
        self.answer({"json": json}, {"files": names}, "\n".join(names))
