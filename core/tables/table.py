"""Find a table's header, and read the rows below it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import IO

from core.errors import InputError
from core.tables import cells
from core.tables.cells import plain
from core.tables.sources import open_source
from core.tables.sources.base import Rows, Source
from core.tables.sources.delimited import SEPARATORS

_LINES_ABOVE_HEADER = 20
_SAMPLE_LINES = 60
_ROWS_AT_ONCE = 250  # holding more rows than this sets off the garbage collector, which is slow


class NoHeaderError(InputError):
    """No row names the wanted columns."""


def without_remark(heading: str) -> str:
    """Return a heading without its closing remark in brackets, as in "Age (years)"."""
    return re.sub(r"(?<=\S)\s*\([^()]*\)\s*$", "", heading)


def _positions(headings: list[str], names: Sequence[str]) -> list[int]:
    """Return the positions of the headings that match one of the names."""
    accepted = {plain(name) for name in names}
    exact = [place for place, heading in enumerate(headings) if plain(heading) in accepted]
    # A remark counts only if no heading does without one.
    return exact or [p for p, heading in enumerate(headings) if plain(without_remark(heading)) in accepted]


def _count_filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


class _Reader:
    """What tables with known and with unknown headings share."""

    _header_line: int
    _separator: str
    headings: list[str]

    def __init__(self, source: Source) -> None:
        self._source, self.name, self.warnings, self.error = (
            source,
            source.name,
            source.warnings,
            source.error,
        )
        self.unit, self.line_count = source.unit, source.line_count

    @property
    def kind(self) -> str:
        return self._source.kind(self._separator)

    @property
    def lines_above(self) -> list[tuple[int, str]]:
        """The header and the lines above it. In a file with no header, the lines above the first row."""
        return list(enumerate(self._source.first_lines(self._header_line), start=1))

    def rows(self, needed: int) -> Rows:
        """Yield each row that is not empty, unstripped. A short row with the `needed` cells is filled up."""
        return self._checked(self._source.rows(self._separator, self._header_line), needed)

    def _checked(self, rows: Iterable[tuple[int, list[str]]], needed: int) -> Rows:
        width = len(self.headings)
        for line, row in rows:
            if not "".join(row).strip():
                continue
            if len(row) != width:
                cause = f"the row has {len(row)} cells where the header has {width}"
                if "".join(row[width:]).strip():
                    advice = f"text that holds {self._separator!r} needs a pair of quotation marks"
                    raise self.error(line, f"{cause}; {advice}")
                if len(row) < needed:
                    raise self.error(line, cause)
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
    With `trec_headings`, a TREC file with that many fields is read too.
    """

    def __init__(
        self,
        content: bytes,
        name: str,
        columns: Mapping[str, Sequence[str]],
        optional: Sequence[str] = (),
        any_of: Sequence[str] = (),
        name_cells: Callable[[list[str]], list[str]] = lambda cells: [],
        trec_headings: Sequence[str] = (),
    ) -> None:
        super().__init__(open_source(content, name, trec_headings))
        required = [names for column, names in columns.items() if column not in optional]
        if any_of:
            required.append([heading for column in any_of for heading in columns[column]])
        for self._header_line, self._separator, headings in self._candidates(name_cells):  # noqa: B020
            if all(_positions(headings, names) for names in required):
                break
        else:
            expected = ", ".join(names[0] for names in required)
            raise NoHeaderError(str(self.error(1, f"no header row with the columns {expected} was found")))
        self._columns = list(columns)
        self.positions: dict[str, int] = {}
        """The position of each wanted column that the file has."""
        for column, names in columns.items():
            positions = _positions(headings, names)
            if len(positions) > 1:
                raise self.header_error(f"more than one column could be the {column}")
            if positions:
                self.positions[column] = positions[0]
        self._needed = max(self.positions.values(), default=0) + 1
        self.headings = [heading.strip() for heading in headings]

    def _candidates(
        self, name_cells: Callable[[list[str]], list[str]]
    ) -> Iterator[tuple[int, str, list[str]]]:
        """Yield each way to read the header: the last line above the data, the separator, the headings."""
        source = self._source
        if source.fixed_headings is not None:
            yield 0, "", source.fixed_headings
            return
        samples = [source.first_rows(separator, _LINES_ABOVE_HEADER) for separator in source.separators]
        for number, splits in enumerate(zip(*samples, strict=True), start=1):
            for separator, row in sorted(
                zip(source.separators, splits, strict=True), key=lambda s: -len(s[1])
            ):
                yield number + source.span(row) - 1, separator, row
                yield number - 1, separator, name_cells(row)

    def __iter__(self) -> Rows:
        """Yield each row's line number and wanted cells, stripped."""
        positions = [self.positions.get(column) for column in self._columns]
        for line, row in self.rows(self._needed):
            yield line, ["" if position is None else row[position].strip() for position in positions]

    def bare_rows(self) -> tuple[IO[bytes], str, int] | None:
        """Return the rows' text, separator and first line, if splitting is all that they need."""
        body = self._source.bare_rows(self._separator, self._header_line, len(self.headings))
        return (body, self._separator, self._header_line + 1) if body else None

    def batches(self, size: int) -> Iterator[tuple[list[int], dict[str, list[str]]]]:
        """Yield about `size` rows at a time, as their line numbers and each column's cells, unstripped.

        It serves files of millions of rows, since a whole column converts far quicker than cell after cell.
        """
        remaining, width = self._source.rows(self._separator, self._header_line), len(self.headings)
        while True:
            lines, batch = list[int](), {column: list[str]() for column in self.positions}
            while len(lines) < size and (numbered := list(islice(remaining, _ROWS_AT_ONCE))):
                rows = list(map(itemgetter(1), numbered))
                # Checking row by row is slow, and needed only where one is short, long or empty.
                if set(map(len, rows)) != {width} or not all(map(str.strip, map(itemgetter(0), rows))):
                    numbered = list(self._checked(numbered, self._needed))
                    rows = list(map(itemgetter(1), numbered))
                lines += map(itemgetter(0), numbered)
                for column, position in self.positions.items():
                    batch[column] += map(itemgetter(position), rows)
            if not lines:
                return
            yield lines, batch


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
        super().__init__(open_source(content, name))
        self._known = {plain(heading) for heading in known}
        self._header_line, self._separator, self.has_header = 0, "", True
        self.is_header_guessed = False
        if self._source.fixed_headings is not None:
            self.headings = self._source.fixed_headings
            return
        options = (
            [separator] if separator and separator in self._source.separators else self._source.separators
        )
        samples = {each: self._source.first_rows(each, _SAMPLE_LINES) for each in options}
        self._separator = max(samples, key=lambda each: self._fit(samples[each]))
        rows = samples[self._separator]
        if not any(map(_count_filled, rows)):
            raise InputError(f"{name} is empty.")
        first = self._first_row(rows)
        is_named = self._count_known(rows[first]) >= (2 if _has_number(rows[first]) else 1)
        self.has_header = has_header if has_header is not None else is_named or not _has_number(rows[first])
        self.is_header_guessed = has_header is None and not is_named
        self._header_line = first + self._source.span(rows[first]) if self.has_header else first
        if self.has_header and self.is_header_guessed:
            self.warnings.append(
                f"{name}: {self.unit} {first + 1} was taken for the headings. If it is data, "
                f"say that there are none."
            )
        written = [cell.strip() for cell in rows[first]] if self.has_header else [""] * len(rows[first])
        self.headings = [heading or f"column {place}" for place, heading in enumerate(written, start=1)]
        if above := [text for _, text in self.lines_above[:first] if text.strip(",;\t| ")]:
            self.warnings.append(
                f"{name}: {len(above)} line(s) above the table were passed over, from {above[0][:60]!r}."
            )

    def _count_known(self, row: list[str]) -> int:
        return sum(plain(without_remark(cell)) in self._known for cell in row)

    def _fit(self, rows: list[list[str]]) -> tuple[int, int, bool, int]:
        """Score a separator by the known headings that it finds, then by the rows of equal width."""
        widths = Counter(len(row) for row in rows if len(row) > 1)
        names = max((self._count_known(row) for row in rows[:_LINES_ABOVE_HEADER] if len(row) > 1), default=0)
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        # Separators also stand inside cells, as in 4,5 or a list of tags, but seldom inside the first: an id.
        has_clean_ids = not any(sign in row[0] for row in rows if len(row) == width for sign in SEPARATORS)
        return (names if names > 1 else 0), count, has_clean_ids, width

    def _first_row(self, rows: list[list[str]]) -> int:
        """Return the index of the header, or of the first row of data, below any title."""
        usual = Counter(filter(None, map(_count_filled, rows))).most_common()
        fullest = max(count for count, times in usual if times == usual[0][1])
        named = (place for place, row in enumerate(rows[:_LINES_ABOVE_HEADER]) if self._count_known(row) > 1)
        full = (place for place, row in enumerate(rows) if _count_filled(row) > fullest / 2)
        return next(chain(named, full))


def _has_number(row: list[str]) -> bool:
    return any(cells.number(cell.strip()) is not None for cell in row)
