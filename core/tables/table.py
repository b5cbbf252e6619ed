"""Finding a table's header, and reading the rows below it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain

from core.errors import InputError
from core.tables import cells
from core.tables.cells import plain
from core.tables.grids import SEPARATORS, Rows, open_grid

_LINES_ABOVE_HEADER = 20
_SAMPLE_LINES = 60


class NoHeaderError(InputError):
    """No row names the wanted columns."""


def without_remark(heading: str) -> str:
    """Without the brackets in "Age (years)"."""
    return re.sub(r"(?<=\S)\s*\([^()]*\)\s*$", "", heading)


def _places(headings: list[str], names: Sequence[str]) -> list[int]:
    accepted = {plain(name) for name in names}
    exact = [place for place, heading in enumerate(headings) if plain(heading) in accepted]
    # A remark counts only if no heading does without one.
    return exact or [p for p, heading in enumerate(headings) if plain(without_remark(heading)) in accepted]


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


class _Reader:
    _header_line: int
    _separator: str
    headings: list[str]

    def __init__(self, content: bytes, name: str) -> None:
        self.name, self._grid = name, open_grid(content, name)
        self.warnings, self.error = self._grid.warnings, self._grid.error
        self.unit, self.line_count = self._grid.unit, self._grid.line_count

    @property
    def kind(self) -> str:
        return self._grid.kind(self._separator)

    @property
    def lines_above(self) -> list[tuple[int, str]]:
        """The header and whatever stands above it, or in a file with no header, above the first row."""
        return list(enumerate(self._grid.lines(self._header_line), start=1))

    def _rows(self, needed: int) -> Rows:
        """Only empty rows are passed over."""
        width = len(self.headings)
        for line, row in self._grid.rows(self._separator, self._header_line):
            if not "".join(row).strip():
                continue
            if len(row) != width:
                if len(row) < needed or "".join(row[width:]).strip():
                    advice = f"; text that holds {self._separator!r} needs a pair of quotation marks"
                    raise self.error(
                        line,
                        f"the row has {len(row)} cells where the header has {width}"
                        + advice * (len(row) > width),
                    )
                row += [""] * (width - len(row))
            yield line, row

    def number(self, line: int, column: str, cell: str) -> float:
        if (value := cells.number(cell)) is None:
            raise self.error(line, f"the {column} {cell!r} is not a number")
        return value

    def header_error(self, cause: str) -> InputError:
        return self.error(max(1, self._header_line), cause)


class Table(_Reader):
    """The wanted columns of a file, whatever its format, encoding, separator or title rows.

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
        super().__init__(content, name)
        required = [names for column, names in columns.items() if column not in optional]
        if any_of:
            required.append([heading for column in any_of for heading in columns[column]])
        for self._header_line, self._separator, headings in self._candidates(name_cells):  # noqa: B020
            if all(_places(headings, names) for names in required):
                break
        else:
            expected = ", ".join(names[0] for names in required)
            raise NoHeaderError(str(self.error(1, f"no header row with the columns {expected} was found")))
        self._places: list[int | None] = []
        for column, names in columns.items():
            places = _places(headings, names)
            if len(places) > 1:
                raise self.header_error(f"more than one column could be the {column}")
            self._places.append(places[0] if places else None)
        self.found = {c: place for c, place in zip(columns, self._places, strict=True) if place is not None}
        """The place of each wanted column that the file has."""
        self.headings = [heading.strip() for heading in headings]

    def _candidates(
        self, name_cells: Callable[[list[str]], list[str]]
    ) -> Iterator[tuple[int, str, list[str]]]:
        grid = self._grid
        if grid.fixed_headings is not None:
            yield 0, "", grid.fixed_headings
            return
        openings = [grid.opening(separator, _LINES_ABOVE_HEADER) for separator in grid.separators]
        for number, splits in enumerate(zip(*openings, strict=True), start=1):
            for separator, row in sorted(zip(grid.separators, splits, strict=True), key=lambda s: -len(s[1])):
                yield number + grid.span(row) - 1, separator, row
                yield number - 1, separator, name_cells(row)

    def __iter__(self) -> Rows:
        """Each row's line number and wanted cells."""
        for line, row in self._rows(max(place or 0 for place in self._places) + 1):
            yield line, ["" if place is None else row[place].strip() for place in self._places]


class Sheet(_Reader):
    """Every column of a file whose headings are not known beforehand. It may have none.

    A row with one of the `known` headings is the header. Failing that, the first full row is, if it has no
    number in it. `has_header` overrules both.
    """

    def __init__(
        self,
        content: bytes,
        name: str,
        known: Collection[str],
        has_header: bool | None = None,
        separator: str | None = None,
    ) -> None:
        super().__init__(content, name)
        self._known = {plain(heading) for heading in known}
        self._header_line, self._separator, self.has_header = 0, "", True
        self.is_header_guessed = False
        if self._grid.fixed_headings is not None:
            self.headings = self._grid.fixed_headings
            return
        options = [separator] if separator and separator in self._grid.separators else self._grid.separators
        openings = {each: self._grid.opening(each, _SAMPLE_LINES) for each in options}
        self._separator = max(openings, key=lambda each: self._fit(openings[each]))
        rows = openings[self._separator]
        if not any(map(_filled, rows)):
            raise InputError(f"{name} is empty.")
        first = self._first_row(rows)
        is_named = self._names(rows[first]) > _has_number(rows[first])
        self.has_header = has_header if has_header is not None else is_named or not _has_number(rows[first])
        self.is_header_guessed = has_header is None and not is_named
        self._header_line = first + self.has_header * self._grid.span(rows[first])
        if self.has_header and self.is_header_guessed:
            self.warnings.append(
                f"{name}: {self.unit} {first + 1} was taken for the headings. If it is data, "
                f"say that there are none."
            )
        given = [cell.strip() for cell in rows[first]] if self.has_header else [""] * len(rows[first])
        self.headings = [heading or f"column {place}" for place, heading in enumerate(given, start=1)]
        if above := [text for _, text in self.lines_above[:first] if text.strip(",;\t| ")]:
            self.warnings.append(
                f"{name}: {len(above)} line(s) above the table were passed over, from {above[0][:60]!r}."
            )

    def _names(self, row: list[str]) -> int:
        return sum(plain(without_remark(cell)) in self._known for cell in row)

    def _fit(self, rows: list[list[str]]) -> tuple[int, int, int]:
        """How well a separator does: in the headings that it finds, then in rows of equal width."""
        widths = Counter(len(row) for row in rows if len(row) > 1)
        names = max((self._names(row) for row in rows[:_LINES_ABOVE_HEADER] if len(row) > 1), default=0)
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        # Separators also stand inside cells, as in 4,5 or a list of tags, but seldom inside the first: an id.
        has_clean_ids = not any(sign in row[0] for row in rows if len(row) == width for sign in SEPARATORS)
        return (names if names > 1 else 0), count, width + 1_000 * has_clean_ids

    def _first_row(self, rows: list[list[str]]) -> int:
        """The header's place, or that of the first row of data, below any title."""
        usual = Counter(filter(None, map(_filled, rows))).most_common()
        fullest = max(count for count, times in usual if times == usual[0][1])
        named = (place for place, row in enumerate(rows[:_LINES_ABOVE_HEADER]) if self._names(row) > 1)
        full = (place for place, row in enumerate(rows) if _filled(row) > fullest / 2)
        return next(chain(named, full))

    def rows(self, needed: int) -> Rows:
        """Each row's line and cells, not stripped. A short row with the `needed` cells is filled up."""
        return self._rows(needed)


def _has_number(row: list[str]) -> bool:
    return any(cells.number(cell.strip()) is not None for cell in row)
