"""TREC's runs (six fields) and relevance judgements (four), with spaces between fields and no header."""

from collections.abc import Sequence
from itertools import islice

from core.tables.cells import number
from core.tables.sources.base import Rows, TextSource


def recognises(text: str, width: int) -> bool:
    rows = list(islice(filter(None, map(str.split, text[:4_096].splitlines())), 3))
    if not rows or len(rows[0]) != width or number(rows[0][3]) is None or set(rows[0][0]) & set(",;"):
        return False
    # Four fields could also be ratings with times. TREC's tools ignore the second, and write it as Q0 or 0.
    return width == 6 or all(
        len(row) > 2 and (row[1] in ("0", "Q0") or number(row[2]) is None) for row in rows
    )


class Trec(TextSource):
    def __init__(self, text: str, name: str, warnings: list[str], headings: Sequence[str]) -> None:
        super().__init__(text, name, [f"{name} was read as a TREC file.", *warnings])
        self.fixed_headings, self._width = list(headings), len(headings)

    def kind(self, separator: str) -> str:
        return "a TREC file"

    def rows(self, separator: str, after: int) -> Rows:
        for line, fields in enumerate(map(str.split, self.lines()), start=1):
            if fields and len(fields) != self._width:
                raise self.error(line, f"a TREC line has {self._width} fields here, not {len(fields)}")
            yield line, fields
