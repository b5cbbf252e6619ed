"""The formats that a table may come in. Each has a module that recognises it and yields its rows."""

from collections.abc import Sequence

from core.files import text
from core.tables.sources import delimited, json_lines, trec, workbook
from core.tables.sources.base import Source


def open_source(content: bytes, name: str, trec_headings: Sequence[str] = ()) -> Source:
    """Choose the format by what the file holds, whatever its name ends in."""
    if workbook.recognises(content):
        return workbook.Workbook(content, name)
    decoded, warning = text.decode(content, name)
    warnings = [warning] if warning else []
    if json_lines.recognises(decoded):
        return json_lines.JsonLines(decoded, name, warnings)
    if trec_headings and trec.recognises(decoded, len(trec_headings)):
        return trec.Trec(decoded, name, warnings, trec_headings)
    return delimited.Delimited(decoded, name, warnings)
