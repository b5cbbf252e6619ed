"""Translate the platform's phrases into the language of the current tester, with their study's overrides.

The phrases are in Django's ordinary message files, under core/locale. They are read with Python's gettext
instead of `django.utils.translation`, because `studies.protocol` lists them and imports no Django. Activating
a language in Django would also localise the numbers in a page's attributes.
"""

import gettext
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

LOCALE_DIR = Path(__file__).with_name("locale")
TRANSLATED = ("de", "es", "fr", "pt", "cs")
"""The languages that have a message file."""
BUILT_IN = ("en", *TRANSLATED)

# Django's LANGUAGES_BIDI has only the languages that Django itself is translated into.
_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
# As a scale's end or an option, these mean something else than on a button or a control.
_AMBIGUOUS = {"Clear", "Dislike", "Earlier", "Finish", "Finished", "Later", "Like", "Place", "Save", "Search"}
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def _without_region(code: str) -> str:
    return code.partition("-")[0]


@cache
def _messages(language: str) -> dict[str, str]:
    """Return a compiled message file's translations by their English wording."""
    # gettext has no public way to list messages. The empty one is the file's header.
    catalog = vars(gettext.translation("django", LOCALE_DIR, [language]))["_catalog"]
    return {english: text for english, text in catalog.items() if english}


def all_phrases() -> list[str]:
    """Return all of the platform's phrases in English. Every message file has the same ones."""
    return list(_messages(TRANSLATED[0]))


def is_built_in(code: str) -> bool:
    """Return whether the platform's phrases come in this language."""
    return _without_region(code) in BUILT_IN


@cache
def built_in_phrases(code: str) -> Mapping[str, str]:
    """Return the platform's phrases in this language by their English wording, or none if it lacks it."""
    language = _without_region(code)
    if language == "en":
        return {phrase: phrase for phrase in all_phrases()}
    return _messages(language) if language in TRANSLATED else {}


@cache
def built_in_study_texts(code: str) -> Mapping[str, str]:
    """Return the built-in translations that may also be used for a study's text with the same wording."""
    return {english: text for english, text in built_in_phrases(code).items() if english not in _AMBIGUOUS}


@dataclass(frozen=True)
class Translator:
    """A language, together with a study's translations into it, which come before the platform's."""

    code: str = "en"
    overrides: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_english(self) -> bool:
        return _without_region(self.code) == "en"

    @property
    def direction(self) -> str:
        return "rtl" if _without_region(self.code) in _RIGHT_TO_LEFT else "ltr"

    def translate(self, phrase: str) -> str:
        """Return the translation of one of the platform's phrases, or the phrase if there is none."""
        return self.overrides.get(phrase) or built_in_phrases(self.code).get(phrase, phrase)

    def translate_study_text(self, text: str) -> str:
        """Return the translation of a text of the study, or the text if there is none."""
        return self.overrides.get(text) or built_in_study_texts(self.code).get(text, text)


_ENGLISH = Translator()
_current = ContextVar("translator", default=_ENGLISH)


def current() -> Translator:
    """Return the translator of the page or message that is being made."""
    return _current.get()


@contextmanager
def override(translator: Translator = _ENGLISH) -> Iterator[None]:
    """Use this translator inside the block, and restore the earlier one afterwards."""
    token = _current.set(translator)
    try:
        yield
    finally:
        _current.reset(token)


def activate(translator: Translator) -> None:
    """Use this translator for the rest of the enclosing `override` block."""
    _current.set(translator)


def translate(phrase: str, /, **values: object) -> str:
    """Return the phrase in the current language, with `values` in its {placeholders}.

    A placeholder without a value is kept, for a page's script to fill. This avoids `str.format`, through
    which a researcher's translation could read the values' attributes.
    """
    return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), current().translate(phrase))


def gettext_noop(phrase: str) -> str:
    """Mark a phrase for `makemessages` that is translated later, like Django's function of this name."""
    return phrase


def format_count(number: int) -> str:
    """Return a count with its thousands separated. Outside English a comma would read as a decimal sign."""
    with_commas = f"{number:,}"
    return with_commas if current().is_english else with_commas.replace(",", "\N{NARROW NO-BREAK SPACE}")
