"""What an experiment has observed, as arrays: from its rows, or from its uploaded log."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from catalogues import storage
from catalogues.data import Array
from experiments.models import Event, Experiment

EARLIER, EXPOSURES = "earlier ", "exposures"
"""In a table of users: the prefix of a metric's earlier values, and the denominator of click-through."""

_ROW = np.dtype([("person", "i8"), ("kind", "i1"), ("arm", "i1"), ("at", "i8"), ("value", "f8")])


@dataclass(frozen=True)
class Events:
    """A log of events, with an array for each column of `Event`."""

    person: Array
    kind: Array
    arm: Array
    at: Array
    value: Array


@dataclass(frozen=True)
class Totals:
    """An uploaded table with a row for each user and arm."""

    person: Array
    arm: Array
    columns: dict[str, Array]


def metrics_among(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if not name.startswith(EARLIER) and name != EXPOSURES]


def read(experiment: Experiment) -> Events | Totals:
    """Return what the experiment has observed. An arm is given by its position in the design."""
    if (log := experiment.log) is None:
        names = _ROW.names or ()
        rows = np.fromiter(experiment.events.values_list(*names).iterator(20_000), _ROW)
        return Events(*(rows[name] for name in names))
    arrays, keys = storage.load_arrays(log["file"]), [arm.key for arm in experiment.design.arms]
    arrays["arm"] = np.array([*map(keys.index, log["arms"]), Event.NO_ARM], np.int8)[arrays["arm"]]
    if "table" in arrays:
        return Totals(arrays["person"], arrays["arm"], dict(zip(log["table"], arrays["table"], strict=True)))
    return Events(**arrays)
