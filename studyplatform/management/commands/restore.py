"""The `restore` command."""

import os
import time
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import connection
from django.utils import timezone

from core import commands
from core.background import health
from core.backups import backup, ledger
from core.errors import InputError
from core.files import stored_files
from core.models import Heartbeat


def _is_running() -> bool:
    """Return whether a process of this installation is alive, by waiting for its next heartbeat."""

    def last_beat() -> Any:
        return Heartbeat.objects.order_by("at").values_list("at", flat=True).last()

    if Heartbeat._meta.db_table not in connection.introspection.table_names():
        return False
    pause = health.SECONDS_BETWEEN_BEATS + 2
    if (before := last_beat()) is None or before < timezone.now() - timedelta(seconds=pause):
        return False
    time.sleep(pause)
    return last_beat() != before


class Command(commands.Command):
    help = "Make this installation the one in a backup, from either database. Stop the server first."
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="Even if it has data, which is backed up first."
        )
        parser.add_argument("--json", action="store_true")

    def run(self, **options: Any) -> None:
        with commands.changing_tables():
            source, configured_key = (
                backup.Backup(options["file"]),
                os.environ.get("STUDYPLATFORM_SECRET_KEY"),
            )
            if configured_key and source.secret_key != settings.SECRET_KEY:
                raise InputError(
                    "Testers' personal links and experiments need the backup's own secret key. Set "
                    f"STUDYPLATFORM_SECRET_KEY to what this prints: unzip -p {options['file']} secret_key"
                )
            if _is_running():
                raise InputError("This installation is running. Stop every process first.")
            has_data = not backup.is_empty()
            if has_data:
                if not options["replace"]:
                    raise InputError(
                        "This installation has data or accounts. To back them up and replace them, "
                        "add --replace."
                    )
                ledger.collect()
                commands.back_up("restore")
            source.restore()
            if has_data:  # its files are in that backup, and erasure could no longer find them here
                source.remove_other_files()
            if not configured_key:
                (settings.DATA_DIR / "secret_key").write_text(source.secret_key, "utf-8")
                settings.SECRET_KEY = source.secret_key  # replaying an erasure makes keyed digests
        commands.migrate(is_backed_up=True)
        counts = {"rows": sum(source.manifest["rows"].values()), "files": source.manifest["files"]}
        text = f"{counts['rows']:,} rows and {counts['files']:,} files are restored."
        if any(stored_files.walk(ledger.FOLDER)):
            text += " The erasures, withdrawals and revoked links in this installation’s ledger still hold."
        self.answer(options, counts, text)
