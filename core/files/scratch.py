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


def _lock_of(root: Path) -> FileLock:
    return FileLock(root.with_suffix(".lock"), blocking=False)


@contextmanager
def folder() -> Iterator[Path]:
    """Yield a temporary folder. Use it for any temporary file that may hold somebody's data."""
    sweep()
    root = settings.DATA_DIR / "tmp" / uuid.uuid4().hex
    root.parent.mkdir(mode=0o700, exist_ok=True)
    try:
        with _lock_of(root):
            # The folder comes after the lock, so that a sweep never meets it unlocked.
            (files := root / "files").mkdir(parents=True)
            yield files
    finally:
        _remove_if_unused(root)


@contextmanager
def file_at(path: Path) -> Iterator[None]:
    """Treat a file outside the data directory as temporary, such as one that is renamed once it is whole."""
    with folder() as files:
        (files.parent / _OUTSIDE).write_bytes(os.fsencode(path.resolve()))
        yield


def sweep() -> None:
    """Remove this host's leftovers."""
    for root in (settings.DATA_DIR / "tmp").glob("*"):
        if root.is_dir():
            _remove_if_unused(root)


def _remove_if_unused(root: Path) -> None:
    # A lock that is held raises an OSError too. Whatever cannot be removed now is left to the next sweep.
    with suppress(OSError):
        with _lock_of(root) as lock:
            if (note := root / _OUTSIDE).exists() and (outside := note.read_bytes()):
                Path(os.fsdecode(outside)).unlink(missing_ok=True)
            with suppress(FileNotFoundError):  # another sweep came first
                shutil.rmtree(root)
        Path(lock.lock_file).unlink()
