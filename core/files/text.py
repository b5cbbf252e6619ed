"""Text files as people really save them."""

import codecs

from charset_normalizer import from_bytes

from core.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(content: bytes, name: str) -> tuple[str, str | None]:
    """Return the text, and a warning if its encoding had to be guessed."""
    encoding = next((codec for mark, codec in _MARKS if content.startswith(mark)), "utf-8-sig")
    warning = None
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        text, encoding = _guess(content)
        warning = f"{name} is not UTF-8 and was read as {encoding}. Check its accented letters."
    if "\x00" in text:
        raise InputError(f"{name} is not a text file. Save it as UTF-8 text; in a spreadsheet, as CSV.")
    return text, warning


def _guess(content: bytes) -> tuple[str, str]:
    # A few accents in otherwise ASCII text are too little for a detector, and nearly always Western.
    western = content.decode("cp1252", errors="replace")
    sparse = len(western.encode("ascii", errors="ignore")) > 0.9 * len(western)
    best = None if sparse and "\ufffd" not in western else from_bytes(content).best()
    return (str(best), best.encoding) if best else (western, "Windows-1252")
