"""A table's columns by name, without the rows that survey tools add."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from unicodedata import normalize

from core.errors import InputError
from core.schema.specs import suggestion
from core.tables import Sheet, cells, plain
from core.tables.uploads import Upload

MEASURE = "a measure"

_MARKS = ("StartDate", "EndDate", "ResponseId", "Finished", "submitdate", "lastpage", "Timestamp")
_NO_RESPONSE = {"surveypreview", "surveytest", "spam", "1", "2", "8", "9", "17"}
_SUBMITTED = (
    "submitdate",
    "Date submitted",
    "Datum Abgeschickt",
    "Date de soumission",
    "Fecha de envío",
    "Data de envio",
)
_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)
_PANEL_IDS = {"prolificpid", "prolificid", "workerid"}


@dataclass(frozen=True)
class Column:
    place: int
    name: str
    """Its heading, with #2 and so on if others have the same."""
    heading: str
    question: str
    """The wording that Qualtrics puts under the heading."""
    cells: list[str]


class Source:
    def __init__(self, upload: Upload, wanted: Sequence[str] = (), keep_unfinished: bool = False) -> None:
        """`wanted` are likely headings, which help to find the header below any title."""
        sheet = Sheet(*upload, known=[*_MARKS, *wanted], has_header=True)
        self.name, self.error, self.notes = upload.name, sheet.error, list(sheet.warnings)
        self._headings = [" ".join(heading.split()) for heading in sheet.headings]
        self._rows = [
            (line, [cell.strip() for cell in row[: len(sheet.headings)]]) for line, row in sheet.rows(1)
        ]
        self.tool, self.has_semicolons = self._recognise(), "semicolon" in sheet.kind
        if self._rows and _SUMMARY.fullmatch(next(filter(None, self._rows[-1][1]), "")):
            self.leave_out("a total under the table", [False] * (len(self._rows) - 1) + [True])
        questions = self._take_questions() if self.tool == "Qualtrics" else [""] * len(self._headings)
        if self.tool == "Qualtrics":
            self._drop("previews, tests or spam", ("Status",), lambda cell: plain(cell) in _NO_RESPONSE)
        if self.tool in ("Qualtrics", "LimeSurvey") and not keep_unfinished:
            self._drop("not finished", ("Finished",), lambda cell: plain(cell) in ("false", "0", "00"))
            self._drop("not finished", _SUBMITTED, lambda cell: cells.is_missing(cell) or cell == "N")
        if not self._rows:
            raise InputError(" ".join([f"{self.name} has no rows of data.", *self.notes]))
        uses, seen = Counter(self._headings), Counter[str]()
        self._columns, self._roles = list[Column](), dict[int, str]()
        for place, (heading, question) in enumerate(zip(self._headings, questions, strict=True)):
            seen[heading] += 1
            name = f"{heading}#{seen[heading]}" if uses[heading] > 1 else heading
            self._columns.append(Column(place, name, heading, question, []))
        self._note_repeats()

    @property
    def lines(self) -> list[int]:
        return [line for line, _ in self._rows]

    @property
    def width(self) -> int:
        return len(self._columns)

    def at(self, place: int) -> Column:
        # An é can be stored as one character or as two, and both must name the same level or person.
        return replace(self._columns[place], cells=[normalize("NFC", row[place]) for _, row in self._rows])

    def _place_of(self, *headings: str) -> int | None:
        wanted = set(map(plain, headings))
        return next((place for place, heading in enumerate(self._headings) if _code(heading) in wanted), None)

    def _recognise(self) -> str:
        """Return the name of the survey tool that wrote the table, if it is known."""
        first = [cell for _, row in self._rows[:2] for cell in row]
        has_dates = (
            self._place_of("StartDate") is not None and self._place_of("ResponseId", "Finished") is not None
        )
        if has_dates or any(cell.startswith('{"ImportId"') for cell in first):
            return "Qualtrics"
        if self._place_of(*_SUBMITTED) is not None:
            return "LimeSurvey"
        return "Google Forms" if plain(self._headings[0]) == "timestamp" else ""

    def _take_questions(self) -> list[str]:
        """Remove Qualtrics' extra header rows and return the wording. CSV has a row of ids too; XLSX not."""
        ids = [
            at for at, (_, row) in enumerate(self._rows[:2]) if any(c.startswith('{"ImportId"') for c in row)
        ]
        start = self._place_of("StartDate")
        is_worded = (
            bool(self._rows) and start is not None and bool(re.fullmatch(r"\D+", self._rows[0][1][start]))
        )
        count = ids[0] + 1 if ids else int(is_worded)
        above, self._rows = self._rows[:count], self._rows[count:]
        return (
            [" ".join(cell.split()) for cell in above[0][1]]
            if count > len(ids)
            else [""] * len(self._headings)
        )

    def _drop(self, why: str, headings: Sequence[str], is_unwanted: Callable[[str], bool]) -> None:
        if (place := self._place_of(*headings)) is not None:
            self.leave_out(why, [is_unwanted(row[place]) for _, row in self._rows])

    def leave_out(self, why: str, flags: Sequence[bool]) -> None:
        if any(flags):
            self.notes.append(f"{sum(flags)} of {len(flags)} rows were left out: {why}.")
            self._rows = [row for row, flag in zip(self._rows, flags, strict=True) if not flag]

    def _note_repeats(self) -> None:
        if (place := self._place_of(*_PANEL_IDS)) is not None and self.tool:
            uses = Counter(filter(None, self.at(place).cells))
            if repeated := sum(count > 1 for count in uses.values()):
                self.notes.append(f"{repeated} id(s) in {self._headings[place]} occur on more than one row.")

    def find(self, name: str) -> list[int]:
        """Return the places of the columns that a name could mean, by the first rule that gives any."""
        name = " ".join(name.split())
        loose, lower = plain(name), name.casefold()
        start = lower if " " in name else f"{lower} "
        rules: list[Callable[[Column], bool]] = [
            lambda column: name in (column.name, column.heading),
            lambda column: name == f"#{column.place + 1}",
            lambda column: "#" in column.name and name == _as_pandas_names_it(column.name),
            lambda column: loose in (plain(column.heading), plain(column.question), _code(column.heading)),
            lambda column: column.heading.casefold().endswith(f"[{lower}]"),
            lambda column: column.heading.casefold().startswith(start),
        ]
        matches = ([column.place for column in self._columns if rule(column)] for rule in rules)
        return next(filter(None, matches), []) if name else []

    def column(self, name: str) -> Column:
        places = self.find(name)
        if not places:
            names = [column.name[:60] for column in self._columns]
            raise InputError(f"{self.name} has no column {name!r}; {suggestion(name, names)}")
        if len(places) > 1:
            options = ", ".join(f"{self._columns[at].name[:60]!r} (or '#{at + 1}')" for at in places[:5])
            raise InputError(
                f"{self.name} has several columns that {name!r} could mean. Write one of {options}."
            )
        return self.at(places[0])

    def may_be_measure(self, column: Column) -> bool:
        """Return whether the column has no role yet that rules out measuring it."""
        return self._roles.get(column.place, MEASURE) == MEASURE

    def claim(self, name: str, role: str) -> Column:
        """Return a column and give it its one role. It may serve several measures."""
        column = self.column(name)
        if column.place in self._roles and not self._roles[column.place] == role == MEASURE:
            raise InputError(
                f"The column {column.name} cannot be both {self._roles[column.place]} and {role}."
            )
        self._roles[column.place] = role
        return column


def _as_pandas_names_it(name: str) -> str:
    """Return "Q.1" for "Q#2", the second column with that heading."""
    return re.sub(r"#(\d+)$", lambda match: f".{int(match[1]) - 1}", name)


def _code(heading: str) -> str:
    """Return the "Q1" of "Q1. How was it?", as LimeSurvey writes it, or else the whole heading."""
    return plain(match[1] if (match := re.match(r"([\w\[\]]+)[.):] ", heading)) else heading)
