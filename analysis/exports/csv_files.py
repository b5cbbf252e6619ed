from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from analysis.exports import columns, wide
from analysis.exports.dataset import Dataset, Row
from core.downloads import write_csv
from core.jobs import Progress, no_progress

_CODEBOOK = ("study", "table", "step", "variable", "description", "type", "coding")


def write(dataset: Dataset, folder: Path, progress: Progress = no_progress) -> list[Path]:
    described = columns.of_tables(dataset.design)
    tables: dict[str, tuple[Collection[str], Iterable[Row]]] = {
        **{name: (own, getattr(dataset, name)()) for name, own in described.items()},
        "wide": ([*described["participants"], *wide.measure_columns(dataset)], wide.rows(dataset)),
        "codebook": (_CODEBOOK, ({"study": dataset.study.slug, **row} for row in _codebook(dataset))),
    }
    for done, (name, (header, rows)) in enumerate(tables.items()):
        progress(done / len(tables), f"Writing {name}.csv")
        # Excel reads UTF-8 only after a byte-order mark. Other readers may glue the mark to the first
        # column's name, which is why that column is `study`, not one that scripts need.
        with (folder / f"{name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            cells = ([row.get(column) for column in header] for row in rows)
            write_csv(file, columns.headings(header).values(), cells)
    return [folder / f"{name}.csv" for name in tables]


def _codebook(dataset: Dataset) -> Iterator[Row]:
    for table, described in columns.of_tables(dataset.design).items():
        for name, heading in columns.headings(described).items():
            yield {"table": table, "variable": heading, "description": described[name]}
    measures = [(str(m.table), m.name, m) for m in dataset.design.measures.values() if m.table != "tasks"]
    measures += [("wide", name, measure) for name, measure in wide.measure_columns(dataset).items()]
    for table, name, m in measures:
        described_as = {"description": m.title, "type": m.kind, "coding": m.coding}
        yield {"table": table, "step": m.step, "variable": name, **described_as}
