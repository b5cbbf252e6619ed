"""Which language a tester is spoken to in."""

from datetime import datetime

from django.conf.locale import LANG_INFO
from django.http import HttpRequest
from django.utils import formats, translation
from django.utils.translation.trans_real import parse_accept_lang_header

from core import translation as phrases
from studies.protocol.document import Protocol
from studies.protocol.languages import Language


def wanted(request: HttpRequest, protocol: Protocol) -> str:
    """The newcomer's choice, or else their browser's, or else the study's first. Empty if it names none."""
    codes = {language.key.lower(): language.key for language in reversed(protocol.languages)}
    codes = {code.partition("-")[0]: key for code, key in codes.items()} | codes
    asked = [request.POST.get("_language", ""), request.GET.get("lang", "")]
    asked += [code for code, _ in parse_accept_lang_header(request.headers.get("Accept-Language", ""))]
    names = (name for code in map(str.lower, asked) for name in (code, code.partition("-")[0]))
    first = protocol.languages[0].key if protocol.languages else ""
    return next((codes[name] for name in names if name in codes), first)


def name_of(language: Language) -> str:
    known = LANG_INFO.get(language.key.lower()) or LANG_INFO.get(language.key.partition("-")[0]) or {}
    return language.name or str(known.get("name_local", language.key))


def day(moment: datetime) -> str:
    if phrases.voice().is_english:
        return f"{moment:%A} {moment.day} {moment:%B %Y}"
    with translation.override(phrases.voice().code.lower()):
        return f"{formats.date_format(moment, 'l')}, {formats.date_format(moment)}"
