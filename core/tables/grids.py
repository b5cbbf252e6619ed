"""Rows of text cells, from delimited text, JSON Lines or a workbook."""

import csv
import io
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from core.errors import InputError, sentence_end
from core.files import archives
from core.files.text import decode
from core.tables import cells, workbooks

Rows = Iterator[tuple[int, list[str]]]

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "::": "double colons", "|": "bars"}

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Grid(ABC):
    separators = ("",)
    """The ways in which a row might be split."""
    unit = "line"
    line_count: int
    fixed_headings: list[str] | None = None

    def __init__(self, name: str, warnings: list[str]) -> None:
        self.name, self.warnings = name, warnings

    @abstractmethod
    def rows(self, separator: str, after: int) -> Rows:
        """Each row below the line `after`, with its line."""

    @abstractmethod
    def kind(self, separator: str) -> str:
        """The format, in words."""

    def opening(self, separator: str, count: int) -> list[list[str]]:
        """The cells of the first lines, for finding the header."""
        return [row for _, row in islice(self.rows(separator, 0), count)]

    def span(self, row: list[str]) -> int:
        """How many lines a row takes."""
        return 1

    def lines(self, count: int) -> list[str]:
        return [",".join(row).strip(",") for row in self.opening("", count)]

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, {self.unit} {line}: {sentence_end(cause)}")


class _Text(Grid):
    def __init__(self, text: str, name: str, warnings: list[str]) -> None:
        super().__init__(name, warnings)
        self._content = text.encode()  # a StringIO would take four bytes for each character
        self.line_count = max(text.count("\n"), text.count("\r"), 1)

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self._content), encoding="utf-8")

    def lines(self, count: int) -> list[str]:
        return [line.strip() for line in islice(self._lines(), count)]


class _Delimited(_Text):
    separators = tuple(SEPARATORS)  # type: ignore[assignment]

    def kind(self, separator: str) -> str:
        return f"text with {SEPARATORS[separator]}"

    def opening(self, separator: str, count: int) -> list[list[str]]:
        """A row that runs over several lines stands at its first, and the others are empty."""
        lines, rows = [line[:100_000] for line in islice(self._lines(), count)], list[list[str]]()
        while len(rows) < len(lines):
            rest, row = lines[len(rows) :], None
            if rest[0].count('"') % 2 and len(separator) == 1:
                with suppress(csv.Error):
                    row = next(csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True))
            row = row or _loosely(rest[0], separator)
            rows += [row, *([] for _ in range(self.span(row) - 1))]
        return rows

    def span(self, row: list[str]) -> int:
        return 1 + sum(cell.count("\n") for cell in row)

    def rows(self, separator: str, after: int) -> Rows:
        if len(separator) > 1:
            for number, text in enumerate(islice(self._lines(), after, None), start=after + 1):
                yield number, _loosely(text, separator)
            return
        last = ""

        def lines() -> Iterator[str]:
            nonlocal last
            for last in islice(self._lines(), after, None):
                yield _requoted(last, separator) if '\\"' in last else last

        # Strict, or a quotation mark that is left open would swallow rows unnoticed.
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
        line = after + 1
        while True:
            try:
                for row in reader:
                    if after + reader.line_num > line:
                        self._check_span(line, row, separator)
                    yield line, row
                    line = after + reader.line_num + 1
                return
            except csv.Error as error:
                if after + reader.line_num == line and len(last) > csv.field_size_limit():
                    raise self.error(line, f"a row may have {csv.field_size_limit():,} characters") from error
                if after + reader.line_num > line or "expected after" not in str(error):
                    raise self.error(line, "this row never ends; is a quotation mark left open?") from error
            yield line, _loosely(last, separator)
            line += 1

    def _check_span(self, line: int, row: list[str], separator: str) -> None:
        """Two stray marks, as in 12" and "Heroes, make one valid cell of all the rows between them."""
        for cell in row:
            if len(row) > 1 and 0 < cell.count(separator) == cell.count("\n") * (len(row) - 1):
                cause = "a cell runs over lines that look like rows; is a quotation mark left open?"
                if separator in "\t|":
                    raise self.error(line, cause)
                # A text has commas and semicolons of its own, so there it may be chance.
                if not any(cause in warning for warning in self.warnings):
                    self.warnings.append(str(self.error(line, cause)))


def _strictly(line: str, separator: str, **dialect: Any) -> list[str] | None:
    with suppress(csv.Error):
        return next(
            csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True, **dialect), []
        )
    return None


def _loosely(line: str, separator: str) -> list[str]:
    """One line, in which quotation marks may be part of the text."""
    line = line.rstrip("\n")
    if len(separator) > 1:
        return line.split(separator)
    if (row := _strictly(line, separator)) is not None:
        return row
    row, pieces = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True), []),
        line.split(separator),
    )
    if len(row) != len(pieces):
        return row
    # A cell such as `"Heroes" live` keeps its marks.
    return [
        read if _strictly(raw.strip(), separator) is not None else raw
        for read, raw in zip(row, pieces, strict=True)
    ]


def _requoted(line: str, separator: str) -> str:
    """A line whose quotation marks are escaped with backslashes, as ordinary CSV."""
    if _strictly(line, separator) is None and (row := _strictly(line, separator, escapechar="\\")):
        return separator.join('"' + cell.replace('"', '""') + '"' for cell in row) + "\n"
    return line


class _JsonLines(_Text):
    def __init__(self, text: str, name: str, warnings: list[str]) -> None:
        super().__init__(text, name, warnings)
        self._keys = list({key: None for _, record in self._records() for key in record})
        self.fixed_headings = [cells.storable(key) for key in self._keys]

    def kind(self, separator: str) -> str:
        return "JSON Lines"

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        read = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
        for line, text in enumerate(self._lines(), start=1):
            if text.strip():
                try:
                    record = read(text)
                except (ValueError, RecursionError) as error:
                    cause = getattr(error, "msg", "nested too deeply")
                    raise self.error(
                        line, f"this is not a whole JSON object ({cause}); each line needs one"
                    ) from None
                if not isinstance(record, dict):
                    raise self.error(line, "this is not a JSON object; each line needs one")
                yield line, record

    def rows(self, separator: str, after: int) -> Rows:
        for line, record in self._records():
            yield line, [_json_cell(record.get(key)) for key in self._keys]


def _json_cell(value: Any) -> str:
    if value is None:
        return ""
    return cells.storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


class _Workbook(Grid):
    unit = "row"

    def __init__(self, content: bytes, name: str) -> None:
        self._rows, warnings = workbooks.read(content, name)
        super().__init__(name, warnings)
        self.line_count = max(len(self._rows), 1)

    def kind(self, separator: str) -> str:
        return "an Excel workbook"

    def rows(self, separator: str, after: int) -> Rows:
        return enumerate(self._rows[after:], start=after + 1)


def open_grid(content: bytes, name: str) -> Grid:
    """By what the file holds, whatever its name ends in."""
    if archives.is_zip(content):
        return _Workbook(content, name)
    if content.startswith(_OLD_EXCEL):
        raise InputError(
            f"{name} is an old Excel file, or has a password. Save it as XLSX or CSV, with none."
        )
    text, warning = decode(content, name)
    start = text[:1_000].lstrip()
    if start.startswith("[") and start[1:].lstrip().startswith("{"):
        raise InputError(f"{name} is one JSON array. Save it as JSON Lines, with one object on each line.")
    # Also below a stray first line, which is then refused: as CSV, the objects would be misread.
    kind = (
        _JsonLines if re.search(r'\A(.*\n){0,2}[ \t]*\{\s*"(?!ImportId")[^"\n]*"\s*:', start) else _Delimited
    )
    return kind(text, name, [warning] if warning else [])
