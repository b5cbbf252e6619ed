"""The files in a zip or a folder, read only within stated limits."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from core.errors import InputError

MAX_MEMBERS = 100_000

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError, UnicodeError)


def too_large(name: str, limit: int) -> InputError:
    return InputError(f"{name} is larger than the limit of {limit >> 20:,} MB.")


@dataclass(frozen=True)
class Member:
    """One file, on disk or in a zip."""

    name: str
    """The name in messages."""
    file_name: str
    size: int
    """The unpacked size. A zip cannot lie about it: reading stops there."""
    open: Callable[[], IO[bytes]]

    def read(self, limit: int, only: int | None = None) -> bytes:
        """Return the content, or `only` its first bytes. Refuse a file that is larger than `limit`."""
        if self.size > limit:
            raise too_large(self.name, limit)
        with _zip_faults(self.name), self.open() as file:
            return file.read(limit if only is None else only)


@contextmanager
def _zip_faults(name: str) -> Iterator[None]:
    try:
        yield
    except _ZIP_FAULTS as error:
        raise InputError(
            f"{name} is not a readable zip ({error}). Pack it again, with no password."
        ) from error


def from_path(path: Path, name: str = "") -> Member:
    return Member(name or str(path), Path(name or path).name, path.stat().st_size, lambda: path.open("rb"))


def _is_hidden(path: str) -> bool:
    parts = set(PurePosixPath(path).parts) - {".."}
    return any(part.startswith(".") or part == "__MACOSX" for part in parts)


def in_folder(folder: Path, name: str) -> list[Member]:
    """List the files two levels deep, since an unpacked zip often sits one folder down."""
    files = sorted(file for file in (*folder.glob("*"), *folder.glob("*/*")) if file.is_file())
    paths = {file: file.relative_to(folder).as_posix() for file in files}
    return [from_path(file, f"{name}/{path}") for file, path in paths.items() if not _is_hidden(path)]


def in_zip(file: Path | IO[bytes], name: str) -> list[Member]:
    """List a zip's files, without unpacking, so a path is only a name. It closes with its last member."""
    with _zip_faults(name):
        archive = zipfile.ZipFile(file)
    if len(archive.infolist()) > MAX_MEMBERS:
        raise InputError(f"{name} holds more than the limit of {MAX_MEMBERS:,} files.")
    paths = ((info.filename.replace("\\", "/"), info) for info in archive.infolist())
    return [
        Member(f"{name}: {path}", PurePosixPath(path).name, info.file_size, partial(archive.open, info))
        for path, info in paths
        if not path.endswith("/") and not _is_hidden(path)
    ]


def is_zip(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06"))
