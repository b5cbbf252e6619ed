"""Interpret the text of one cell."""

import ast
import json
import math
import re
import unicodedata
from contextlib import suppress

TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_WHOLE_WITH_POINT = re.compile(r"^(\d+)[.,]0+$")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[+-]?\d{1,3}(?P<gap>[,. '])\d{3}((?P=gap)\d{3})*((?P<point>[.,])\d+)?")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "\\n", "-", "–"}


def plain(heading: str) -> str:
    """Return a heading without case, spaces or punctuation, for comparing."""
    return re.sub(r"[\W_]+", "", heading).casefold() or heading.strip()


def identifier(cell: str) -> str:
    """Return an id without the ".0" that tools add when they take a column of ids for numbers."""
    return _WHOLE_WITH_POINT.sub(r"\1", cell) if cell[-2:] in (".0", ",0") else cell


def number(cell: str) -> float | None:
    """Parse a number with a decimal point or comma and no thousands separator. Return None for other text."""
    cell = cell.replace("−", "-")
    if _NUMBER.fullmatch(cell) and math.isfinite(value := float(cell.replace(",", "."))):
        return value
    return None


def amount(cell: str) -> float | None:
    """Parse a number that may have thousands separators, where they cannot be mistaken for decimals."""
    cell = unicodedata.normalize("NFKC", cell)
    if (match := _GROUPED.fullmatch(cell)) and match["point"] != match["gap"]:
        is_clear = match["point"] or match["gap"] not in ".," or cell.count(match["gap"]) > 1
        cell = cell.replace(match["gap"], "") if is_clear else cell
    return number(cell)


def may_be_thousands(cell: str) -> bool:
    return bool(_MAYBE_THOUSANDS.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Tell whether a cell is empty, or holds what R, pandas, SQL and spreadsheets write for that."""
    return cell.casefold() in _MISSING


def entries(cell: str, separator: str) -> list[str]:
    """Parse a list that is written with a separator, or as JSON or Python write one."""
    parts: object = None
    if cell.startswith("[") and cell.endswith("]"):
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                parts = read(cell)
                break
    if not isinstance(parts, list):
        parts = cell.split(separator)
    texts = (" ".join(storable(str(part)).split()) for part in parts if part is not None)
    return list(dict.fromkeys(filter(None, texts)))


def storable(text: str) -> str:
    """Replace the characters that no database holds, which JSON's escapes can spell."""
    return re.sub("[\x00\ud800-\udfff]", "\ufffd", text)
