"""Every text of a study that testers read."""

from collections.abc import Iterator

from core import translation
from core.schema.specs import Problem, Spec
from studies.protocol.document import Protocol
from studies.protocol.languages import Language, translated
from studies.protocol.questions.questionnaires import LIBRARY
from studies.protocol.steps.base import Variable


def _in(part: Spec) -> list[str]:
    found = []

    def keep(text: str) -> str:
        found.append(text)
        return text

    translated(part, keep)
    return found


def texts(protocol: Protocol) -> list[str]:
    """In the order in which testers meet them, with each variable's values in its place."""
    protocol, found = protocol.with_library(), [protocol.title]
    levels = [level for factor in protocol.factors for level in factor.levels]
    for placed in protocol.placed_steps():
        page = placed.step.asks(protocol.questionnaires_by_key())
        for text in _in(placed.step.worded()) + (_in(page) if page else []):
            found += (
                [level.set.get(text[1:], "") for level in levels] if isinstance(text, Variable) else [text]
            )
    return list(dict.fromkeys(filter(str.strip, found + _in(protocol.end))))


def needed(protocol: Protocol, language: Language) -> list[str]:
    """What the researcher may translate: the study's texts, and the platform's if it lacks the language."""
    own = texts(protocol)
    if language.key == protocol.languages[0].key:  # then only what the library wrote, in English
        english = {text for entry in LIBRARY.values() for text in _in(entry)}
        own = [text for text in own if text in english and not translation.Voice(language.key).is_english]
    if translation.has(language.key):
        return own
    return list(dict.fromkeys([*own, *translation.every()]))


def lacking(protocol: Protocol, language: Language) -> list[str]:
    built_in = translation.for_studies(language.key)
    return [text for text in needed(protocol, language) if not (language.texts.get(text) or text in built_in)]


def advice(protocol: Protocol) -> Iterator[Problem]:
    for index, language in enumerate(protocol.languages):
        if missing := lacking(protocol, language):
            message = (
                f"{len(missing)} text(s) are not translated into {language.key}, such as {missing[0][:60]!r}"
            )
            yield Problem(("languages", index), f"{message}; testers see those as they were written")
