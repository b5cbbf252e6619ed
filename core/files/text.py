"""Decode the text files that people upload."""

from charset_normalizer import CharsetMatch, from_bytes

from core.errors import InputError

_UNICODE = ("ascii", "utf_8", "utf_16", "utf_32")
# What spreadsheets save in each region. With every code page as a candidate, rare ones win on short files.
_CODE_PAGES = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1255", "cp1256", "koi8_r"),
    *("cp932", "euc_jp", "cp949", "gbk", "big5"),
)


def _rank(match: CharsetMatch) -> tuple[bool, float]:
    """Rank the library's readings: valid Unicode first, and Western European text where the scores are close.

    Its own `best()` takes some valid UTF-8 for a code page, and turns the è of an English catalogue into č.
    """
    is_western = "cp1252" in match.could_be_from_charset and match.language not in (
        "Czech",
        "Polish",
        "Slovak",
    )
    return match.encoding in _UNICODE, match.coherence - 0.2 * match.chaos + (0.02 if is_western else 0)


def decode(content: bytes, name: str) -> tuple[str, str | None]:
    """Return the text, and a warning if it is in a code page, which can only be guessed."""
    matches = from_bytes(
        content,
        cp_isolation=[*_UNICODE, *_CODE_PAGES],
        threshold=float("inf"),  # a table is not prose, so much punctuation must not rule an encoding out
        preemptive_behaviour=False,  # "charset=" in a cell says nothing about the file
    )
    match = max(matches, key=_rank, default=None)
    if match is None or "\x00" in str(match):
        raise InputError(f"{name} is not a text file. Save it as UTF-8 text; in a spreadsheet, as CSV.")
    if match.encoding in _UNICODE:
        return str(match), None
    encoding = "cp1252" if "cp1252" in match.could_be_from_charset else match.encoding
    label = encoding.replace("cp125", "Windows-125")
    return str(match), f"{name} is not UTF-8 and was read as {label}. Check its accented letters."
