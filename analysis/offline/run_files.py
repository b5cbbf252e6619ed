"""Read the lists, predictions and truth that other tools made, from tables or TREC files."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import starmap
from unicodedata import normalize

import numpy as np
import pandas as pd

from core.errors import InputError
from core.tables import Table, cells, identifier
from core.tables.table import NoHeaderError
from core.tables.uploads import Upload

_IDS = {
    "user": ("user", "user id", "uid", "query", "query id", "qid", "q id", "customer", "customer id"),
    "item": (
        *("item", "item id", "iid", "movie id", "book id", "product id"),
        *("doc", "doc id", "docno", "corpus id", "document"),
    ),
}
_RUN_COLUMNS = {
    "prediction": ("prediction", "predicted", "predicted rating", "est", "estimate"),
    "score": ("score",),
    "rank": ("rank", "position"),
    "recommender": ("recommender", "algorithm", "model"),
}
_TRUTH_COLUMNS = {
    "relevance": ("relevance", "relevant", "rel", "label"),
    "rating": ("rating", "stars"),
    "score": ("score",),
}
_TEXT_COLUMNS = ("user", "item", "recommender")
_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class RunFile:
    """A run or the truth, as read from its file."""

    name: str
    rows: pd.DataFrame
    """The columns that the file has, indexed by line number."""
    notes: list[str]

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {self.rows.index[row]}: {cause}.")


class _IdCodes(dict[str, float]):
    """Maps a cell to the number of its id, or NaN if it is empty. Each spelling is normalised only once."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = {}

    def __missing__(self, cell: str) -> float:
        text = normalize("NFC", identifier(cell.strip()))
        self[cell] = self.ids.setdefault(text, len(self.ids)) if text else np.nan
        return self[cell]

    def of(self, texts: Sequence[str]) -> np.ndarray:
        positions, spellings = pd.factorize(np.asarray(texts, object))
        return np.array([self[spelling] for spelling in spellings], float)[positions]


def _number(column: str, cell: str) -> float | None:
    if column == "score" and cell.lower() in ("-inf", "-infinity"):  # how tools mask an item
        return -np.inf
    return cells.TRUTHS.get(cell.lower(), cells.number(cell))


def _numbers(column: str, texts: list[str]) -> np.ndarray:
    """Return each cell's number, or NaN if it holds none."""
    with suppress(ValueError):
        values = np.fromiter(
            map(float, texts), float, len(texts)
        )  # many times quicker, but it also accepts "inf" and "1_000"
        if np.isfinite(values).all() and "_" not in "".join(texts):
            return values
    return np.array([_number(column, cell.strip()) for cell in texts], float)


def _convert_bare_rows(
    table: Table, codes: Mapping[str, _IdCodes], columns: Sequence[str]
) -> pd.DataFrame | None:
    """Convert a large table's rows in one step, if the reader finds them bare and every cell is ordinary.

    pandas makes no Python object for each cell, so a million rows take a third of the time that batches do.
    """
    if table.line_count < _BATCH_ROWS or not (bare := table.bare_rows()):
        return None
    text, separator, first_line = bare
    types = {table.positions[column]: object if column in codes else float for column in columns}
    with suppress(ValueError):
        rows = pd.read_csv(
            text, sep=separator, header=None, usecols=list(types), dtype=types, na_filter=False
        )
        values = {column: rows[table.positions[column]].to_numpy() for column in columns}
        values |= {column: codes[column].of(values[column]) for column in codes}
        if all(np.isfinite(column).all() for column in values.values()):
            values |= {column: values[column].astype(np.int32) for column in codes}
            return pd.DataFrame(values, rows.index + first_line)
    return None


def _frame(table: Table, columns: Sequence[str]) -> pd.DataFrame:
    """Read these columns of a table, with ids as categories and everything else as numbers."""
    codes = {column: _IdCodes() for column in columns if column in _TEXT_COLUMNS}

    def convert(lines: list[int], batch: dict[str, list[str]]) -> pd.DataFrame:
        values = {
            column: codes[column].of(batch[column]) if column in codes else _numbers(column, batch[column])
            for column in columns
        }
        if (faults := np.isnan(list(values.values())).T).any():
            row, position = np.argwhere(faults)[0]
            cell = batch[columns[position]][row].strip()
            cause = f"{cell!r} is not a number" if cell else "is missing"
            raise InputError(f"{table.name}, line {lines[row]}: the {columns[position]} {cause}.")
        values |= {column: values[column].astype(np.int32) for column in codes}
        return pd.DataFrame(values, np.fromiter(lines, np.int32))

    if (rows := _convert_bare_rows(table, codes, columns)) is None:
        if not (frames := list(starmap(convert, table.batches(_BATCH_ROWS)))):
            raise InputError(f"{table.name} has no rows.")
        rows = pd.concat(frames)
    return rows.assign(
        **{column: pd.Categorical.from_codes(rows[column], list(codes[column].ids)) for column in codes}
    )


def _read(
    upload: Upload,
    optional: Mapping[str, Sequence[str]],
    trec_headings: Sequence[str],
    headings_by_width: Mapping[int, list[str]],
) -> RunFile:
    """Read the ids and the `optional` columns. `headings_by_width` serves for a table without a header."""

    def name_cells(row: list[str]) -> list[str]:
        return (
            headings_by_width.get(len(row), []) if row and cells.number(row[-1].strip()) is not None else []
        )

    columns, is_guessed = {**_IDS, **optional}, False
    try:
        table = Table(*upload, columns, list(optional), trec_headings=trec_headings)
    except NoHeaderError:
        table, is_guessed = Table(*upload, columns, list(optional), name_cells=name_cells), True
        if any(text for _, text in table.lines_above):
            raise  # headings that are not understood
    # Of columns that say the same, such as a score and a rank, the first counts.
    numeric = [column for column in optional if column not in _TEXT_COLUMNS]
    alternatives = [column for column in numeric if column in table.positions and column != "prediction"]
    used = {
        column: position for column, position in table.positions.items() if column not in alternatives[1:]
    }
    notes = list(table.warnings)
    if is_guessed:
        notes.append(
            f"{upload.name} has no headings, so its columns were read as {', '.join(table.headings)}."
        )
    unused = [heading for at, heading in enumerate(table.headings) if heading and at not in used.values()]
    if unused and used.keys().isdisjoint(numeric):
        notes.append(
            f"{upload.name}: the column(s) {', '.join(unused)} were not used. "
            f"Only these are: {', '.join(numeric)}."
        )
    rows = _frame(table, list(used))
    if is_guessed and "score" in rows and rows["score"][:2].tolist() in ([0, 1], [1, 2]):
        raise InputError(
            f"The third column of {upload.name} could be a score or a rank. Add a line of headings."
        )
    return RunFile(upload.name, rows, notes)


def read_run(upload: Upload) -> RunFile:
    """Read users and items, with any `score` or `rank`, `prediction` and `recommender`."""
    trec_headings = ("user", "", "item", "", "score", "recommender")
    return _read(upload, _RUN_COLUMNS, trec_headings, {2: [*_IDS], 3: [*_IDS, "score"]})


def read_truth(upload: Upload) -> RunFile:
    """Read users and items, and at most one of `relevance`, `rating` and `score`."""
    headings_by_width = {2: [*_IDS], 3: [*_IDS, "relevance"], 4: [*_IDS, "rating", "time"]}
    return _read(upload, _TRUTH_COLUMNS, ("user", "", "item", "relevance"), headings_by_width)
