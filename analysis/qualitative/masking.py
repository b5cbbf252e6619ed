"""Hiding e-mail addresses, phone numbers, ids and codes in what testers wrote."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

_SHORTEST_ID = 4
_EMAIL = re.compile(
    r"(?<![\w.+%'-])[\w.+%'-]{1,64}\s?(?:@|%40|[(\[]at[)\]])\s?[\w-]+(?:(?:\.|\s?[(\[]dot[)\]]\s?)[\w-]+)+",
    re.I,
)
# A tester's reference, and the ids of Prolific, CloudResearch and MTurk.
_PANEL_ID = re.compile(
    r"[pP][0-9a-fA-F]{16}(?![0-9a-fA-F])|"
    r"(?<![0-9a-fA-F])(?=[a-fA-F]{0,23}\d)[0-9a-fA-F]{24,}|"
    r"(?<![0-9A-Za-z])(?:A(?=[A-Z]*\d)[0-9A-Z]{11,20}|a(?=[a-z]*\d[a-z]+\d)[0-9a-z]{11,20})"
    r"(?![0-9A-Za-z])"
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


def hosts_only(text: str) -> str:
    """Cut each web address to its host, since the rest may hold a token."""
    return re.sub(r"(?i)(https?://)(?:[^\s/?#]*@)?([\w.:-]*)(?:\S*[^\s,;])?", r"\1\2/withheld", text)


def _normalised(character: str) -> str:
    """Simplify a full-width digit, a dash or a space. It stays one character, so that places hold."""
    category, simple = unicodedata.category(character), unicodedata.normalize("NFKC", character)
    if category == "Pd" or character in "−ー":
        return "-"
    if category == "Zs":
        return " "
    return simple if len(simple) == 1 else character


def _is_no_word(text: str) -> bool:
    """Return whether an id or code is unlike an ordinary word. Without a digit, it has to be longer."""
    return len(text) >= (_SHORTEST_ID if any(map(str.isdigit, text)) else 2 * _SHORTEST_ID)


def _code_pattern(code: str) -> str:
    if _is_no_word(code):
        return rf"(?<!\d)(?i:{re.escape(code)})(?!\d)" if code.isdigit() else f"(?i:{re.escape(code)})"
    return rf"(?<!\w)(?:{re.escape(code)}|{re.escape(code.upper())})(?!\w)"


class Masker:
    def __init__(
        self,
        known_ids: Iterable[str] = (),
        codes: Iterable[str] = (),
        is_retired: Callable[[str], bool] | None = None,
    ) -> None:
        """Mask these ids and codes too. `is_retired` recognises an id of which only a digest is left."""
        known = {each.casefold() for each in known_ids}
        self._has_ids = bool(known or is_retired)
        self._is_id = cache(
            lambda word: _is_no_word(word) and (word in known or bool(is_retired and is_retired(word)))
        )
        self._codes = [re.compile(_code_pattern(code)) for code in codes]

    def _spans(self, text: str) -> list[tuple[int, int, str]]:
        text = text if text.isascii() else "".join(map(_normalised, text))
        spans = [(*match.span(), "[e-mail]") for match in _EMAIL.finditer(text)]
        spans += [(*match.span(), "[id]") for match in _PANEL_ID.finditer(text)]
        spans += [
            (*match.span(), "[id]")
            for token in (_TOKENS if self._has_ids else ())
            for match in token.finditer(text)
            if self._is_id(match[0].casefold())
        ]
        spans += [(*match.span(), "[code]") for code in self._codes for match in code.finditer(text)]
        spans += [
            (*match.span(), "[phone]")
            for match in _PHONE.finditer(text)
            if not _DATES.fullmatch(match[0]) and not _RATINGS.fullmatch(match[0])
        ]
        return sorted(spans, key=lambda span: (span[0], -span[1]))

    def __call__(self, text: str, start: int = 0, end: int | None = None) -> str:
        """Return a passage, masked. Its ends may cut an address, so the whole text is searched."""
        end, parts = len(text) if end is None else end, []
        for first, last, label in self._spans(text):
            if last > start and first < end:
                parts += [text[start:first], label]
                start = last
        return "".join([*parts, text[start:end]])
