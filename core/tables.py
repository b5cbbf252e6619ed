"""The one reader of users' tables. Every cell stays text, so an id keeps its leading zeros."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from core.errors import InputError, sentence_end
from core.text import decode

_SEPARATORS = (",", ";", "\t", "|")
_LINES_ABOVE_HEADER = 20
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_WHOLE_WITH_POINT = re.compile(r"^(\d+)[.,]0$")


def plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold() or heading.strip()


def _places(headings: list[str], names: Sequence[str]) -> list[int]:
    accepted = {plain(name) for name in names}
    exact = [place for place, heading in enumerate(headings) if plain(heading) in accepted]
    # A remark in brackets, as in "Age (years)", counts only if no heading does without one.
    bare = (re.sub(r"(?<=\S)\s*\([^()]*\)\s*$", "", heading) for heading in headings)
    return exact or [place for place, heading in enumerate(bare) if plain(heading) in accepted]


def identifier(cell: str) -> str:
    """An id as text, without the ".0" that tools add when they take a column of ids for numbers."""
    return _WHOLE_WITH_POINT.sub(r"\1", cell) if cell[-2:-1] in ".," else cell


class Table:
    """The wanted columns of a delimited text file, whatever its encoding, separator or title rows.

    `columns` maps each wanted name to the headings that may stand for it. The cells of an
    `optional` column that the file lacks are empty, but the header needs one of `any_of`.
    `name_cells` gives headings to the first row of a file that has no header, if it can.
    """

    def __init__(
        self,
        content: bytes,
        name: str,
        columns: Mapping[str, Sequence[str]],
        optional: Sequence[str] = (),
        any_of: Sequence[str] = (),
        name_cells: Callable[[list[str]], list[str]] = lambda cells: [],
    ) -> None:
        self.name = name
        self._text, warning = decode(content, name)
        self.warnings = [warning] if warning else []
        required = [names for column, names in columns.items() if column not in optional]
        if any_of:
            required.append([heading for column in any_of for heading in columns[column]])
        self._header_line, self._separator, headings = self._find_header(required, name_cells)
        self._width = len(headings)
        self._places: list[int | None] = []
        for column, names in columns.items():
            places = _places(headings, names)
            if len(places) > 1:
                raise self.header_error(f"more than one column could be the {column}")
            self._places.append(places[0] if places else None)
        self.found = {c: place for c, place in zip(columns, self._places, strict=True) if place is not None}
        """The place of each wanted column that the file has."""
        self.headings = [heading.strip() for heading in headings]

    @property
    def lines_above(self) -> list[tuple[int, str]]:
        """The header and whatever stands above it, or in a file with no header, above the first row."""
        return list(enumerate(map(str.strip, islice(self._lines(), self._header_line)), start=1))

    def _lines(self) -> Iterator[str]:
        return io.StringIO(self._text, newline=None)

    def _find_header(
        self, required: list[Sequence[str]], name_cells: Callable[[list[str]], list[str]]
    ) -> tuple[int, str, list[str]]:
        for number, line in enumerate(islice(self._lines(), _LINES_ABOVE_HEADER), start=1):
            splits = {
                separator: next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
                for separator in _SEPARATORS
            }
            for separator, cells in sorted(splits.items(), key=lambda split: -len(split[1])):
                for header_line, headings in ((number, cells), (number - 1, name_cells(cells))):
                    if all(_places(headings, names) for names in required):
                        return header_line, separator, headings
        expected = ", ".join(names[0] for names in required)
        raise self.error(1, f"no header row with the columns {expected} was found")

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and wanted cells. Only empty rows are passed over."""
        lines = islice(self._lines(), self._header_line, None)
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        line, needed = self._header_line + 1, max(place or 0 for place in self._places) + 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    if len(cells) < needed or "".join(cells[self._width :]).strip():
                        raise self.error(
                            line,
                            f"the row has {len(cells)} cells where the header has {self._width}; "
                            f"text that holds {self._separator!r} needs a pair of quotation marks",
                        )
                    yield line, ["" if place is None else cells[place].strip() for place in self._places]
                line = self._header_line + reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"{error}; is a quotation mark left open?") from error

    def number(self, line: int, column: str, cell: str) -> float:
        """A number with a decimal point or comma, and no thousands separator."""
        if _NUMBER.fullmatch(cell) and math.isfinite(value := float(cell.replace(",", "."))):
            return value
        raise self.error(line, f"the {column} {cell!r} is not a number")

    def header_error(self, cause: str) -> InputError:
        return self.error(max(1, self._header_line), cause)

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {sentence_end(cause)}")
