"""Reading a past experiment's table: a row for each event, or for each user."""

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

import numpy as np

from catalogues.data import Array
from core import clock
from core.errors import InputError
from core.jobs import Progress
from core.specs import suggestion
from core.tables import Sheet, cells, identifier, plain
from core.tables.dates import DateOrder, Dates
from core.uploads import Upload
from experiments.design import MOST_ARMS, retention_day
from experiments.hashing import Hasher
from experiments.intake import EARLIEST, KINDS
from experiments.models import Event

EARLIER, EXPOSURES = "earlier ", "exposures"

_ROLES = {
    "user": (
        "user",
        "user id",
        "uid",
        "visitor",
        "visitor id",
        "customer",
        "customer id",
        "player",
        "player id",
    ),
    "arm": (
        "arm",
        "variant",
        "variation",
        "version",
        "group",
        "test group",
        "bucket",
        "treatment",
        "condition",
    ),
    "type": ("event", "type", "event type", "event name", "action"),
    "time": ("time", "timestamp", "date", "datetime", "event time", "at"),
    "value": ("value", "revenue", "amount"),
    "id": ("id", "event id"),
}
_METRICS = {
    **dict.fromkeys(("click", "clicks"), "click_through"),
    **dict.fromkeys(("exposures", "impressions", "views"), EXPOSURES),
    **dict.fromkeys(("conversion", "converted", "convert", "purchased"), "conversion"),
    "revenue": "revenue",
}
_COUNTED = ("click_through", "conversion", "revenue")
_KINDS = KINDS | {"impression": KINDS["exposure"], "view": KINDS["exposure"]}
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_DAY = 86_400
_IDENTIFYING = re.compile(
    r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:id|uid|key|phone|zip|postcode|account.?number)$|^column "
    r"\d+$|^Unnamed: "
)
_MOST_COLUMNS, _MOST_REPEATS = 100, 0.01


@dataclass
class Log:
    arms: list[str]
    """As the file names them."""
    arrays: dict[str, Array]
    notes: list[str]
    cautions: list[str]
    table: list[str] = field(default_factory=list)
    """For a row for each user, the columns."""


def metric_of(heading: str) -> str:
    """The name of the metric that a column holds, or of its earlier values."""
    if earlier := re.fullmatch(r"(?i)(?:pre|earlier)[ _-](.+)|(.+)[ _-](?:before|pre)", heading):
        return EARLIER + metric_of(earlier[1] or earlier[2])
    if day := re.fullmatch(
        r"(?:retention|retained)(?:day|d)?0*([1-9]\d{0,2})|(?:day|d)0*([1-9]\d{0,2})retention", plain(heading)
    ):
        return f"retention_{int(day[1] or day[2])}"
    return _METRICS.get(plain(heading), " ".join(heading.split())[:200])


class _Reader:
    def __init__(self, upload: Upload, named: dict[str, str], hasher: Hasher, progress: Progress) -> None:
        known = [*filter(None, named.values()), *(name for names in _ROLES.values() for name in names)]
        self.sheet = sheet = Sheet(*upload, known, has_header=True)
        self._hasher, self._progress, self._people = hasher, progress, dict[str, int]()
        self.arms, self._spellings, self.notes = dict[str, int](), dict[str, int](), sheet.warnings
        self.cautions: list[str] = []
        headings, self.places = [plain(heading) for heading in sheet.headings], dict[str, int]()
        for role, usual in _ROLES.items():
            wanted = map(plain, [named[role]] if named.get(role) else usual)
            if found := [
                headings.index(name)
                for name in wanted
                if name in headings and headings.index(name) not in self.places.values()
            ]:
                self.places[role] = found[0]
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

    @property
    def has_events(self) -> bool:
        """A column called type may as well hold a user's kind of device."""
        if (place := self.places.get("type")) is None:
            return False
        first = next((row[place] for _, row in self.sheet.rows(place + 1)), "")
        return plain(self.sheet.headings[place]).startswith("event") or first.strip().casefold() in _KINDS

    def rows(self) -> Iterator[tuple[int, int, int, list[str]]]:
        """Each row's line, person, arm and cells."""
        user, arm = self.places["user"], self.places["arm"]
        for line, row in self.sheet.rows(len(self.sheet.headings)):
            if not line % 20_000:
                self._progress(min(1, line / self.sheet.line_count), "Reading the log")
            if cells.is_missing(name := row[user].strip()):
                raise self.sheet.error(line, "the user is missing")
            if name not in self._people:
                self._people[name] = self._hasher.person(identifier(name))
            if (cell := row[arm]) not in self._spellings:
                self._spellings[cell] = self._arm(line, cell)
            yield line, self._people[name], self._spellings[cell], row

    def _arm(self, line: int, cell: str) -> int:
        """Whatever its case."""
        label = normalize("NFKC", " ".join(identifier(cell.strip()).split()))
        label = "" if cells.is_missing(label) else label
        label = next((known for known in self.arms if known.casefold() == label.casefold()), label)
        if label and label not in self.arms and len(self.arms) == MOST_ARMS:
            heading = self.sheet.headings[self.places["arm"]]
            raise self.sheet.error(
                line, f"there are more than {MOST_ARMS} arms; is {heading} the right column?"
            )
        return self.arms.setdefault(label, len(self.arms)) if label else Event.NO_ARM

    def number(self, line: int, place: int, cell: str) -> float:
        if cells.is_missing(cell):
            return math.nan
        if cells.may_be_thousands(cell) and "commas" in self.sheet.kind:
            raise self.sheet.error(line, f"{cell!r} could be thousands or decimals; write it with no comma")
        if (value := _WORDS.get(cell.casefold(), cells.amount(cell))) is None or abs(value) > 1e12:
            raise self.sheet.error(
                line, f"the {self.sheet.headings[place]} {cell!r} is not a number up to 10¹²"
            )
        return value

    def events(self, order: DateOrder) -> Log:
        if "time" not in self.places:
            raise self.sheet.header_error("a log of events needs a column called time")
        made: dict[str, array[Any]] = {
            name: array(code)
            for name, code in zip(("person", "kind", "arm", "at", "value", "id"), "qbbddq", strict=True)
        }
        dates, places, unused = Dates(self.sheet.error, order), self.places, 0
        # A date whose day and month are still in doubt may lie up to a year ahead.
        latest = clock.now().timestamp() + 366 * _DAY
        for line, person, arm, row in self.rows():
            if (kind := _KINDS.get(word := row[places["type"]].strip().casefold())) is None:
                raise self.sheet.error(line, f"the event {word!r} is none of {', '.join(KINDS)}")
            at = dates.read(line, row[places["time"]].strip(), len(made["at"]))
            value = (
                0.0
                if kind != Event.Kind.REVENUE
                else self.number(line, places["value"], row[places["value"]].strip())
                if "value" in places
                else math.nan
            )
            if math.isnan(at) or math.isnan(value):
                raise self.sheet.error(
                    line, "the time is missing" if math.isnan(at) else "revenue needs a value"
                )
            if not EARLIEST.timestamp() <= at <= latest:
                raise self.sheet.error(
                    line, "the time is before the year 2000, or in the future; write it like 2024-01-31 18:30"
                )
            named = row[places["id"]].strip() if "id" in places else ""
            digest = line if cells.is_missing(named) else self._hasher.event(f"{kind} {named}")
            unused += (
                kind == Event.Kind.CONVERSION and "value" in places and bool(row[places["value"]].strip())
            )
            for column, own in zip(
                made.values(),
                (person, kind, arm if kind == Event.Kind.EXPOSURE else Event.NO_ARM, at, value, digest),
                strict=True,
            ):
                column.append(own)
        for place, at in dates.corrections().items():
            made["at"][place] = at
        arrays = {name: np.array(column) for name, column in made.items()}
        arrays["at"] = np.rint(1_000 * arrays["at"]).astype(np.int64)
        first = np.sort(np.unique(arrays["person"] ^ arrays.pop("id"), return_index=True)[1])
        if repeats := len(made["at"]) - len(first):
            self.notes.append(f"{repeats:,} row(s) repeat a user’s event id, and count once.")
        if unused:
            self.cautions.append(
                f"{unused:,} conversion(s) have an amount, which is not used. Only revenue events "
                f"are revenue."
            )
        first = self._without_strays(first, arrays["at"])
        if len(first) and not (arrays["arm"] >= 0).any():
            raise InputError(
                f"{self.sheet.name} has no exposure with an arm, so no user is in the experiment."
            )
        return Log(
            list(self.arms),
            {name: column[first] for name, column in arrays.items()},
            self.notes,
            self.cautions,
        )

    def _without_strays(self, rows: Array, times: Array) -> Array:
        """The last event is taken for the log's end, so one wrong date would make everybody seem to have
        left."""
        ordered = np.sort(times[rows])
        tail = ordered[len(ordered) - 1 - len(ordered) // 100 :]
        if not len(gaps := np.flatnonzero(np.diff(tail) > 7 * 1_000 * _DAY)):
            return rows
        kept = rows[times[rows] <= tail[gaps[0]]]
        self.cautions.append(
            f"{len(rows) - len(kept):,} event(s) lie over a week after all the others, and were left out."
        )
        return kept

    def totals(self) -> Log:
        sheet, skipped = self.sheet, {self.places.get(role) for role in ("user", "arm", "time", "id")}
        others = {place: heading for place, heading in enumerate(sheet.headings) if place not in skipped}
        names = {
            place: metric_of(heading) for place, heading in others.items() if not _IDENTIFYING.search(heading)
        }
        if unread := [heading for place, heading in others.items() if place not in names]:
            self.notes.append(f"These columns look like ids, and were not read: {', '.join(unread)}.")
        if len(names) > _MOST_COLUMNS:
            raise sheet.header_error(f"there are more than {_MOST_COLUMNS} columns")
        if twins := [others[place] for place, name in names.items() if list(names.values()).count(name) > 1]:
            raise sheet.header_error(f"the columns {' and '.join(twins)} hold the same metric; rename one")
        people, arms, lines = array("q"), array("b"), array("q")
        columns, faults = {place: array("d") for place in names}, dict[int, tuple[InputError, int]]()
        for line, person, arm, row in self.rows():
            if arm == Event.NO_ARM:
                raise sheet.error(line, "the arm is missing")
            people.append(person)
            arms.append(arm)
            lines.append(line)
            for place, column in columns.items():
                try:
                    column.append(self.number(line, place, row[place].strip()))
                except InputError as error:
                    column.append(math.nan)
                    first, count = faults.get(place, (error, 0))
                    faults[place] = first, count + 1
        table = {}
        for place, name in names.items():
            given = int((~np.isnan(values := np.array(columns[place]))).sum())
            # A few words among numbers are mistakes; a few numbers among words are words.
            if place in faults and (
                given >= faults[place][1] or retention_day(name) or name in _METRICS.values()
            ):
                raise faults[place][0]
            if place in faults or not given:
                self.notes.append(
                    f"The column {sheet.headings[place]} holds no figures, and was passed over."
                )
                continue
            is_share = name == "conversion" or retention_day(name)
            wrong = (
                ~np.isin(values, (0, 1)) & ~np.isnan(values)
                if is_share
                else (values < 0) & (name in ("click_through", EXPOSURES))
            )
            if wrong.any():
                raise sheet.error(
                    lines[int(wrong.argmax())],
                    f"the {sheet.headings[place]} "
                    + ("must be yes or no, or 1 or 0" if is_share else "cannot be negative"),
                )
            if (
                name.removeprefix(EARLIER) not in _METRICS.values()
                and given > 20
                and len(np.unique(values)) == given
                and not (values % 1).any()
            ):
                self.notes.append(f"The column {sheet.headings[place]} looks like ids, and was not kept.")
                continue
            if given < len(values):
                # Many exports leave a cell empty where nothing happened, and then hold no zero at all.
                is_zero = name.removeprefix(EARLIER) in _COUNTED and not (values == 0).any()
                values, meaning = (
                    (np.nan_to_num(values), "zero") if is_zero else (values, "unknown, not as zero")
                )
                self.cautions.append(
                    f"{len(values) - given:,} empty cell(s) of {sheet.headings[place]} count as {meaning}."
                )
            table[name] = values
        if EXPOSURES not in table:  # clicks for each user are then no rate
            table = {name.replace("click_through", "clicks"): values for name, values in table.items()}
        if people and not table:
            raise InputError(f"{sheet.name} has no column of figures, and none of events.")
        kept = self._once_each(np.array(people), np.array(arms), lines)
        arrays = {
            "person": np.array(people)[kept],
            "arm": np.array(arms)[kept],
            "table": np.array([own[kept] for own in table.values()]),
        }
        return Log(list(self.arms), arrays, self.notes, self.cautions, list(table))

    def _once_each(self, people: Array, arms: Array, lines: Any) -> Array:
        kept = np.zeros(len(people), bool)
        kept[np.unique(people ^ arms, return_index=True)[1]] = True
        if (repeats := int((~kept).sum())) > _MOST_REPEATS * len(kept):
            raise self.sheet.error(
                lines[int(kept.argmin())],
                f"this user has a row already, as do {repeats - 1:,} more. Give one row for each "
                f"user, or a column called event",
            )
        self.notes += [f"{repeats:,} row(s) repeat a user in the same arm; the first counts."] * bool(repeats)
        return kept


def read(
    upload: Upload,
    hasher: Hasher,
    progress: Progress,
    user: str = "",
    arm: str = "",
    date_order: DateOrder = "auto",
) -> Log:
    """`user` and `arm` name those columns, where their headings are not the usual ones."""
    reader = _Reader(upload, {"user": user, "arm": arm}, hasher, progress)
    log = reader.events(date_order) if reader.has_events else reader.totals()
    if len(log.arms) < 2:
        raise InputError(f"{upload.name} has {len(log.arms)} arm(s), and an experiment needs two.")
    return log
