"""The one reader of users' tables. Every cell stays text, so an id keeps its leading zeros."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from core.errors import InputError, sentence_end
from core.text import decode

_SEPARATORS = (",", ";", "\t", "|")
_LINES_ABOVE_HEADER = 20
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_WHOLE_WITH_POINT = re.compile(r"^(\d+)[.,]0$")


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()


def _places(headings: list[str], names: Sequence[str]) -> list[int]:
    accepted = {_plain(name) for name in names}
    return [place for place, heading in enumerate(headings) if _plain(heading) in accepted]


def identifier(cell: str) -> str:
    """An id as text, without the ".0" that tools add when they take a column of ids for numbers."""
    return _WHOLE_WITH_POINT.sub(r"\1", cell) if cell[-2:-1] in ".," else cell


class Table:
    """The wanted columns of a delimited text file, whatever its encoding, separator or title rows.

    `columns` maps each wanted name to the headings that may stand for it. The cells of an
    `optional` column that the file lacks are empty.
    """

    def __init__(
        self, content: bytes, name: str, columns: Mapping[str, Sequence[str]], optional: Sequence[str] = ()
    ) -> None:
        self.name = name
        self._text, warning = decode(content, name)
        self.warnings = [warning] if warning else []
        self._header_line, self._separator, headings = self._find_header(
            [names for column, names in columns.items() if column not in optional]
        )
        self._width = len(headings)
        self._places: list[int | None] = []
        for column, names in columns.items():
            places = _places(headings, names)
            if len(places) > 1:
                raise self.error(self._header_line, f"more than one column could be the {column}")
            self._places.append(places[0] if places else None)

    def _lines(self) -> Iterator[str]:
        return io.StringIO(self._text, newline=None)

    def _find_header(self, required: list[Sequence[str]]) -> tuple[int, str, list[str]]:
        for number, line in enumerate(islice(self._lines(), _LINES_ABOVE_HEADER), start=1):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
                if all(_places(cells, names) for names in required):
                    return number, separator, cells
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

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {sentence_end(cause)}")
