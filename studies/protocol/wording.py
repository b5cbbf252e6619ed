"""Listing the texts of a study that testers read, and those that still need a translation."""

from collections.abc import Iterator

from core import translation
from core.schema.specs import Problem, Spec
from studies.protocol.document import Protocol
from studies.protocol.languages import Language, translated
from studies.protocol.questions.questionnaires import LIBRARY
from studies.protocol.steps.base import Variable


def _shown_texts(part: Spec) -> list[str]:
    """Return the texts in this part that testers read."""
    collected = []

    def keep(text: str) -> str:
        collected.append(text)
        return text

    translated(part, keep)
    return collected


def texts(protocol: Protocol) -> list[str]:
    """Return the study's texts in the order in which testers meet them, with each variable's values."""
    protocol, collected = protocol.with_library(), [protocol.title]
    levels = [level for factor in protocol.factors for level in factor.levels]
    for placed in protocol.placed_steps():
        questionnaire = placed.step.asks(protocol.questionnaires_by_key())
        for text in _shown_texts(placed.step.worded()) + (
            _shown_texts(questionnaire) if questionnaire else []
        ):
            collected += (
                [level.set.get(text[1:], "") for level in levels] if isinstance(text, Variable) else [text]
            )
    return list(dict.fromkeys(filter(str.strip, collected + _shown_texts(protocol.end))))


def needed(protocol: Protocol, language: Language) -> list[str]:
    """Return the texts to translate: the study's, and the platform's if it lacks the language."""
    study_texts = texts(protocol)
    if language.key == protocol.languages[0].key:  # then only what the library wrote, in English
        english = {text for entry in LIBRARY.values() for text in _shown_texts(entry)}
        study_texts = [
            text
            for text in study_texts
            if text in english and not translation.Translator(language.key).is_english
        ]
    if translation.is_built_in(language.key):
        return study_texts
    return list(dict.fromkeys([*study_texts, *translation.all_phrases()]))


def lacking(protocol: Protocol, language: Language) -> list[str]:
    """Return the texts that testers would see untranslated in this language."""
    built_in = translation.built_in_study_texts(language.key)
    return [text for text in needed(protocol, language) if not (language.texts.get(text) or text in built_in)]


def advice(protocol: Protocol) -> Iterator[Problem]:
    for index, language in enumerate(protocol.languages):
        if missing := lacking(protocol, language):
            message = (
                f"{len(missing)} text(s) are not translated into {language.key}, such as {missing[0][:60]!r}"
            )
            yield Problem(("languages", index), f"{message}; testers see those as they were written")
