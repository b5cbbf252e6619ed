"""Read a MovieLens folder or zip that holds movies.csv and ratings.csv."""

import math
import re
import zipfile
import zlib
from array import array
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from catalogues.data import ItemData, Ratings, Source
from core.errors import InputError
from core.tables import Table, identifier

MAX_FILE_BYTES = 2**30

_FILES = ("movies.csv", "ratings.csv")
_CREDIT = "MovieLens, collected by GroupLens Research (Harper and Konstan, 2015)"
_YEAR = re.compile(r"\((\d{4})\)$")
_ARTICLE_LAST = re.compile(r"^([^(]+), (The|An?|Les?|La|El|Il|Das|Der|Die)(?= \(|$)")


def read_path(path: Path) -> Source:
    if not path.is_dir():
        with path.open("rb") as file:
            return read_zip(file, str(path))
    # An unpacked zip often sits one folder down.
    found = {str(file): file for file in (*path.glob("*"), *path.glob("*/*")) if file.is_file()}
    names = _locate({name: file.stat().st_size for name, file in found.items()}, str(path))
    return _read(*((found[name].read_bytes(), name) for name in names))


def read_zip(file: IO[bytes], name: str) -> Source:
    try:
        with zipfile.ZipFile(file) as archive:
            members = _locate({info.filename: info.file_size for info in archive.infolist()}, name)
            contents = [(archive.read(member), f"{name}: {member}") for member in members]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{name} is not a readable zip ({error}). Give a MovieLens zip, or the folder that it unpacks to."
        ) from error
    return _read(*contents)


def _locate(sizes: dict[str, int], place: str) -> list[str]:
    located = []
    for wanted in _FILES:
        names = [name for name in sizes if PurePosixPath(name.replace("\\", "/")).name.lower() == wanted]
        if not names:
            raise InputError(
                f"{place} holds no {wanted}. Give a MovieLens data set with movies.csv and ratings.csv, "
                "such as ml-latest-small."
            )
        if len(names) > 1:
            raise InputError(f"{place} holds {wanted} more than once: {', '.join(sorted(names))}.")
        if sizes[names[0]] > MAX_FILE_BYTES:
            raise InputError(f"{place}: {wanted} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
        located.append(names[0])
    return located


def _read(movies_file: tuple[bytes, str], ratings_file: tuple[bytes, str]) -> Source:
    item_id = ["movieId", "itemId", "id"]
    movies = Table(*movies_file, {"film id": item_id, "title": ["title"], "genres": ["genres"]})
    items = _items(movies)
    columns = {"user id": ["userId"], "film id": item_id[:2], "rating": ["rating"], "time": ["timestamp"]}
    table = Table(*ratings_file, columns, optional=["time"])
    ratings, warnings = _ratings(table, {item.key: index for index, item in enumerate(items)})
    return Source(items, ratings, _CREDIT, warnings=[*movies.warnings, *table.warnings, *warnings])


def _items(table: Table) -> list[ItemData]:
    items, lines = [], dict[str, int]()
    for line, (written_key, title, genres) in table:
        key = identifier(written_key)
        if not key or not title:
            raise table.error(line, "a film needs both an id and a title")
        if len(key) > 200:
            raise table.error(line, "the film id is longer than 200 characters")
        if "\n" in key + title + genres:
            raise table.error(line, "a cell runs over several lines; is a quotation mark left open?")
        if lines.setdefault(key, line) != line:
            raise table.error(line, f"the film id {key!r} is already on line {lines[key]}")
        tags = [tag.strip() for tag in genres.split("|")]
        attributes: dict[str, Any] = {
            "genres": [tag for tag in tags if tag.lower() not in ("", "(no genres listed)")]
        }
        title = " ".join(title.split())
        if year := _YEAR.search(title):
            attributes["year"] = int(year[1])
        items.append(ItemData(key, _ARTICLE_LAST.sub(r"\2 \1", title), attributes))
    if not items:
        raise InputError(f"{table.name} has a header but no films.")
    return items


def _ratings(table: Table, index_of: dict[str, int]) -> tuple[Ratings, list[str]]:
    user_index: dict[str, int] = {}
    users, items, lines, values, times = array("i"), array("i"), array("i"), array("d"), array("d")
    unknown = []
    for line, (written_user, written_item, rating, time) in table:
        user, item = identifier(written_user), identifier(written_item)
        if not user or not item:
            raise table.error(line, "a rating needs both a user id and a film id")
        value = table.number(line, "rating", rating)
        if not 0 <= value <= 5:
            raise table.error(line, f"the rating {rating} is outside MovieLens's five stars")
        if item not in index_of:
            unknown.append(line)
            continue
        users.append(user_index.setdefault(user, len(user_index)))
        items.append(index_of[item])
        lines.append(line)
        values.append(value)
        times.append(table.number(line, "timestamp", time) if time else math.nan)
    if not values:
        raise InputError(f"{table.name} has no rating of any film in movies.csv.")

    pairs = np.asarray(users, dtype=np.int64) * len(index_of) + np.asarray(items)
    kept = np.sort(len(pairs) - 1 - np.unique(pairs[::-1], return_index=True)[1])
    left_out = {
        "name a film that is not in movies.csv": unknown,
        "are followed by another rating of that film by that user": np.delete(lines, kept).tolist(),
    }
    warnings = [
        f"{table.name}: {len(rows)} row(s), the first on line {rows[0]}, {reason} and were left out."
        for reason, rows in left_out.items()
        if rows
    ]
    columns = (np.asarray(column)[kept] for column in (users, items, values, times))
    return Ratings(np.array(list(user_index)), *columns), warnings
