"""JSON Lines: one object on each line, whose keys are the headings."""

import json
import re
from collections.abc import Iterator
from typing import Any

from core.errors import InputError
from core.tables.cells import storable
from core.tables.sources.base import Rows, TextSource

_ARRAY = re.compile(r"\s*\[\s*\{")
# Also below a stray first line, which is then refused: as CSV, the objects would be misread.
# Qualtrics has a row of "ImportId" objects in its CSV files.
_OBJECT = re.compile(r'\s*+(.*\n){0,2}[ \t]*\{\s*"(?!ImportId")[^"\n]*"\s*:')


def recognises(text: str) -> bool:
    return bool(_ARRAY.match(text[:1_000]) or _OBJECT.match(text[:1_000]))


class JsonLines(TextSource):
    def __init__(self, text: str, name: str, warnings: list[str]) -> None:
        if _ARRAY.match(text):
            raise InputError(
                f"{name} is one JSON array. Save it as JSON Lines, with one object on each line."
            )
        super().__init__(text, name, warnings)
        self._keys = list({key: None for _, record in self._records() for key in record})
        self.fixed_headings = [storable(key) for key in self._keys]

    def kind(self, separator: str) -> str:
        return "JSON Lines"

    def rows(self, separator: str, after: int) -> Rows:
        for line, record in self._records():
            yield line, [_cell(record.get(key)) for key in self._keys]

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        parse = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
        for line, text in enumerate(self.lines(), start=1):
            if not text.strip():
                continue
            try:
                record = parse(text)
            except (ValueError, RecursionError) as error:
                cause = f"this is not a whole JSON object ({getattr(error, 'msg', 'nested too deeply')})"
                raise self.error(line, f"{cause}; each line needs one") from None
            if not isinstance(record, dict):
                raise self.error(line, "this is not a JSON object; each line needs one")
            yield line, record


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
