"""Reading who a link says that its holder is."""

import json
import re
import secrets

from django.http import HttpRequest

from studies.entry.browsers import Arrival, Browser
from studies.entry.refusal import RefusalError
from studies.models import Invitation, Mode, Study
from studies.protocol.sources import SourceSpec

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


def read(request: HttpRequest, study: Study, source: SourceSpec, browser: Browser) -> Arrival | None:
    """None if the link names nobody."""
    names = source.parameters()
    if not names or names[0] not in request.GET or (source.needs_invitation and browser.mode != Mode.LIVE):
        return None
    if len(ids := _values(request, names[0], _ID)) != 1:
        raise incomplete(source)
    identity = ids.pop()
    kept = {name: min(values) for name in names[1:] if (values := _values(request, name, _KEPT))}
    if len(json.dumps(kept)) > _ROOM_IN_COOKIE:
        raise RefusalError(
            "This link is too long", "Tell the researcher that its parameters cannot be kept.", 400
        )
    earlier = browser.arrival
    if earlier and (earlier.source, earlier.identity, earlier.parameters) == (source.type, identity, kept):
        return earlier  # checked already, and a signature lasts only minutes
    is_proven = False
    if source.needs_signature():
        from studies.entry import signed_links  # brings in the cryptography library

        signed_links.verify(request, {names[0]: identity, **kept}, names)
        is_proven = True
    if source.needs_invitation:
        is_proven = bool(invitation(study, identity).email)
    nonce = secrets.token_hex(8) if source.ids_are_guessable else ""
    if earlier and earlier.identity == identity:
        nonce = earlier.nonce
    return Arrival(source.type, identity, kept, is_proven, nonce)


def invitation(study: Study, token: str) -> Invitation:
    found = study.invitations.filter(token=token, is_revoked=False).first()
    if found is None:
        text = (
            "It may have been cut off or withdrawn. Open the whole link, or ask the researcher for a new one."
        )
        raise RefusalError("This invitation is not valid", text, 404)
    return found
