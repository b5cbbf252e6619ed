"""Files in the store, which a row lists as [name, place] pairs."""

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Self

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.utils import timezone

from core.errors import InputError
from core.files import scratch
from core.models import Leftover
from core.registry import Registry

Files = list[list[str]]

SWEEPERS: Registry[Callable[[], None]] = Registry("sweeper")
"""Each removes files that its jobs were killed too early to remove."""

_TIME_TO_SAVE = timedelta(hours=1)


def save(folder: str, paths: Iterable[Path]) -> Files:
    files = []
    for path in paths:
        with path.open("rb") as file:
            files.append([path.name, default_storage.save(f"{folder}/{path.name}", File(file))])
    return files


def copy(files: Files, folder: Path) -> list[Path]:
    for name, stored in files:
        with default_storage.open(stored) as source, (folder / name).open("wb") as target:
            shutil.copyfileobj(source, target)
    return [folder / name for name, _ in files]


def read(stored: str) -> bytes:
    with default_storage.open(stored) as file:
        return file.read()


def walk(folder: str = "") -> Iterator[str]:
    """Yield the name of every stored file under a folder, which is empty or ends with a slash."""
    with suppress(FileNotFoundError):
        folders, names = default_storage.listdir(folder)
        yield from (folder + name for name in sorted(names))
        for inner in sorted(folders):
            yield from walk(f"{folder}{inner}/")


@contextmanager
def on_disk(stored: str) -> Iterator[Path]:
    """Yield a stored file's path, or that of a temporary copy if the store is not a folder."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(stored))
    else:
        with scratch.folder() as folder:
            yield copy([["copy", stored]], folder)[0]


def _delete(stored: str) -> None:
    try:
        default_storage.delete(stored)
    except PermissionError:  # Windows refuses while somebody is downloading the file
        discard(stored)


def remove(files: Files) -> None:
    for _, stored in files:
        _delete(stored)


def remove_folder(folder: str) -> None:
    for stored in walk(f"{folder}/"):
        _delete(stored)


def discard(*places: str) -> None:
    """Leave files, or folders ending with a slash, to the next sweep.

    Call it in the transaction that stops listing them.
    """
    Leftover.objects.bulk_create(Leftover(place=place, due_at=timezone.now()) for place in places)


def sweep() -> None:
    """Remove what was discarded, and what killed processes left in the store and in temporary folders."""
    scratch.sweep()
    for sweeper in SWEEPERS.values():
        sweeper()
    for leftover in Leftover.objects.filter(due_at__lte=timezone.now()):
        _remove_leftover(leftover)


def _remove_leftover(leftover: Leftover) -> None:
    for stored in walk(leftover.place) if leftover.place.endswith("/") else [leftover.place]:
        _delete(stored)
    Leftover.objects.filter(pk=leftover.pk).delete()


class Batch:
    """A new folder inside `parent`, which is removed unless `keep` is called, even after a kill."""

    def __init__(self, parent: str, is_one_file: bool = False) -> None:
        """With `is_one_file`, the caller saves a file under the name `place`."""
        self.place = f"{parent}/{uuid.uuid4().hex}"
        self._swept = self.place if is_one_file else f"{self.place}/"

    def __enter__(self) -> Self:
        self._row = Leftover.objects.create(place=self._swept, due_at=timezone.now() + _TIME_TO_SAVE)
        return self

    def save(self, paths: Iterable[Path], inside: str = "") -> Files:
        return save(f"{self.place}/{inside}" if inside else self.place, paths)

    def keep(self) -> None:
        """Keep the files. Call it in the transaction that stores the row which lists them."""
        if not Leftover.objects.filter(pk=self._row.pk, due_at__gt=timezone.now()).delete()[0]:
            raise InputError("Storing the files took more than an hour. Try again.")

    def __exit__(self, *_: object) -> None:
        if Leftover.objects.filter(pk=self._row.pk).exists():
            _remove_leftover(self._row)
