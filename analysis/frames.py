"""The only place where a study's rows become DataFrames."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from analysis.design import level_column
from analysis.exports import columns
from analysis.exports.dataset import Dataset
from studies.models import State
from studies.protocol.conditions import Levels
from studies.protocol.document import Factor
from studies.protocol.measures import Measure

_NAMED_BY = {"answers": "question", "scores": "construct"}


@dataclass(frozen=True)
class Frames:
    """Everybody in `participants`; in the other tables, only those who completed and are not excluded."""

    participants: pd.DataFrame
    tasks: pd.DataFrame
    answers: pd.DataFrame
    scores: pd.DataFrame
    waves: pd.DataFrame
    """Everybody's."""
    lists: pd.DataFrame
    """Only those that count: not a practice trial's, nor a version that the tester went on from."""
    wider: "Frames | None" = None
    """The same tables with those who are excluded or dropped out, if there are any."""
    _places: dict[str, dict[object, Any]] = field(default_factory=dict)

    def rows(self, measure: Measure) -> pd.DataFrame:
        """A measure's rows, with its value in `value`. Times are capped at the task's limit."""
        table = getattr(self, measure.table)
        if measure.table in _NAMED_BY:
            if measure.table not in self._places:
                self._places[measure.table] = table.groupby(["step", _NAMED_BY[measure.table]]).indices
            return table.iloc[self._places[measure.table].get((measure.step, measure.name), [])]
        table = table[table["step"].eq(measure.step) & table["completed"].notna()]
        if not measure.is_comparable:
            return table.assign(value=table[measure.name])
        values = table[measure.name].astype(float)
        if measure.kind == "time":
            values = values.clip(upper=table["time_limit_seconds"].astype(float))
        return table.assign(value=values)


def read(dataset: Dataset) -> Frames:
    names = {table: list(described) for table, described in columns.of_tables(dataset.design).items()}
    names["scores"].append("points")
    people = list(dataset.participants())
    analysed = {person["participant"] for person in people if person["analysed"]}
    wanted = {
        person["participant"] for person in people if person["state"] in (State.COMPLETED, State.EXPIRED)
    }
    names["counted_lists"] = [*names["lists"], "items", "catalogue_items", "completed"]

    def frame(table: str) -> pd.DataFrame:
        # Tuples, because a dict for each of a large study's answers would take several times the memory.
        rows = [
            tuple(map(row.get, names[table]))
            for row in getattr(dataset, table)()
            if row["participant"] in wanted and not row["practice"] and row.get("outcome") != "not_shown"
        ]
        return pd.DataFrame(rows, columns=names[table], dtype=object)

    everybody = pd.DataFrame(people, columns=names["participants"], dtype=object)
    waves = pd.DataFrame(list(dataset.waves()), columns=names["waves"], dtype=object)
    tables = [frame(table) for table in ("tasks", "answers", "scores", "counted_lists")]
    wider = Frames(everybody, tables[0], tables[1], tables[2], waves, tables[3])
    if wanted == analysed:
        return wider
    tasks, answers, scores, lists = (table[table["participant"].isin(analysed)] for table in tables)
    return Frames(everybody, tasks, answers, scores, waves, lists, wider)


def count_of(rows: pd.DataFrame, column: str, value: object) -> int:
    return int((rows[column] == value).sum())


def by_condition(
    table: pd.DataFrame, factors: list[Factor], expected: list[Levels]
) -> list[tuple[Levels, pd.DataFrame]]:
    """The rows of each expected condition, and then of any other that an earlier version had."""
    places = {tuple(levels.get(f.key) for f in factors): list[int]() for levels in expected}
    for place, row in enumerate(table[[level_column(factor.key) for factor in factors]].to_numpy()):
        places.setdefault(tuple(level if isinstance(level, str) else None for level in row), []).append(place)
    return [
        ({f.key: level for f, level in zip(factors, key, strict=True) if level}, table.iloc[rows])
        for key, rows in places.items()
    ]
