"""Find the files that make up a catalogue."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from catalogues.importing import pictures
from core.errors import InputError
from core.files import archives
from core.files.archives import Member
from core.tables.sources import workbook

MAX_FILE_BYTES = 2**30

_ENDINGS = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".jsonl", ".ndjson")
_NAMES = {
    "items": (("movies", "items", "books", "products", "films"), "u.item"),
    "ratings": (("ratings", "interactions"), "u.data"),
}


@dataclass(frozen=True)
class InputPath:
    """A file or folder, and what messages call it."""

    path: Path
    name: str = ""

    def members(self) -> list[Member] | None:
        """List the files in a folder or zip. Return None for any other file."""
        if self.path.is_dir():
            return archives.in_folder(self.path, str(self))
        with self.path.open("rb") as file:
            if not archives.is_zip(file.read(4)) and not str(self).lower().endswith(".zip"):
                return None
        members = archives.in_zip(self.path, str(self))
        return None if workbook.is_workbook(members) else members

    def __str__(self) -> str:
        return self.name or self.path.resolve().name  # warnings are shown to others, so not the whole path


@dataclass(frozen=True)
class Files:
    items: Member
    ratings: Member | None = None
    pictures: list[Member] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def locate(main: InputPath, ratings: InputPath | None = None, images: InputPath | None = None) -> Files:
    """Find the files and check their sizes, without reading them."""
    members, warnings = main.members(), []
    ratings_file: Member | None = None
    items = _find_table(main, members, "items")
    if ratings:
        ratings_file = _find_table(ratings, ratings.members(), "ratings")
    elif members is not None and not (ratings_file := _find_by_name(members, "ratings", main)):
        others = [member.file_name for member in _tables(members) if member is not items]
        warnings.append(f"{main} holds no file called ratings.")
        if others:
            warnings[-1] += f" If they are in one of {', '.join(others[:8])}, give that as the ratings file."
    for member in (items, ratings_file):
        if member and member.size > MAX_FILE_BYTES:
            raise archives.too_large(member.name, MAX_FILE_BYTES)
    return Files(items, ratings_file, _pictures(images, members or []), warnings)


def _pictures(images: InputPath | None, members: list[Member]) -> list[Member]:
    files = pictures.picture_files((images.members() or []) if images else members)
    if images and not files:
        raise InputError(f"{images} is not a zip or folder with JPEG, PNG, WebP or GIF pictures.")
    if sum(member.size for member in files) > pictures.MAX_TOTAL_BYTES:
        raise archives.too_large("Unpacked, the set of pictures", pictures.MAX_TOTAL_BYTES)
    return files


def _tables(members: list[Member]) -> list[Member]:
    names = ((member, member.file_name.lower()) for member in members)
    return [member for member, name in names if name.endswith(_ENDINGS) and not name.startswith("readme")]


def _find_by_name(members: list[Member], kind: str, source: InputPath) -> Member | None:
    stems, whole_name = _NAMES[kind]
    matches = [m for m in _tables(members) if PurePosixPath(m.file_name.lower()).stem in stems]
    matches += [m for m in members if m.file_name.lower() == whole_name]
    if kind == "ratings" and not matches:
        matches = [member for member in _tables(members) if "rating" in member.file_name.lower()]
    if len(matches) > 1:
        raise InputError(
            f"{source} holds more than one table of {kind}: {', '.join(m.name for m in matches)}."
        )
    return matches[0] if matches else None


def _find_table(source: InputPath, members: list[Member] | None, kind: str) -> Member:
    if members is None:
        return archives.from_path(source.path, str(source))
    if table := _find_by_name(members, kind, source):
        return table
    others = [
        member for member in _tables(members) if kind == "ratings" or "rating" not in member.file_name.lower()
    ]
    if len(others) != 1:
        raise InputError(
            f"{source} holds no table of {kind} that can be recognised. Call it {kind}.csv (or .tsv, .xlsx, "
            ".jsonl), give a MovieLens data set, or give the table itself."
        )
    return others[0]
