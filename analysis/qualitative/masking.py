"""Hiding e-mail addresses, phone numbers and panel ids in what testers wrote."""

import re
import unicodedata
from collections.abc import Iterable

_SHORTEST_ID = 4
_EMAIL = re.compile(
    r"(?<![\w.+%'-])[\w.+%'-]{1,64}\s?(?:@|%40|[(\[]at[)\]])\s?[\w-]+(?:(?:\.|\s?[(\[]dot[)\]]\s?)[\w-]+)+",
    re.I,
)
# Prolific's, CloudResearch's and MTurk's.
_PANEL_ID = re.compile(
    r"(?<![0-9a-fA-F])(?=[a-fA-F]{0,23}\d)[0-9a-fA-F]{24,}|"
    r"(?<![0-9A-Za-z])A(?=[A-Z]*\d)[0-9A-Z]{11,20}(?![0-9A-Za-z])"
)
_PHONE = re.compile(r"(?<!\d)[+(]{0,2}\d(?:[ ()./-]{0,3}\d){6,}")
_RATINGS = re.compile(r"[1-9](?: [1-9])+")
_YEAR = r"(?:19|20)\d\d"
_DATES = re.compile(
    rf"\(?(?:{_YEAR}(?:[ ()./-]+{_YEAR})+|{_YEAR}[./-][01]?\d[./-][0-3]?\d|"
    rf"[0-3]?\d[./-][0-3]?\d[./-]{_YEAR})"
)
# A known id may stand alone, or be a part of "SONA-48213" or "ID48213".
_TOKENS = [
    re.compile(each, re.ASCII) for each in (r"[0-9A-Za-z](?:[\w.-]*[0-9A-Za-z])?", "[0-9A-Za-z]+", r"\d+")
]


def _plain(sign: str) -> str:
    """One character for one, so that places stay: full-width digits, and any dash or space."""
    kind, simple = unicodedata.category(sign), unicodedata.normalize("NFKC", sign)
    if kind == "Pd" or sign in "−ー":
        return "-"
    return " " if kind == "Zs" else simple if len(simple) == 1 else sign


class Masker:
    def __init__(self, known_ids: Iterable[str] = ()) -> None:
        """A known id without a digit could be an ordinary word, so it must be long."""
        self._known = {
            each.casefold()
            for each in known_ids
            if len(each) >= (_SHORTEST_ID if any(map(str.isdigit, each)) else 2 * _SHORTEST_ID)
        }

    def _spans(self, text: str) -> list[tuple[int, int, str]]:
        text = text if text.isascii() else "".join(map(_plain, text))
        found = [(*match.span(), "[e-mail]") for match in _EMAIL.finditer(text)]
        found += [(*match.span(), "[id]") for match in _PANEL_ID.finditer(text)]
        found += [
            (*match.span(), "[id]")
            for token in (_TOKENS if self._known else ())
            for match in token.finditer(text)
            if match[0].casefold() in self._known
        ]
        found += [
            (*match.span(), "[phone]")
            for match in _PHONE.finditer(text)
            if not _DATES.fullmatch(match[0]) and not _RATINGS.fullmatch(match[0])
        ]
        return sorted(found, key=lambda span: (span[0], -span[1]))

    def __call__(self, text: str, start: int = 0, end: int | None = None) -> str:
        """The passage from `start` to `end`. It may cut an address, so the whole text is searched."""
        end, parts = len(text) if end is None else end, []
        for first, last, label in self._spans(text):
            if last > start and first < end:
                parts += [text[start:first], label]
                start = last
        return "".join([*parts, text[start:end]])
