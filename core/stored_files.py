"""Files in the store, which a row lists as [name, place] pairs."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage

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


def remove(files: Files) -> None:
    for _, stored in files:
        default_storage.delete(stored)


def remove_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder)[1]:
            default_storage.delete(f"{folder}/{name}")
