"""What both kinds of log share: finding the columns, and reading users, arms and numbers."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from unicodedata import normalize

from catalogues.data import Array
from core.background.jobs import Progress
from core.schema.specs import suggestion
from core.tables import Sheet, cells, identifier, plain
from core.tables.uploads import Upload
from experiments.design import MAX_ARMS
from experiments.hashing import Hasher, across_experiments
from experiments.models import Event

_ROLES = {
    "user": (
        *("user", "user id", "uid", "visitor", "visitor id"),
        *("customer", "customer id", "player", "player id"),
    ),
    "arm": (
        *("arm", "variant", "variation", "version", "group"),
        *("test group", "bucket", "treatment", "condition"),
    ),
    "type": ("event", "type", "event type", "event name", "action"),
    "time": ("time", "timestamp", "date", "datetime", "event time", "at"),
    "value": ("value", "revenue", "amount"),
    "id": ("id", "event id"),
}


@dataclass
class Log:
    arms: list[str]
    """The arms, as the file names them."""
    arrays: dict[str, Array]
    notes: list[str]
    cautions: list[str]
    table: list[str] = field(default_factory=list)
    """The names of the columns, in a log with a row for each user."""


class Reader:
    def __init__(
        self,
        upload: Upload,
        named: dict[str, str],
        hasher: Hasher,
        progress: Progress,
        forgotten: Collection[str],
    ) -> None:
        """`forgotten` has the digests of the users to leave out."""
        self._forgotten, self.left_out = forgotten, set[int]()
        known = [*filter(None, named.values()), *(name for names in _ROLES.values() for name in names)]
        self.sheet = sheet = Sheet(*upload, known, has_header=True)
        self.hasher, self._progress, self._people = hasher, progress, dict[str, int]()
        self.arms, self._spellings, self.notes = dict[str, int](), dict[str, int](), sheet.warnings
        self.cautions: list[str] = []
        headings, self.places = [plain(heading) for heading in sheet.headings], dict[str, int]()
        for role, usual in _ROLES.items():
            wanted = map(plain, [named[role]] if named.get(role) else usual)
            positions = [headings.index(name) for name in wanted if name in headings]
            if free := [position for position in positions if position not in self.places.values()]:
                self.places[role] = free[0]
            elif role in named:
                name = named[role] or role
                raise sheet.header_error(
                    f"no column is called {name!r}; name the {role} column; "
                    f"{suggestion(name, sheet.headings)}"
                )
        self.notes.append(
            f"Users are in the column {sheet.headings[self.places['user']]}, and arms in "
            f"{sheet.headings[self.places['arm']]}."
        )

    def rows(self) -> Iterator[tuple[int, int, int, list[str]]]:
        """Yield each row's line, person, arm and cells."""
        user, arm = self.places["user"], self.places["arm"]
        for line, row in self.sheet.rows(len(self.sheet.headings)):
            if not line % 20_000:
                self._progress(min(1, line / self.sheet.line_count), "Reading the log")
            if cells.is_missing(name := row[user].strip()):
                raise self.sheet.error(line, "the user is missing")
            if name not in self._people:
                self._people[name] = self.hasher.person(identifier(name))
                if self._forgotten and across_experiments(identifier(name)) in self._forgotten:
                    self.left_out.add(self._people[name])
            if self._people[name] in self.left_out:
                continue
            if (cell := row[arm]) not in self._spellings:
                self._spellings[cell] = self._arm(line, cell)
            yield line, self._people[name], self._spellings[cell], row

    def _arm(self, line: int, cell: str) -> int:
        """Return the number of the arm that a cell names, whatever its case."""
        label = normalize("NFKC", " ".join(identifier(cell.strip()).split()))
        label = "" if cells.is_missing(label) else label
        label = next((known for known in self.arms if known.casefold() == label.casefold()), label)
        if label and label not in self.arms and len(self.arms) == MAX_ARMS:
            heading = self.sheet.headings[self.places["arm"]]
            raise self.sheet.error(
                line, f"there are more than {MAX_ARMS} arms; is {heading} the right column?"
            )
        return self.arms.setdefault(label, len(self.arms)) if label else Event.NO_ARM

    def number(self, line: int, place: int, cell: str) -> float:
        """Return a cell's number, or NaN if it is empty."""
        if cells.is_missing(cell):
            return math.nan
        if cells.may_be_thousands(cell) and "commas" in self.sheet.kind:
            raise self.sheet.error(line, f"{cell!r} could be thousands or decimals; write it with no comma")
        if (value := cells.TRUTHS.get(cell.casefold(), cells.amount(cell))) is None or abs(value) > 1e12:
            raise self.sheet.error(
                line, f"the {self.sheet.headings[place]} {cell!r} is not a number up to 10¹²"
            )
        return value
