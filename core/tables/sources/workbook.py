"""Excel workbooks (XLSX), with every cell as text."""

import io
import re
from datetime import date, time
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from core.errors import InputError
from core.files import archives
from core.tables.cells import storable
from core.tables.sources.base import Rows, Source

MAX_UNPACKED_BYTES = 300 * 2**20
MAX_CELLS = 20_000_000

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*?\s)?r=["']([A-Za-z]+)(\d+)["'][^>]*(?<!/)>""")


def is_workbook(members: list[archives.Member]) -> bool:
    return any(member.file_name == "workbook.xml" for member in members)


def recognises(content: bytes) -> bool:
    return archives.is_zip(content) or content.startswith(_OLD_EXCEL)


class Workbook(Source):
    unit = "row"

    def __init__(self, content: bytes, name: str) -> None:
        self._rows, warnings = _first_sheet(content, name)
        super().__init__(name, warnings)
        self.line_count = max(len(self._rows), 1)

    def kind(self, separator: str) -> str:
        return "an Excel workbook"

    def rows(self, separator: str, after: int) -> Rows:
        return enumerate(self._rows[after:], start=after + 1)


def _first_sheet(content: bytes, name: str) -> tuple[list[list[str]], list[str]]:
    """Return the rows of the first visible sheet that has any, and warnings."""
    if content.startswith(_OLD_EXCEL):
        raise InputError(
            f"{name} is an old Excel file, or has a password. Save it as XLSX or CSV, with none."
        )
    _check_size(archives.in_zip(io.BytesIO(content), name), name)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = (
            book.get_sheet_by_name(sheet.name)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        )
        filled = [sheet for sheet in sheets if sheet.height]
        rows = filled[0].to_python(skip_empty_area=False) if filled else []
    except CalamineError as error:
        raise InputError(f"{name} is not a readable workbook ({error}). Save it again, or as CSV.") from error
    warnings = []
    if len(filled) > 1:
        others = ", ".join(repr(sheet.name) for sheet in filled[1:])
        warnings.append(f"{name}: only the first sheet, {filled[0].name!r}, was read, and not {others}.")
    return [[_text(value) for value in row] for row in rows], warnings


def _check_size(members: list[archives.Member], name: str) -> None:
    if not is_workbook(members):
        raise InputError(f"{name} is a zip, but not an XLSX workbook. Give the table itself, as CSV or XLSX.")
    if sum(member.size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB. Save it as CSV.")
    # The library fills a sheet's whole rectangle, so one stray cell far away would use up the memory.
    total = 0
    for member in (each for each in members if each.file_name.endswith(".xml")):
        columns, height = set[bytes](), 0
        for cell in _FILLED_CELL.finditer(member.read(MAX_UNPACKED_BYTES)):
            columns.add(cell[1].upper())
            height = max(height, int(cell[2][:9]))
        last = max(columns, key=lambda letters: (len(letters), letters), default=b"")[:9]
        total += height * sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))
        if total > MAX_CELLS:
            raise InputError(
                f"{name} reaches to column {last.decode()} and row {height}, past the limit of {MAX_CELLS:,} "
                "cells. Delete any stray cell out there, or save it as CSV."
            )


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return value.isoformat() if isinstance(value, date | time) else storable(str(value))
