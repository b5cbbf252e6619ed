"""Which files make up a catalogue."""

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
class Given:
    """A file or folder, and what messages call it."""

    path: Path
    name: str = ""

    def members(self) -> list[Member] | None:
        """What a folder or zip holds; None for any other file."""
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


def locate(main: Given, ratings: Given | None = None, images: Given | None = None) -> Files:
    """Find the files and check their sizes, without reading them."""
    inside, warnings = main.members(), []
    found: Member | None = None
    items = _the_table(main, inside, "items")
    if ratings:
        found = _the_table(ratings, ratings.members(), "ratings")
    elif inside is not None and not (found := _named(inside, "ratings", main)):
        others = [member.file_name for member in _tables(inside) if member is not items]
        advice = f" If they are in one of {', '.join(others[:8])}, give that as the ratings file."
        warnings.append(f"{main} holds no file called ratings." + advice * bool(others))
    for member in (items, found):
        if member and member.size > MAX_FILE_BYTES:
            raise archives.too_large(member.name, MAX_FILE_BYTES)
    return Files(items, found, _pictures(images, inside or []), warnings)


def _pictures(images: Given | None, inside: list[Member]) -> list[Member]:
    found = pictures.among((images.members() or []) if images else inside)
    if images and not found:
        raise InputError(f"{images} is not a zip or folder with JPEG, PNG, WebP or GIF pictures.")
    if sum(member.size for member in found) > pictures.MAX_TOTAL_BYTES:
        raise archives.too_large("Unpacked, the set of pictures", pictures.MAX_TOTAL_BYTES)
    return found


def _tables(members: list[Member]) -> list[Member]:
    names = ((member, member.file_name.lower()) for member in members)
    return [member for member, name in names if name.endswith(_ENDINGS) and not name.startswith("readme")]


def _named(members: list[Member], kind: str, place: Given) -> Member | None:
    stems, whole_name = _NAMES[kind]
    found = [m for m in _tables(members) if PurePosixPath(m.file_name.lower()).stem in stems]
    found += [m for m in members if m.file_name.lower() == whole_name]
    if kind == "ratings" and not found:
        found = [member for member in _tables(members) if "rating" in member.file_name.lower()]
    if len(found) > 1:
        raise InputError(f"{place} holds more than one table of {kind}: {', '.join(m.name for m in found)}.")
    return found[0] if found else None


def _the_table(given: Given, inside: list[Member] | None, kind: str) -> Member:
    if inside is None:
        return archives.single(given.path, str(given))
    if found := _named(inside, kind, given):
        return found
    others = [
        member for member in _tables(inside) if kind == "ratings" or "rating" not in member.file_name.lower()
    ]
    if len(others) != 1:
        raise InputError(
            f"{given} holds no table of {kind} that can be recognised. Call it {kind}.csv (or .tsv, .xlsx, "
            ".jsonl), give a MovieLens data set, or give the table itself."
        )
    return others[0]
