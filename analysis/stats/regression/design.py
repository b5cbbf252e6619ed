"""The regression models' design matrix, which has a free mean in every cell."""

from dataclasses import dataclass

import numpy as np

from analysis.stats.data.sample import Rows, Sample, size_of
from analysis.stats.data.scales import Floats
from analysis.stats.inference.hypotheses import require_every_cell
from analysis.stats.results import NotEstimableError

_MOST_ENTRIES = 30_000_000


@dataclass(frozen=True)
class DesignMatrix:
    """The cells' columns, then those of the adjustments at a standard deviation of 1."""

    x: Floats
    cell_count: int
    places: dict[str, list[int]]
    """Each adjustment's columns."""
    units: dict[int, tuple[str, float]]
    """Each such column's label, and what it was divided by."""
    warnings: list[str]

    def covariate_columns(self, rows: Rows) -> list[int]:
        names = [name for name in self.places if not rows.adjustments[name].is_period]
        return [column for name in names for column in self.places[name]]


def design_matrix(sample: Sample, rows: Rows) -> DesignMatrix:
    """Build the matrix of these rows, without any column that the ones before it determine."""
    require_every_cell(sample)
    count = size_of(sample.factors)
    require_room(len(rows.values) * count)
    x, places, units, warnings = np.eye(count)[sample.cells_of(rows)], dict[str, list[int]](), {}, []
    for name, adjustment in rows.adjustments.items():
        for label, column in zip(adjustment.labels, adjustment.columns.T, strict=True):
            unit = float(column.std()) or 1.0
            scaled = (column - column.mean()) / unit
            if (scaled - x @ np.linalg.solve(x.T @ x, x.T @ scaled)).std() > 1e-5:
                places.setdefault(name, []).append(x.shape[1])
                units[x.shape[1]] = label, unit
                x = np.column_stack([x, scaled])
        if len(places.get(name, ())) < _independent_columns(adjustment.columns):
            extent = "not fully" if name in places else "not"
            warnings.append(
                f"The conditions or other covariates determine {name}, so the results are {extent} adjusted "
                "for it, and its effect may be mixed up with theirs."
            )
    return DesignMatrix(x, count, places, units, warnings)


def _independent_columns(columns: Floats) -> int:
    """Count them, because averaging a person's trials can make one period's column repeat another's."""
    centred = columns - columns.mean(axis=0)
    sizes = np.linalg.svd(centred, compute_uv=False)
    return int((sizes > 1e-5 * sizes.max()).sum())


def require_room(entries: int) -> None:
    if entries > _MOST_ENTRIES:
        raise NotEstimableError("the model has too many conditions for this many rows")
