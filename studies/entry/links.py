"""Reading and checking the id in a tester's link."""

import json
import re
import secrets
from dataclasses import replace

from django.http import HttpRequest

from core.translation import gettext_noop
from studies import versions
from studies.entry.browsers import Arrival, Browser, Entry
from studies.entry.refusal import RefusalError
from studies.models import Invitation, Mode, Study
from studies.protocol.fieldwork.sources import SourceSpec

# Previews have ids of other shapes, so this only keeps out the brackets and signs of a placeholder.
_ID = re.compile(r"[\w.@+=:|/~-]{1,128}")
_PARAMETER = re.compile(r"(?![{\[$%<])[^\x00-\x1f]+")
_MAX_PARAMETER_BYTES = 2_000
_PLACEHOLDER_WORDS = re.compile(
    r"x+|null|none|undefined|n/?a|survey_?code|prolific_?pid|participant_?id", re.IGNORECASE
)


def incomplete_link_error(source: SourceSpec) -> RefusalError:
    if source.needs_invitation:
        text = gettext_noop("This study is by invitation. Open the whole link that you were given.")
    else:
        text = gettext_noop(
            "It should say who you are, but does not. Open the study again from where you found it. "
            "If this page comes back, tell the researcher that the link has no id in it."
        )
    return RefusalError(gettext_noop("This link is incomplete"), text, 400)


def _values(request: HttpRequest, name: str, pattern: re.Pattern[str]) -> set[str]:
    """Return a parameter's values without placeholders, after which a panel may append the real one."""
    values = {value.strip() for value in request.GET.getlist(name)} - {name}
    return {value for value in values if pattern.fullmatch(value) and not _PLACEHOLDER_WORDS.fullmatch(value)}


def read(request: HttpRequest, source: SourceSpec, browser: Browser) -> Arrival | None:
    """Return what the link says, which is not checked yet, or None if it names nobody."""
    names = source.parameters()
    if not names or names[0] not in request.GET:
        return None
    if source.needs_invitation and browser.link_mode != Mode.LIVE:
        return None
    if len(ids := _values(request, names[0], _ID)) != 1:
        raise incomplete_link_error(source)
    identity = ids.pop()
    parameters = {name: min(values) for name in names[1:] if (values := _values(request, name, _PARAMETER))}
    if len(json.dumps(parameters)) > _MAX_PARAMETER_BYTES:
        raise RefusalError(
            gettext_noop("This link is too long"),
            gettext_noop("Tell the researcher that its parameters cannot be kept."),
            400,
        )
    return Arrival(source.type, identity.lower() if source.needs_invitation else identity, parameters)


def enter(request: HttpRequest, study: Study, browser: Browser, arrival: Arrival, pilot_run: str) -> None:
    """Check a link, and make its holder this tab's tester."""
    source = versions.load(study.version_id).source
    key = _personal_key(study, browser, arrival, Mode.PILOT if pilot_run else browser.link_mode)
    if earlier := _earlier_arrival(browser, arrival, pilot_run):
        # A link that was checked before is not checked again, since its signature lasts only minutes.
        is_same = (earlier.source, earlier.parameters) == (arrival.source, arrival.parameters)
        arrival = earlier if is_same else _verify(request, study, source, arrival)
        browser.enter(Entry(replace(arrival, identity=earlier.identity, nonce=earlier.nonce), key, pilot_run))
        return
    nonce = secrets.token_hex(8) if source.ids_are_guessable else ""
    is_next_tester = browser.link_mode == Mode.LIVE and not (key or pilot_run)
    arrival = replace(_verify(request, study, source, arrival), nonce=nonce)
    browser.enter(Entry(arrival, key, pilot_run), alone=is_next_tester)


def _verify(request: HttpRequest, study: Study, source: SourceSpec, arrival: Arrival) -> Arrival:
    if source.needs_signature():
        from studies.entry import signed_links  # brings in the cryptography library

        signed_links.verify(request, source, arrival)
    if source.needs_invitation:
        valid_invitation(study, arrival.identity)
    return replace(arrival, is_proven=source.needs_signature())


def _earlier_arrival(browser: Browser, arrival: Arrival, pilot_run: str) -> Arrival | None:
    """Return the arrival that this browser remembers with the same id, in any letter case."""
    remembered = (
        entry.arrival for entry in browser.entries if entry.arrival and entry.pilot_run == pilot_run
    )
    return next(
        (each for each in remembered if each.identity.casefold() == arrival.identity.casefold()), None
    )


def _personal_key(study: Study, browser: Browser, arrival: Arrival, mode: str) -> str:
    """Return the key of this tester's personal link, if they have opened that in this browser."""
    keys = [entry.key for entry in browser.entries if entry.key]
    if not keys or not (contact := study.contacts.named(mode, arrival.identity)):
        return ""
    return next((key for key in keys if key.startswith(f"{contact.participant.public_id}-")), "")


def valid_invitation(study: Study, token: str) -> Invitation:
    if invitation := study.invitations.filter(token=token, is_revoked=False).first():
        return invitation
    text = gettext_noop(
        "It may have been cut off or withdrawn. Open the whole link, or ask the researcher for a new one."
    )
    raise RefusalError(gettext_noop("This invitation is not valid"), text, 404)
