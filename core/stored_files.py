"""Files in the store, which a row lists as [name, place] pairs."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

Files = list[list[str]]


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


def every(folder: str = "") -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, names = default_storage.listdir(folder)
        yield from (folder + name for name in sorted(names))
        for inner in sorted(folders):
            yield from every(f"{folder}{inner}/")


@contextmanager
def on_disk(stored: str) -> Iterator[Path]:
    """Its own path, or for a store that is no folder, that of a copy."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(stored))
    else:
        with TemporaryDirectory() as folder:
            yield copy([["copy", stored]], Path(folder))[0]


def remove(files: Files) -> None:
    for _, stored in files:
        default_storage.delete(stored)


def remove_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder)[1]:
            default_storage.delete(f"{folder}/{name}")
