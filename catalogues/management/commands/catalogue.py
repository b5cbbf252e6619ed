from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from catalogues import builtin, movielens, storage
from catalogues.data import Source
from catalogues.jobs import summary
from core import commands


class Command(commands.Command):
    help = "Import the items and ratings that recommenders work on."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(required=True)
        from_path = self.add_action(actions, "import", self.import_path)
        from_path.add_argument("name", help="The name that studies refer to.")
        from_path.add_argument("path", type=Path)
        from_path.add_argument("--json", action="store_true")
        films = self.add_action(actions, "builtin", self.import_builtin)
        films.add_argument("name", nargs="?", default=builtin.NAME)
        films.add_argument("--json", action="store_true")

    def import_path(self, name: str, path: Path, **options: Any) -> None:
        """Import a MovieLens folder or zip."""
        storage.check_name(name)
        self._save(name, movielens.read_path(path), options)

    def import_builtin(self, name: str, **options: Any) -> None:
        """Import the built-in films, whose ratings are simulated."""
        self._save(name, builtin.read(), options)

    def _save(self, name: str, source: Source, options: dict[str, Any]) -> None:
        catalogue = storage.save(name, source)
        self.warn(source.warnings)
        data = {
            "name": name,
            "revision": catalogue.revision,
            "items": catalogue.item_count,
            "users": catalogue.user_count,
            "ratings": catalogue.rating_count,
            "warnings": source.warnings,
        }
        self.answer(options, data, summary(catalogue))
