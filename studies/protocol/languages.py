"""A study's texts in other languages. Each translation is stored under its original wording."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field

from core.schema.specs import Key, Keyed, Line, Markdown, Problem, Spec

S = TypeVar("S", bound=Spec)

_PLACE = re.compile(r"\{([\w:-]+)(?:\|[^{}]*)?\}")


def _code(code: str) -> str:
    if not re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8})*", code):
        raise ValueError(f"{code!r} is not the code of a language, such as de, ar or pt-BR")
    return code


def places_differ(original: str, translation: str) -> str | None:
    """Return a message if the translation does not have the placeholders of the original."""
    wanted = sorted(set(_PLACE.findall(original)))
    if wanted == sorted(set(_PLACE.findall(translation))):
        return None
    places = ", ".join(f"{{{name}}}" for name in wanted) or "nothing in braces"
    return f"the translation of {original[:60]!r} must hold {places}, as the original does"


class Language(Keyed):
    """A language that testers can take the study in."""

    label = "Language"
    shared_wording = "name"

    key: Annotated[Key, AfterValidator(_code)] = Field(
        title="Code", description="Such as en, de, ar or pt-BR."
    )
    name: Line = Field("", description="As its speakers write it. Empty for the usual one.")
    texts: dict[Markdown, Markdown] = Field(
        {}, max_length=10_000, description="Each translation, under its original."
    )

    def problems(self) -> Iterator[Problem]:
        for original, translation in self.texts.items():
            if translation and (fault := places_differ(original, translation)):
                yield Problem(("texts",), fault)


def translated(spec: S, translate: Callable[[str], str]) -> S:
    """Return a copy in which every text that testers read has gone through `translate`."""

    def change(value: Any, is_shown: bool) -> Any:
        if isinstance(value, Spec):
            return translated(value, translate)
        if isinstance(value, list):
            return [change(entry, is_shown) for entry in value]
        return translate(value) if is_shown and isinstance(value, str) and value.strip() else value

    return spec.model_copy(update={name: change(value, name in spec.shown_texts) for name, value in spec})
