"""The export as one CSV file for each table."""

from pathlib import Path

from analysis.data.dataset import Dataset
from analysis.exports import tables
from core.background.jobs import Progress, no_progress
from core.files.downloads import write_csv


def write(dataset: Dataset, folder: Path, progress: Progress = no_progress) -> list[Path]:
    return [write_table(table, folder) for table in tables.with_progress(dataset, progress)]


def write_table(table: tables.Table, folder: Path) -> Path:
    path = folder / f"{table.name}.csv"
    # Excel reads UTF-8 only after a byte-order mark. Other readers may glue the mark to the first
    # column's name, which is why that column is `study`, not one that scripts need.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_csv(file, table.header, table.rows())
    return path
