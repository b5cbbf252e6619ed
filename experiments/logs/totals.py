"""Read a log with a row for each user."""

import math
import re
from array import array
from collections.abc import Sequence

import numpy as np

from catalogues.data import Array
from core.errors import InputError
from core.tables import Sheet, plain
from experiments.design import retention_day
from experiments.logs.reader import Log, Reader
from experiments.models import Event
from experiments.observations import EARLIER, EXPOSURES

_METRICS = {
    **dict.fromkeys(("click", "clicks"), "click_through"),
    **dict.fromkeys(("exposures", "impressions", "views"), EXPOSURES),
    **dict.fromkeys(("conversion", "converted", "convert", "purchased"), "conversion"),
    "revenue": "revenue",
}
_COUNTED = ("click_through", "conversion", "revenue")
_IDENTIFYING = re.compile(
    r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:id|uid|key|phone|zip|postcode|account.?number)$"
    r"|^column \d+$|^Unnamed: "
)
_MAX_COLUMNS, _MAX_REPEATS = 100, 0.01


def metric_of(heading: str) -> str:
    """Return the name of the metric that a column holds, or of its earlier values."""
    if earlier := re.fullmatch(r"(?i)(?:pre|earlier)[ _-](.+)|(.+)[ _-](?:before|pre)", heading):
        return EARLIER + metric_of(earlier[1] or earlier[2])
    if day := re.fullmatch(
        r"(?:retention|retained)(?:day|d)?0*([1-9]\d{0,2})|(?:day|d)0*([1-9]\d{0,2})retention", plain(heading)
    ):
        return f"retention_{int(day[1] or day[2])}"
    return _METRICS.get(plain(heading), " ".join(heading.split())[:200])


def _metric_columns(reader: Reader) -> dict[int, str]:
    """Return the metric in each column that may hold one, by the column's position."""
    sheet, skipped = reader.sheet, {reader.places.get(role) for role in ("user", "arm", "time", "id")}
    others = {place: heading for place, heading in enumerate(sheet.headings) if place not in skipped}
    names = {
        place: metric_of(heading) for place, heading in others.items() if not _IDENTIFYING.search(heading)
    }
    if unread := [heading for place, heading in others.items() if place not in names]:
        reader.notes.append(f"These columns look like ids, and were not read: {', '.join(unread)}.")
    if len(names) > _MAX_COLUMNS:
        raise sheet.header_error(f"there are more than {_MAX_COLUMNS} columns")
    if duplicates := [others[place] for place, name in names.items() if list(names.values()).count(name) > 1]:
        raise sheet.header_error(f"the columns {' and '.join(duplicates)} hold the same metric; rename one")
    return names


def _check_range(sheet: Sheet, place: int, name: str, values: Array, lines: Sequence[int]) -> None:
    if name == "conversion" or retention_day(name):
        wrong, rule = ~np.isin(values, (0, 1)) & ~np.isnan(values), "must be yes or no, or 1 or 0"
    else:
        wrong, rule = (values < 0) & (name in ("click_through", EXPOSURES)), "cannot be negative"
    if wrong.any():
        raise sheet.error(lines[int(wrong.argmax())], f"the {sheet.headings[place]} {rule}")


def _looks_like_ids(values: Array) -> bool:
    return len(values) > 20 and len(np.unique(values)) == len(values) and not (values % 1).any()


def read(reader: Reader) -> Log:
    sheet, names = reader.sheet, _metric_columns(reader)
    people, arms, lines = array("q"), array("b"), array("q")
    columns, faults = {place: array("d") for place in names}, dict[int, tuple[InputError, int]]()
    for line, person, arm, row in reader.rows():
        if arm == Event.NO_ARM:
            raise sheet.error(line, "the arm is missing")
        people.append(person)
        arms.append(arm)
        lines.append(line)
        for place, column in columns.items():
            try:
                column.append(reader.number(line, place, row[place].strip()))
            except InputError as error:
                column.append(math.nan)
                first, count = faults.get(place, (error, 0))
                faults[place] = first, count + 1
    table = {}
    for place, name in names.items():
        filled = int((~np.isnan(values := np.array(columns[place]))).sum())
        # A few words among numbers are mistakes; a few numbers among words are words.
        is_metric = retention_day(name) or name in _METRICS.values()
        if place in faults and (filled >= faults[place][1] or is_metric):
            raise faults[place][0]
        if place in faults or not filled:
            reader.notes.append(f"The column {sheet.headings[place]} holds no figures, and was passed over.")
            continue
        _check_range(sheet, place, name, values, lines)
        if name.removeprefix(EARLIER) not in _METRICS.values() and _looks_like_ids(values):
            reader.notes.append(f"The column {sheet.headings[place]} looks like ids, and was not kept.")
            continue
        if filled < len(values):
            # Many exports leave a cell empty where nothing happened, and then hold no zero at all.
            is_zero = name.removeprefix(EARLIER) in _COUNTED and not (values == 0).any()
            values, meaning = (np.nan_to_num(values), "zero") if is_zero else (values, "unknown, not as zero")
            reader.cautions.append(
                f"{len(values) - filled:,} empty cell(s) of {sheet.headings[place]} count as {meaning}."
            )
        table[name] = values
    if EXPOSURES not in table:  # clicks for each user are then no rate
        table = {name.replace("click_through", "clicks"): values for name, values in table.items()}
    if people and not table:
        raise InputError(f"{sheet.name} has no column of figures, and none of events.")
    kept = _first_rows(reader, np.array(people), np.array(arms), lines)
    arrays = {
        "person": np.array(people)[kept],
        "arm": np.array(arms)[kept],
        "table": np.array([column[kept] for column in table.values()]),
    }
    return Log(list(reader.arms), arrays, reader.notes, reader.cautions, list(table))


def _first_rows(reader: Reader, people: Array, arms: Array, lines: Sequence[int]) -> Array:
    """Mark each user's first row in each arm. Refuse a log in which many are repeated."""
    kept = np.zeros(len(people), bool)
    kept[np.unique(people ^ arms, return_index=True)[1]] = True
    if (repeats := int((~kept).sum())) > _MAX_REPEATS * len(kept):
        raise reader.sheet.error(
            lines[int(kept.argmin())],
            f"this user has a row already, as do {repeats - 1:,} more. "
            "Give one row for each user, or a column called event",
        )
    if repeats:
        reader.notes.append(f"{repeats:,} row(s) repeat a user in the same arm; the first counts.")
    return kept
