"""Reading who a link says that its holder is."""

import json
import re
import secrets
from dataclasses import replace

from django.http import HttpRequest

from studies.entry.browsers import Arrival, Browser, Entry
from studies.entry.refusal import RefusalError
from studies.models import Invitation, Mode, Study
from studies.protocol.fieldwork.sources import SourceSpec

# Previews have ids of other shapes, so this only keeps out the brackets and signs of a placeholder.
_ID = re.compile(r"[\w.@+=:|/~-]{1,128}")
_KEPT = re.compile(r"(?![{\[$%<])[^\x00-\x1f]+")
_ROOM_IN_COOKIE = 2_000
_UNFILLED = re.compile(
    r"x+|null|none|undefined|n/?a|survey_?code|prolific_?pid|participant_?id", re.IGNORECASE
)


def expects_id(source: SourceSpec, mode: str) -> bool:
    return bool(source.parameters()) and mode == Mode.LIVE


def incomplete(source: SourceSpec) -> RefusalError:
    if source.needs_invitation:
        text = "This study is by invitation. Open the whole link that you were given."
    else:
        text = (
            "It should say who you are, but does not. Open the study again from where you found it. "
            "If this page comes back, tell the researcher that the link has no id in it."
        )
    return RefusalError("This link is incomplete", text, 400)


def _values(request: HttpRequest, name: str, pattern: re.Pattern[str]) -> set[str]:
    """A panel may append its value after a placeholder of the same name."""
    given = (value.strip() for value in request.GET.getlist(name))
    return {v for v in given if pattern.fullmatch(v) and v != name and not _UNFILLED.fullmatch(v)}


def read(request: HttpRequest, source: SourceSpec, browser: Browser) -> Arrival | None:
    """Return what the link says, which is not checked yet, or None if it names nobody."""
    names = source.parameters()
    if (
        not names
        or names[0] not in request.GET
        or (source.needs_invitation and browser.link_mode != Mode.LIVE)
    ):
        return None
    if len(ids := _values(request, names[0], _ID)) != 1:
        raise incomplete(source)
    identity = ids.pop()
    kept = {name: min(values) for name in names[1:] if (values := _values(request, name, _KEPT))}
    if len(json.dumps(kept)) > _ROOM_IN_COOKIE:
        raise RefusalError(
            "This link is too long", "Tell the researcher that its parameters cannot be kept.", 400
        )
    return Arrival(source.type, identity.lower() if source.needs_invitation else identity, kept)


def enter(
    request: HttpRequest, study: Study, source: SourceSpec, browser: Browser, given: Arrival, pilot_run: str
) -> None:
    """Check a link, and make its holder this tab's tester."""
    key = _personal_key(study, browser, given, Mode.PILOT if pilot_run else browser.link_mode)
    entry = next((each for each in browser.entries if _is_same_id(each, given, pilot_run)), None)
    if earlier := entry and entry.arrival:
        # The same link was checked before, and its signature lasts only minutes.
        is_same = (earlier.source, earlier.parameters) == (given.source, given.parameters)
        arrival = earlier if is_same else _checked(request, study, source, given)
        browser.enter(Entry(replace(arrival, identity=earlier.identity, nonce=earlier.nonce), key, pilot_run))
        return
    nonce = secrets.token_hex(8) if source.ids_are_guessable else ""
    is_next_tester = browser.link_mode == Mode.LIVE and not (key or pilot_run)
    arrival = replace(_checked(request, study, source, given), nonce=nonce)
    browser.enter(Entry(arrival, key, pilot_run), alone=is_next_tester)


def _checked(request: HttpRequest, study: Study, source: SourceSpec, given: Arrival) -> Arrival:
    if source.needs_signature():
        from studies.entry import signed_links  # brings in the cryptography library

        signed_links.verify(request, source, given)
    if source.needs_invitation:
        invitation(study, given.identity)
    return replace(given, is_proven=source.needs_signature())


def _is_same_id(entry: Entry, given: Arrival, pilot_run: str) -> bool:
    identity = entry.arrival.identity if entry.arrival else ""
    return (identity.casefold(), entry.pilot_run) == (given.identity.casefold(), pilot_run)


def _personal_key(study: Study, browser: Browser, arrival: Arrival, mode: str) -> str:
    """Return the key of this tester's personal link, if they have opened that in this browser."""
    keys = [entry.key for entry in browser.entries if entry.key]
    if not keys or not (contact := study.contacts.named(mode, arrival.identity)):
        return ""
    return next((key for key in keys if key.startswith(f"{contact.participant.public_id}-")), "")


def invitation(study: Study, token: str) -> Invitation:
    found = study.invitations.filter(token=token, is_revoked=False).first()
    if found is None:
        text = (
            "It may have been cut off or withdrawn. Open the whole link, or ask the researcher for a new one."
        )
        raise RefusalError("This invitation is not valid", text, 404)
    return found
