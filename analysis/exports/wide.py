"""One row per participant, with a column for each measure under each within condition."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from analysis.design import Design
from analysis.exports.dataset import Dataset, Row
from studies.protocol import conditions
from studies.protocol.measures import Measure


def _column(design: Design, measure: Measure, levels: Mapping[str, str]) -> str:
    within = (levels[f.key] for f in design.factors if f.design == "within" and f.key in levels)
    return ".".join([measure.full_name, *within])


def measure_columns(dataset: Dataset) -> dict[str, Measure]:
    return {
        _column(dataset.design, measure, levels): dataset.design.measures[measure.full_name]
        for design in (Design([version.protocol]) for version in dataset.versions)
        for measure in design.measures.values()
        for levels in conditions.cross(design.within(measure.step))
    }


def rows(dataset: Dataset) -> Iterator[Row]:
    design, values = dataset.design, defaultdict[str, Row](dict)

    def put(row: Row, name: str, value: object, table: str) -> None:
        if row["practice"]:
            return
        if (measure := design.measures.get(f"{row['step']}.{name}")) and measure.table == table:
            values[row["participant"]][_column(design, measure, design.levels_in(row))] = value

    for row in dataset.tasks():
        for name, value in row.items():
            put(row, name, value, "tasks")
    for row in dataset.answers():
        put(row, row["question"], row["value"], "answers")
    for row in dataset.scores():
        put(row, row["construct"], row["value"], "scores")
    for person in dataset.participants():
        yield {**person, **values[person["participant"]]}
