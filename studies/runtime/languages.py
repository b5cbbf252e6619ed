"""Choose a tester's language, and write its name and dates in it."""

from datetime import datetime

from django.conf.locale import LANG_INFO
from django.http import HttpRequest
from django.utils import formats, translation
from django.utils.translation.trans_real import parse_accept_lang_header

from core import translation as phrases
from studies.protocol.document import Protocol
from studies.protocol.languages import Language


def choose(request: HttpRequest, protocol: Protocol) -> str:
    """Return the key of the language that a newcomer chose, or else their browser's, or else the first.

    It is empty if the study names no language. A code also matches the same language of another region.
    """
    if not protocol.languages:
        return ""
    # The list is reversed so that, of two languages with the same code, the earlier one is kept.
    exact = {language.key.lower(): language.key for language in reversed(protocol.languages)}
    keys = {code.partition("-")[0]: key for code, key in exact.items()} | exact
    requested = [request.POST.get("_language", ""), request.GET.get("lang", "")]
    requested += [code for code, _ in parse_accept_lang_header(request.headers.get("Accept-Language", ""))]
    for code in map(str.lower, requested):
        if key := keys.get(code) or keys.get(code.partition("-")[0]):
            return key
    return protocol.languages[0].key


def name_of(language: Language) -> str:
    """Return the language's name as its speakers write it."""
    info = LANG_INFO.get(language.key.lower()) or LANG_INFO.get(language.key.partition("-")[0]) or {}
    return language.name or str(info.get("name_local", language.key))


def format_day(moment: datetime) -> str:
    """Return the weekday and the date in the current language."""
    if phrases.current().is_english:
        return f"{moment:%A} {moment.day} {moment:%B %Y}"
    with translation.override(phrases.current().code.lower()):
        return f"{formats.date_format(moment, 'l')}, {formats.date_format(moment)}"
