"""A table of any report, as rows of text."""

from dataclasses import dataclass

from analysis import stats
from analysis.data.design import Layout
from analysis.sections import charts


@dataclass(frozen=True)
class Row:
    name: str
    cells: list[object]
    colour: str = ""
    note: str = ""
    """Stands in for the cells."""


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[Row]


def condition_row(design: Layout, levels: dict[str, str], *cells: object) -> Row:
    return Row(design.label(levels), list(cells), charts.colour(design, levels))


def not_estimable(name: str, result: stats.NotEstimable) -> Row:
    return Row(name, [], note=f"Not estimable, because {result.reason}.")
