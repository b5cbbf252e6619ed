"""Read a past experiment's log, which has a row for each event or for each user."""

from collections.abc import Collection

from core.background.jobs import Progress
from core.errors import InputError
from core.tables.dates import DateOrder
from core.tables.uploads import Upload
from experiments.hashing import Hasher
from experiments.logs import events, totals
from experiments.logs.reader import Log, Reader


def read(
    upload: Upload,
    hasher: Hasher,
    progress: Progress,
    user: str = "",
    arm: str = "",
    date_order: DateOrder = "auto",
    forgotten: Collection[str] = (),
) -> Log:
    """Read a log. `user` and `arm` name those columns, where their headings are not the usual ones."""
    reader = Reader(upload, {"user": user, "arm": arm}, hasher, progress, forgotten)
    log = events.read(reader, date_order) if events.recognises(reader) else totals.read(reader)
    if reader.left_out:
        log.cautions.append(
            f"{len(reader.left_out):,} user(s) were left out, because an experiment of yours has forgotten "
            "a user with their id."
        )
    if len(log.arms) < 2:
        raise InputError(f"{upload.name} has {len(log.arms)} arm(s), and an experiment needs two.")
    return log
