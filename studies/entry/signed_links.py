"""Prolific's signed links: an RS256 token that repeats the link's parameters."""

import json
import logging
import threading
from datetime import datetime, timedelta
from urllib.parse import urlsplit

import jwt
from django.conf import settings
from django.http import HttpRequest

from core import clock
from core.translation import gettext_noop
from core.web import outbound
from studies.entry.browsers import Arrival
from studies.entry.refusal import RefusalError
from studies.protocol.fieldwork.sources import SourceSpec

logger = logging.getLogger(__name__)

_ISSUER = "https://www.prolific.com"
_CLOCK_SKEW = timedelta(seconds=60)
_REFRESH_AFTER, _EXPIRE_AFTER = timedelta(hours=1), timedelta(days=1)
_BETWEEN_FETCHES = timedelta(seconds=15)


class _Keys:
    """Prolific's public keys, fetched hourly and for an unknown key id.

    A crowd of testers or a made-up key id causes one request, not one each.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._fetched_at: datetime | None = None
        self._tried_at: datetime | None = None

    def _age(self, since: datetime | None) -> timedelta:
        return clock.now() - since if since else timedelta.max

    def get(self, key_id: str | None) -> jwt.PyJWK | None:
        with self._lock:
            is_wanted = key_id not in self._keys or self._age(self._fetched_at) > _REFRESH_AFTER
            if is_wanted and self._age(self._tried_at) > _BETWEEN_FETCHES:
                self._fetch()
            if key_id in self._keys and self._age(self._fetched_at) < _EXPIRE_AFTER:
                return self._keys[key_id]
            if self._fetched_at == self._tried_at:
                return None
        text = gettext_noop(
            "Prolific could not be reached. Wait a minute, then open the study again from Prolific."
        )
        raise RefusalError(gettext_noop("Your link cannot be checked just now"), text, 503)

    def _fetch(self) -> None:
        try:
            key_set = jwt.PyJWKSet.from_dict(json.loads(outbound.get(settings.PROLIFIC_KEYS_URL)))
        except (outbound.OutboundError, jwt.PyJWTError, ValueError, AttributeError, TypeError) as error:
            logger.error("Prolific's signing keys could not be read: %s", error)
            self._tried_at = clock.now()
        else:
            self._keys = {key.key_id: key for key in key_set.keys}
            self._fetched_at = self._tried_at = clock.now()


_keys = _Keys()


def verify(request: HttpRequest, source: SourceSpec, arrival: Arrival) -> None:
    """Raise RefusalError unless Prolific signed this link, for this address and with these parameters."""
    token, names = request.GET.get("prolific_token", ""), source.parameters()
    in_link = {names[0]: arrival.identity, **arrival.parameters}
    try:
        key = _keys.get(jwt.get_unverified_header(token).get("kid"))
        if key is None:
            raise jwt.InvalidTokenError("its key is unknown")
        claims = jwt.decode(
            token,
            key,
            algorithms=["RS256"],
            issuer=_ISSUER,
            leeway=_CLOCK_SKEW,
            options={"require": ["exp", "aud", "prolific"], "verify_aud": False},
        )
        audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
        if not any(_is_our_address(str(audience), request) for audience in audiences):
            raise jwt.InvalidAudienceError("it was made for another address")
        signed = claims["prolific"]
        if not isinstance(signed, dict) or any(signed.get(name) != in_link.get(name) for name in names):
            raise jwt.InvalidTokenError("its ids differ from the link's")
        # Any researcher can have Prolific sign a link to our address, for a study of their own.
        if (workspace := source.signing_workspace()) and signed.get("workspace_id") != workspace:
            raise jwt.InvalidTokenError(f"it comes from the workspace {signed.get('workspace_id')!r}")
    except jwt.ExpiredSignatureError:
        text = gettext_noop("It works for a few minutes only. Open the study again from Prolific.")
        raise RefusalError(gettext_noop("This link has expired"), text) from None
    except (jwt.PyJWTError, ValueError, TypeError) as error:
        logger.warning("A link to %s was refused: %s", request.path, error if token else "it has no token")
        text = gettext_noop(
            "Open the study again from Prolific. If this page comes back, tell the researcher."
        )
        raise RefusalError(gettext_noop("This link was not signed by Prolific"), text) from None


def _is_our_address(audience: str, request: HttpRequest) -> bool:
    """Return whether the audience is our domain or our whole address. Prolific documents both forms."""
    ours = urlsplit(settings.PUBLIC_URL or f"//{request.get_host()}")
    theirs = urlsplit(audience if "//" in audience else f"//{audience}")
    return theirs.hostname == ours.hostname and theirs.path.rstrip("/") in ("", request.path.rstrip("/"))
