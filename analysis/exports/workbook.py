"""The export as one XLSX workbook, written row by row."""

from datetime import datetime
from pathlib import Path
from typing import Any

import xlsxwriter

from analysis.data.dataset import Dataset
from analysis.exports import tables
from core.background.jobs import Progress
from core.errors import InputError
from core.files import scratch

_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384
_MOST_CHARACTERS = 32_767  # in UTF-16 units, of which an emoji takes two


def write(dataset: Dataset, folder: Path, progress: Progress) -> list[Path]:
    path, long_texts = folder / "export.xlsx", list[list[object]]()
    options = {
        "constant_memory": True,
        "remove_timezone": True,
        "use_zip64": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss.000",
    }
    with scratch.folder() as rows, xlsxwriter.Workbook(path, options | {"tmpdir": rows}) as book:
        for table in tables.with_progress(dataset, progress):
            _add_table(book, table.name, table.header, table.rows(), long_texts)
        if long_texts:
            _add_table(book, "long_texts", ["text", "part", "content"], long_texts, [])
    return [path]


def _add_table(book: Any, name: str, header: list[str], rows: Any, long_texts: list[list[object]]) -> None:
    """Write a table. Rows that overflow a sheet go to NAME_2, and texts too long for a cell to long_texts."""
    if len(header) > _MOST_COLUMNS:
        raise InputError(f"The table {name} has more columns than a workbook can hold. Use CSV.")

    def start(title: str) -> Any:
        sheet = book.add_worksheet(title)
        sheet.freeze_panes(1, 0)
        for column, heading in enumerate(header):
            sheet.write_string(0, column, heading)
        return sheet

    sheet = start(name)
    for count, row in enumerate(rows):
        part, line = divmod(count, _MOST_ROWS - 1)
        if part and not line:
            sheet = start(f"{name}_{part + 1}")
        for column, value in enumerate(row):
            if isinstance(value, str | list):
                _write_text(sheet, line + 1, column, _fitting(tables.as_text(value), long_texts))
            elif isinstance(value, datetime):
                sheet.write_datetime(line + 1, column, value)
            elif value is not None:
                sheet.write_number(line + 1, column, float(value))


def _fitting(text: str, long_texts: list[list[object]]) -> str:
    """Return the text if a cell can hold it. Otherwise add it to `long_texts`, and return a pointer."""
    step = _MOST_CHARACTERS // 2
    if len(text) <= step or len(text.encode("utf-16-le")) <= 2 * _MOST_CHARACTERS:
        return text
    number = len({row[0] for row in long_texts}) + 1
    long_texts += [[number, at // step + 1, text[at : at + step]] for at in range(0, len(text), step)]
    return f"[Text {number} of the sheet long_texts]"


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
        sheet.write_rich_string(row, column, *text[:2], text[2:])
    elif text:
        sheet.write_string(row, column, text)
