"""A draft's translations into one language, as a form or a spreadsheet holds them."""

from collections.abc import Mapping

from core import translation as phrases
from core.errors import InputError
from core.files import downloads
from core.schema.specs import suggestion
from core.tables import Table
from core.tables.uploads import Upload
from studies.models import Study
from studies.protocol import wording
from studies.protocol.document import Protocol
from studies.protocol.languages import Language, places_differ
from studies.versioning import drafts

HEADER = ("original", "translation")


def language_of(protocol: Protocol, code: str) -> Language:
    languages = {language.key: language for language in protocol.languages}
    if code not in languages:
        raise InputError(
            f"The draft has no language {code!r}; {suggestion(code, languages)}. Add it under Basics."
        )
    return languages[code]


def rows(protocol: Protocol, language: Language) -> list[tuple[str, str]]:
    """The study's texts and then the platform's, each with the translation that testers would get."""
    built_in = phrases.built_in(language.key)
    originals = dict.fromkeys([*wording.texts(protocol), *phrases.every()])
    return [(text, language.texts.get(text) or built_in.get(text, "")) for text in originals]


def _same(text: str) -> str:
    """A spreadsheet changes line breaks, and shows the apostrophe that guards against formulas."""
    return " ".join(text.split())


def read(protocol: Protocol, language: Language, upload: Upload) -> tuple[dict[str, str], list[str]]:
    table = Table(*upload, {"original": ["original", "source"], "translation": ["translation", language.key]})
    originals = {
        _same(str(form)): text
        for text, _ in rows(protocol, language)
        for form in (downloads.cell(text), text)
    }
    found, lines, unknown = dict[str, str](), dict[str, int](), []
    for line, (written, translation) in table:
        if (original := originals.get(_same(written))) is None:
            unknown.append(line)
        elif translation:
            translation = (
                translation[1:]
                if translation[:1] == "'" and translation[1:2] in tuple("=+-@")
                else translation
            )
            if fault := places_differ(original, translation):
                raise table.error(line, fault)
            if found.setdefault(original, translation) != translation:
                raise table.error(
                    line, f"{table.unit} {lines[original]} translates the same text differently"
                )
            lines[original] = line
    warnings = list(table.warnings)
    if unknown:
        warnings.append(
            f"{len(unknown)} row(s), the first on {table.unit} {unknown[0]}, "
            "are no text of this study and were left out."
        )
    return found, warnings


def save(study: Study, code: str, changes: Mapping[str, str], revision: int) -> int:
    """An empty translation removes one. It returns how many texts are still not translated."""
    protocol = study.draft_protocol()
    language, built_in = language_of(protocol, code), phrases.built_in(code)
    own = set(wording.texts(protocol))
    # A platform phrase that is left as it is should follow the platform's corrections.
    texts = {
        original: text
        for original, text in {**language.texts, **changes}.items()
        if text and (original in own or text != built_in.get(original))
    }
    document = protocol.model_dump()
    document["languages"][protocol.languages.index(language)]["texts"] = texts
    drafts.save_draft(study, document, revision)
    protocol = study.draft_protocol()
    return len(wording.lacking(protocol, language_of(protocol, code)))
