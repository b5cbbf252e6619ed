"""A record of what people took back, such as erasures, so that restoring an older backup does not undo it.

Each entry is an empty file in the file store, which all hosts share and which outlives a lost database. Its
name is a digest, never an id or an address.
"""

from collections.abc import Callable

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from core.files import stored_files
from core.models import secret_digest
from core.registry import Registry

FOLDER = "ledger/"

COLLECTORS: Registry[Callable[[], None]] = Registry("collector")
"""Each records what the database shows, just before a restore. Its tables may be an earlier release's."""
REPLAYS: Registry[Callable[[], None]] = Registry("replay")
"""Each applies its entries to the restored database, and can run twice."""

# A table of no model, so a restore does not drop it, and every host sees it.
_UNFINISHED = "ledger_not_replayed"

digest = secret_digest


def record(kind: str, key: str) -> None:
    if not default_storage.exists(name := f"{FOLDER}{kind}/{key}"):
        default_storage.save(name, ContentFile(b""))


def keys(kind: str) -> set[str]:
    return {name.rpartition("/")[2] for name in stored_files.walk(f"{FOLDER}{kind}/")}


def collect() -> None:
    for collector in COLLECTORS.values():
        collector()


def require_replay() -> None:
    """Note that the ledger must be replayed, so that the next command does it even if a restore is killed."""
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE IF NOT EXISTS {_UNFINISHED} (unused integer)")


def replay_if_required() -> None:
    if _UNFINISHED in connection.introspection.table_names():
        for replay in REPLAYS.values():
            replay()
        with connection.cursor() as cursor:
            cursor.execute(f"DROP TABLE {_UNFINISHED}")
