"""Read a catalogue's items, ratings and pictures."""

from pathlib import Path

from catalogues.data import Ratings, Source
from catalogues.importing import columns, files, items, movielens, pictures, ratings
from catalogues.importing.settings import Settings
from core.background.jobs import Progress, no_progress


def read(inputs: files.Files, settings: Settings, progress: Progress = no_progress) -> Source:
    """Read and check all the files, before anything is stored."""
    progress(0.02, "Reading the items")
    item_table, rating_table = columns.assign_roles(inputs.items, inputs.ratings, settings)
    is_movielens = (
        movielens.has_its_headings(item_table.sheet.headings) or inputs.items.file_name.lower() == "u.item"
    )
    item_list = items.read(item_table, is_movielens)
    rated, warnings = Ratings.none(), [*inputs.warnings, *item_table.sheet.warnings]
    if rating_table:
        sheet = rating_table.sheet

        def report(line: int) -> None:
            progress(0.1 + 0.7 * min(1, line / sheet.line_count), f"Reading the ratings: {line:,} so far")

        progress(0.1, "Reading the ratings")
        scale = movielens.SCALE if is_movielens and settings.feedback == "auto" else None
        rated, notes = ratings.read(rating_table, [item.key for item in item_list], settings, scale, report)
        warnings += [*sheet.warnings, *notes]
    progress(0.8, "Preparing the pictures")
    item_list, notes = pictures.attach(item_list, inputs.pictures)
    names = " and ".join(member.file_name for member in (inputs.items, inputs.ratings) if member)
    credit = settings.credit.strip() or (movielens.CREDIT if is_movielens else f"Imported from {names}")
    roles = {
        name: {column.heading: column.role for column in table.columns}
        for name, table in (("items", item_table), ("ratings", rating_table))
        if table
    }
    return Source(item_list, rated, credit, warnings=[*warnings, *notes], columns=roles)


def read_path(path: Path) -> Source:
    """Read a folder, zip or table, and guess every setting."""
    return read(files.locate(files.InputPath(path)), Settings())
