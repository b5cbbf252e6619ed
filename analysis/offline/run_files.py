"""Reading lists, predictions and the truth, from tables or TREC files."""

import io
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from core.errors import InputError
from core.files import archives
from core.files.text import decode
from core.tables import Table, cells, identifier
from core.tables.table import NoHeaderError
from core.tables.uploads import Upload

_IDS = {
    "user": ("user", "user id", "uid", "query", "query id", "qid", "q id", "customer", "customer id"),
    "item": (
        "item",
        "item id",
        "iid",
        "movie id",
        "book id",
        "product id",
        "doc",
        "doc id",
        "docno",
        "corpus id",
        "document",
    ),
}
_OF_A_RUN = {
    "prediction": ("prediction", "predicted", "predicted rating", "est", "estimate"),
    "score": ("score",),
    "rank": ("rank", "position"),
    "recommender": ("recommender", "algorithm", "model"),
}
_OF_THE_TRUTH = {
    "relevance": ("relevance", "relevant", "rel", "label"),
    "rating": ("rating", "stars"),
    "score": ("score",),
}
_TEXTS = ("user", "item", "recommender")
_LARGE = 2**20

Rows = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Read:
    name: str
    rows: pd.DataFrame
    """Its index is the line. It has the columns that were found."""
    notes: list[str]

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {self.rows.index[row]}: {cause}.")


def _frame(name: str, columns: Sequence[str], rows: Rows) -> pd.DataFrame:
    lines, numbers = array("q"), {column: dict[str, int]() for column in columns if column in _TEXTS}
    values: dict[str, array[Any]] = {column: array("i" if column in numbers else "d") for column in columns}
    for line, row in rows:
        lines.append(line)
        for column, cell in zip(columns, row, strict=True):
            if not cell:
                raise InputError(f"{name}, line {line}: the {column} is missing.")
            if (known := numbers.get(column)) is not None:
                values[column].append(known.setdefault(normalize("NFC", identifier(cell)), len(known)))
            elif column == "score" and cell.lower() in ("-inf", "-infinity"):  # how tools mask an item
                values[column].append(-np.inf)
            elif (value := cells.TRUTHS.get(cell.lower(), cells.number(cell))) is not None:
                values[column].append(value)
            else:
                raise InputError(f"{name}, line {line}: the {column} {cell!r} is not a number.")
    if not lines:
        raise InputError(f"{name} has no rows.")
    made = {column: np.array(own) for column, own in values.items()}
    made |= {
        column: pd.Categorical.from_codes(made[column], list(known)) for column, known in numbers.items()
    }
    return pd.DataFrame(made, np.array(lines))


def _is_trec(upload: Upload, width: int) -> bool:
    """By the second field, which TREC's tools ignore and nearly always write as Q0 or 0."""
    if archives.is_zip(upload.content):
        return False
    start = upload.content[:4_096]
    text = start.decode("utf-16" if start[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    rows = list(islice(filter(None, map(str.split, text.splitlines())), 3))
    if not rows or len(rows[0]) != width or cells.number(rows[0][3]) is None or set(rows[0][0]) & set(",;"):
        return False
    return width == 6 or all(
        len(row) > 2 and (row[1] in ("0", "Q0") or cells.number(row[2]) is None) for row in rows
    )


def _trec(upload: Upload, places: Mapping[str, int], width: int) -> Read:
    text, warning = decode(upload.content, upload.name)

    def rows() -> Iterator[tuple[int, list[str]]]:
        for line, fields in enumerate(
            map(str.split, io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")), start=1
        ):
            if fields and len(fields) != width:
                raise InputError(
                    f"{upload.name}, line {line}: a TREC line has {width} fields here, not {len(fields)}."
                )
            if fields:
                yield line, [fields[place] for place in places.values()]

    notes = [f"{upload.name} was read as a TREC file.", *filter(None, [warning])]
    return Read(upload.name, _frame(upload.name, list(places), rows()), notes)


def _quickly(content: bytes, table: Table, places: Mapping[str, int]) -> pd.DataFrame | None:
    """For a large file with nothing unusual in it. Anything else is left to the careful reader."""
    first, _, body = content.partition(b"\n")
    header, width = first.decode("ascii", "replace").rstrip("\r"), len(table.headings)
    separator = next((each for each in ",\t;" if header.split(each) == table.headings), None)
    if len(content) < _LARGE or not separator or not body.isascii() or b'"' in body or b" " in body:
        return None
    kinds = {place: object if column in _TEXTS else float for column, place in places.items()}
    with suppress(ValueError, KeyError):
        rows = pd.read_csv(
            io.BytesIO(body),
            sep=separator,
            header=None,
            dtype=dict.fromkeys(range(width), object) | kinds,
            na_filter=False,
            skip_blank_lines=False,
        )
        # Not while reading: pandas would make numbers of the categories, and 7 of 007.
        rows = rows.astype({place: "category" for place, kind in kinds.items() if kind is object})
        if rows.shape[1] == width and all(_is_clean(rows[place]) for place in places.values()):
            return rows[list(places.values())].set_axis(list(places), axis=1).set_axis(rows.index + 2)
    return None


def _is_clean(column: pd.Series) -> bool:
    if column.dtype == float:
        return bool(np.isfinite(column).all())
    return column.notna().all() and all(
        each and each == identifier(each.strip()) for each in column.cat.categories
    )


def _table(upload: Upload, optional: Mapping[str, Sequence[str]], guesses: Mapping[int, list[str]]) -> Read:
    """`guesses` names the columns of a file without headings, by their number."""

    def name_cells(row: list[str]) -> list[str]:
        return guesses.get(len(row), []) if row and cells.number(row[-1].strip()) is not None else []

    columns, is_guessed = {**_IDS, **optional}, False
    try:
        table = Table(*upload, columns, list(optional))
    except NoHeaderError:
        table, is_guessed = Table(*upload, columns, list(optional), name_cells=name_cells), True
        if any(text for _, text in table.lines_above):
            raise  # headings that are not understood
    # Of columns that say the same, the first counts.
    values = [
        column for column in optional if column in table.found and column not in (*_TEXTS, "prediction")
    ]
    places = {column: place for column, place in table.found.items() if column not in values[1:]}
    notes, wanted = list(table.warnings), [list(columns).index(column) for column in places]
    if is_guessed:
        notes.append(
            f"{upload.name} has no headings, so its columns were read as {', '.join(table.headings)}."
        )
    others = [
        heading for place, heading in enumerate(table.headings) if heading and place not in places.values()
    ]
    if others and not places.keys() - set(_TEXTS):
        names = ", ".join(column for column in optional if column not in _TEXTS)
        notes.append(
            f"{upload.name}: the column(s) {', '.join(others)} were not used. Only these are: {names}."
        )
    rows = _quickly(upload.content, table, places)
    if rows is None:
        rows = _frame(upload.name, list(places), ((line, [row[at] for at in wanted]) for line, row in table))
    if is_guessed and "score" in rows and rows["score"][:2].tolist() in ([0, 1], [1, 2]):
        raise InputError(
            f"The third column of {upload.name} could be a score or a rank. Add a line of headings."
        )
    return Read(upload.name, rows, notes)


def read_run(upload: Upload) -> Read:
    """With perhaps `score` or `rank`, `prediction` and `recommender`."""
    if _is_trec(upload, 6):
        return _trec(upload, {"user": 0, "item": 2, "score": 4, "recommender": 5}, 6)
    return _table(upload, _OF_A_RUN, {2: [*_IDS], 3: [*_IDS, "score"]})


def read_truth(upload: Upload) -> Read:
    """With one of `relevance`, `rating` and `score`, or none."""
    if _is_trec(upload, 4):
        return _trec(upload, {"user": 0, "item": 2, "relevance": 3}, 4)
    return _table(upload, _OF_THE_TRUTH, {2: [*_IDS], 3: [*_IDS, "relevance"], 4: [*_IDS, "rating", "time"]})
