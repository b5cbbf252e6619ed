"""Read the table of items."""

import re
from collections.abc import Callable
from typing import Any

from catalogues.data import ItemData
from catalogues.importing import movielens
from catalogues.importing.columns import YEARS, Column, ImportTable
from core.errors import InputError
from core.tables import cells, identifier

MAX_ITEMS = 500_000
MAX_ID_LENGTH = 200

_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_YES = {"1", "1.0", "true", "yes", "y", "x"}
_NO = {"0", "0.0", "false", "no", "n", ""}


def read(table: ImportTable, is_movielens: bool) -> list[ItemData]:
    table.check(("id", "title"), ("description", "picture"), "--column")
    sheet, rows, lines = table.sheet, list[list[str]](), dict[str, int]()
    key_at, title_at = table.position_of("id") or 0, table.position_of("title") or 0
    flags = [column for column in table.columns if column.role == "flag"]
    for line, written in sheet.rows(max(key_at, title_at) + 1):
        row = [cell.strip() for cell in written]
        key = row[key_at] = identifier(row[key_at])
        if not key or not row[title_at]:
            raise sheet.error(line, f"the item has no {'title' if key else 'id'}")
        if sheet.has_header and row == sheet.headings:
            raise sheet.error(line, "the headings are repeated here; delete this row")
        if len(key) > MAX_ID_LENGTH:
            raise sheet.error(line, f"the id is longer than {MAX_ID_LENGTH} characters")
        if re.search(r"[\n\r]", key):
            raise sheet.error(line, "the id runs over several lines; is a quotation mark left open?")
        if _ROUNDED_ID.fullmatch(key):
            raise sheet.error(line, f"a spreadsheet has rounded the id {key}; export that column as text")
        if lines.setdefault(key, line) != line:
            raise sheet.error(line, f"the id {key!r} is already on {sheet.unit} {lines[key]}")
        if len(lines) > MAX_ITEMS:
            raise sheet.error(line, f"a catalogue may have {MAX_ITEMS:,} items")
        for flag in flags:
            if (cell := row[flag.number - 1]).lower() not in _YES | _NO:
                raise sheet.error(line, f"{cell!r} under {flag.heading} is neither yes nor no")
        rows.append(row)
    if not rows:
        raise InputError(f"{sheet.name} has a header but no items.")
    attributes = _attributes(table, rows)
    return [_item(table, row, attributes, flags, is_movielens) for row in rows]


_Attribute = tuple[str, Column, Callable[[str], Any]]


def _attributes(table: ImportTable, rows: list[list[str]]) -> list[_Attribute]:
    """Return each kept column with its name for rules and a parser, which the whole column decides."""
    attributes, taken = [], {"id", "title"}
    for column in (each for each in table.columns if each.role in ("tags", "fact", "hidden")):
        texts = [row[column.number - 1] for row in rows]
        name = re.sub(r"([^\w€$£¥%]|_)+", "_", column.heading.casefold()).strip("_")
        name = "year" if column.name in YEARS and "year" not in taken else name
        name = name if name and name not in taken else f"{name}_{column.number}".lstrip("_")
        taken.add(name)
        attributes.append(
            (
                name,
                column,
                _tags_parser(texts) if column.role == "tags" else _fact_parser(table, column, texts),
            )
        )
    return attributes


def _tags_parser(texts: list[str]) -> Callable[[str], list[str]]:
    separator = next((sign for sign in "|;" if any(sign in text for text in texts)), ",")
    nothing = "(no genres listed)"
    return lambda text: (
        [] if cells.is_missing(text) or text.lower() == nothing else cells.entries(text, separator)
    )


def _fact_parser(table: ImportTable, column: Column, texts: list[str]) -> Callable[[str], Any]:
    filled = [text for text in texts if not cells.is_missing(text)]
    with_comma = [text for text in filled if "," in text]
    is_ambiguous = bool(with_comma) and all(cells.may_be_thousands(text) for text in with_comma)

    def value_of(text: str) -> float | None:
        # A leading zero or sixteen digits mark a code, which would not survive as a number.
        value = (
            None if re.match(r"0\d|\d{16}", text) or (is_ambiguous and "," in text) else cells.amount(text)
        )
        return int(value) if value is not None and value.is_integer() and abs(value) < 2**53 else value

    others = [text for text in filled if value_of(text) is None]
    has_codes = any(re.match(r"0\d", text) for text in others)
    if column.is_an_id or has_codes or (len(others) > len(filled) / 2 and not is_ambiguous):
        return lambda text: None if text in ("", "NULL", "\\N", "#N/A") else " ".join(text.split())
    if others:
        table.sheet.warnings.append(
            f"{table.sheet.name}: under {column.heading}, {len(others):,} cell(s) such as {others[0][:40]!r} "
            "are not clearly numbers. They were kept as text, which a rule's min and max never match."
        )

    def parse(text: str) -> str | float | None:
        if cells.is_missing(text):
            return None
        return text if (value := value_of(text)) is None else value

    return parse


def _item(
    table: ImportTable, row: list[str], attributes: list[_Attribute], flags: list[Column], is_movielens: bool
) -> ItemData:
    def cell(role: str) -> str:
        return "" if (place := table.position_of(role)) is None else row[place]

    shown, hidden = dict[str, Any](), dict[str, Any]()
    for name, column, convert in attributes:
        if (value := convert(row[column.number - 1])) is not None:
            (hidden if column.role == "hidden" else shown)[name] = value
    if flags:
        genres = shown.get("genres")
        marked = [flag.heading for flag in flags if row[flag.number - 1].lower() in _YES]
        shown["genres"] = [*(genres if isinstance(genres, list) else []), *marked]
    title = " ".join(cell("title").split())
    if is_movielens:
        title, year = movielens.title_and_year(title)
        shown = ({"year": year} if year else {}) | shown
    description, picture = (
        "" if cells.is_missing(text) else text for text in map(cell, ("description", "picture"))
    )
    return ItemData(cell("id"), title, shown, description, picture, hidden)
