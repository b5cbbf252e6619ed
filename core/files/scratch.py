"""Temporary folders that are found and removed even if their process was killed.

A folder's process holds a file lock, which the operating system releases when the process dies. So a folder
whose lock can be taken is a leftover.
"""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock

_OUTSIDE = "outside"


def _lock_of(place: Path) -> FileLock:
    return FileLock(place.with_suffix(".lock"), blocking=False)


@contextmanager
def folder() -> Iterator[Path]:
    """Use this for any temporary file that may hold somebody's data."""
    sweep()
    place = settings.DATA_DIR / "tmp" / uuid.uuid4().hex
    place.parent.mkdir(mode=0o700, exist_ok=True)
    try:
        with _lock_of(place):
            # The folder comes after the lock, so that a sweep never meets it unlocked.
            (work := place / "files").mkdir(parents=True)
            yield work
    finally:
        _remove_if_unused(place)


@contextmanager
def file_at(path: Path) -> Iterator[None]:
    """Treat a file outside the data directory as temporary, such as one that is renamed once it is whole."""
    with folder() as work:
        (work.parent / _OUTSIDE).write_bytes(os.fsencode(path.resolve()))
        yield


def sweep() -> None:
    """Remove this host's leftovers."""
    for place in (settings.DATA_DIR / "tmp").glob("*"):
        if place.is_dir():
            _remove_if_unused(place)


def _remove_if_unused(place: Path) -> None:
    # A lock that is held raises an OSError too. Whatever cannot be removed now is left to the next sweep.
    with suppress(OSError):
        with _lock_of(place) as lock:
            if (note := place / _OUTSIDE).exists() and (outside := note.read_bytes()):
                Path(os.fsdecode(outside)).unlink(missing_ok=True)
            with suppress(FileNotFoundError):  # another sweep came first
                shutil.rmtree(place)
        Path(lock.lock_file).unlink()
