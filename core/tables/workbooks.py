"""The cells of an XLSX file, as text."""

import io
import re
from datetime import date, time
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from core.errors import InputError
from core.files import archives
from core.tables.cells import storable

MAX_UNPACKED_BYTES = 300 * 2**20
MAX_CELLS = 20_000_000

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*?\s)?r=["']([A-Za-z]+)(\d+)["'][^>]*(?<!/)>""")


def is_workbook(members: list[archives.Member]) -> bool:
    return any(member.file_name == "workbook.xml" for member in members)


def read(content: bytes, name: str) -> tuple[list[list[str]], list[str]]:
    """The rows of the first visible sheet that has any, and warnings."""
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
