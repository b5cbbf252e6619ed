"""The platform's words to testers, in the language of the page that is being made. No Django."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

import yaml

BUILT_IN = ("en", "de", "es", "fr", "pt", "cs")

_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
# As a scale's end or an option, these mean something else than on a button or a control.
_TWO_MEANINGS = {
    "Clear",
    "Dislike",
    "Earlier",
    "Finish",
    "Finished",
    "Later",
    "Like",
    "Place",
    "Save",
    "Search",
}
_PLACE = re.compile(r"\{(\w+)\}")


def _base(code: str) -> str:
    return code.partition("-")[0]


@cache
def _table() -> dict[str, list[str]]:
    text = (files("core") / "phrases.yaml").read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def every() -> list[str]:
    return list(_table())


def has(code: str) -> bool:
    return _base(code) in BUILT_IN


@cache
def built_in(code: str) -> Mapping[str, str]:
    """Each English phrase in this language, if the platform has it."""
    if not has(code):
        return {}
    return {english: [english, *others][BUILT_IN.index(_base(code))] for english, others in _table().items()}


@cache
def for_studies(code: str) -> Mapping[str, str]:
    """Those that may stand in for a study's own text."""
    return {english: text for english, text in built_in(code).items() if english not in _TWO_MEANINGS}


@dataclass(frozen=True)
class Voice:
    code: str = "en"
    own: Mapping[str, str] = field(default_factory=dict)
    """A study's translations, which come before the platform's."""

    @property
    def is_english(self) -> bool:
        return _base(self.code) == "en"

    @property
    def direction(self) -> str:
        return "rtl" if _base(self.code) in _RIGHT_TO_LEFT else "ltr"

    def translate(self, text: str) -> str:
        return self.own.get(text) or (text if self.is_english else built_in(self.code).get(text, text))

    def of_study(self, text: str) -> str:
        return self.own.get(text) or (text if self.is_english else for_studies(self.code).get(text, text))


_ENGLISH = Voice()
_voice = ContextVar("voice", default=_ENGLISH)


def voice() -> Voice:
    return _voice.get()


@contextmanager
def speaking(first: Voice = _ENGLISH) -> Iterator[None]:
    """Inside it, `switch` may change the language for what follows."""
    token = _voice.set(first)
    try:
        yield
    finally:
        _voice.reset(token)


def switch(to: Voice) -> None:
    _voice.set(to)


def translate(phrase: str, /, **values: object) -> str:
    """The phrase with its {places} filled. What is put there is never searched for places itself."""
    return _PLACE.sub(lambda match: str(values.get(match[1], match[0])), voice().translate(phrase))


def count(number: int) -> str:
    """A comma would be a decimal sign in most languages."""
    return f"{number:,}" if voice().is_english else f"{number:,}".replace(",", "\u202f")
