"""Read a log with a row for each event."""

import math
from array import array
from typing import Any

import numpy as np

from catalogues.data import Array
from core import clock
from core.errors import InputError
from core.tables import cells, plain
from core.tables.dates import DateOrder, Dates
from experiments.intake import EARLIEST, KINDS
from experiments.logs.reader import Log, Reader
from experiments.models import Event

_KINDS = KINDS | {"impression": KINDS["exposure"], "view": KINDS["exposure"]}
_DAY = 86_400


def recognises(reader: Reader) -> bool:
    """Tell whether the log is one of events. A column called type may as well hold a kind of device."""
    if (place := reader.places.get("type")) is None:
        return False
    first = next((row[place] for _, row in reader.sheet.rows(place + 1)), "")
    return plain(reader.sheet.headings[place]).startswith("event") or first.strip().casefold() in _KINDS


def read(reader: Reader, order: DateOrder) -> Log:
    if "time" not in reader.places:
        raise reader.sheet.header_error("a log of events needs a column called time")
    type_codes = {"person": "q", "kind": "b", "arm": "b", "at": "d", "value": "d", "id": "q"}
    columns: dict[str, array[Any]] = {name: array(code) for name, code in type_codes.items()}
    dates, places, unused_amounts = Dates(reader.sheet.error, order), reader.places, 0
    # A date whose day and month are still in doubt may lie up to a year ahead.
    latest = clock.now().timestamp() + 366 * _DAY
    for line, person, arm, row in reader.rows():
        if (kind := _KINDS.get(word := row[places["type"]].strip().casefold())) is None:
            raise reader.sheet.error(line, f"the event {word!r} is none of {', '.join(KINDS)}")
        at = dates.read(line, row[places["time"]].strip(), len(columns["at"]))
        amount, value = row[places["value"]].strip() if "value" in places else "", 0.0
        if kind == Event.Kind.REVENUE:
            value = reader.number(line, places["value"], amount) if amount else math.nan
        if math.isnan(at):
            raise reader.sheet.error(line, "the time is missing")
        if math.isnan(value):
            raise reader.sheet.error(line, "revenue needs a value")
        if not EARLIEST.timestamp() <= at <= latest:
            raise reader.sheet.error(
                line, "the time is before the year 2000, or in the future; write it like 2024-01-31 18:30"
            )
        event_id = row[places["id"]].strip() if "id" in places else ""
        digest = line if cells.is_missing(event_id) else reader.hasher.event(f"{kind} {event_id}")
        if kind == Event.Kind.CONVERSION and amount:
            unused_amounts += 1
        event = person, kind, arm if kind == Event.Kind.EXPOSURE else Event.NO_ARM, at, value, digest
        for column, entry in zip(columns.values(), event, strict=True):
            column.append(entry)
    for place, at in dates.corrections().items():
        columns["at"][place] = at
    arrays = {name: np.array(column) for name, column in columns.items()}
    arrays["at"] = np.rint(1_000 * arrays["at"]).astype(np.int64)
    first = np.sort(np.unique(arrays["person"] ^ arrays.pop("id"), return_index=True)[1])
    if repeats := len(columns["at"]) - len(first):
        reader.notes.append(f"{repeats:,} row(s) repeat a user’s event id, and count once.")
    if unused_amounts:
        reader.cautions.append(
            f"{unused_amounts:,} conversion(s) have an amount, which is not used. "
            "Only revenue events are revenue."
        )
    first = _without_late_outliers(reader, first, arrays["at"])
    if len(first) and not (arrays["arm"] >= 0).any():
        raise InputError(f"{reader.sheet.name} has no exposure with an arm, so no user is in the experiment.")
    kept = {name: column[first] for name, column in arrays.items()}
    return Log(list(reader.arms), kept, reader.notes, reader.cautions)


def _without_late_outliers(reader: Reader, rows: Array, times: Array) -> Array:
    """Drop stray late events. A log ends at its last, so one would make everybody seem to have left."""
    ordered = np.sort(times[rows])
    tail = ordered[len(ordered) - 1 - len(ordered) // 100 :]
    if not len(gaps := np.flatnonzero(np.diff(tail) > 7 * 1_000 * _DAY)):
        return rows
    kept = rows[times[rows] <= tail[gaps[0]]]
    reader.cautions.append(
        f"{len(rows) - len(kept):,} event(s) lie over a week after all the others, and were left out."
    )
    return kept
