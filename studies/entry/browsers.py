"""What a tester's browser remembers. The cookies are set on the first page, which stores nothing here."""

import secrets
from dataclasses import asdict, dataclass, field
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from core import clock, prepared
from core.models import secret_digest
from studies.entry import keys
from studies.models import Mode, Participant

_COOKIE_AGE = timedelta(days=365)
_TIME_TO_LEAVE = timedelta(minutes=15)


@dataclass(frozen=True)
class Arrival:
    """What a checked link said of its holder."""

    source: str
    identity: str
    parameters: dict[str, str] = field(default_factory=dict)
    is_proven: bool = False
    """Whether only this person could have had the link."""
    nonce: str = ""
    """With a guessable id: forgotten when another id arrives, so typing the first again proves nothing."""


@prepared.query
def _participant(token_digest: str) -> QuerySet[Participant]:
    return Participant.objects.filter(token_digest=token_digest)


class Browser:
    """One cookie is a random token. Another holds the last arrival or personal key: who is here."""

    def __init__(self, request: HttpRequest, slug: str, mode: str, path: str) -> None:
        self.slug, self.mode, self._path = slug, mode, path
        self._token_name, self._entry_name = f"tester_{mode}", f"entry_{mode}"
        # Live studies share a token, so that one can keep out the testers of another.
        self._token_path = "/s/" if mode == Mode.LIVE else path
        self.is_new = not request.COOKIES.get(self._token_name)
        self._token = request.COOKIES.get(self._token_name) or secrets.token_urlsafe(32)
        self.arrival: Arrival | None = None
        self._key, self._is_changed = "", False
        if stored := request.COOKIES.get(self._entry_name):
            try:
                entry = signing.loads(stored, salt=self._salt)
            except signing.BadSignature:
                return
            self.arrival, self._key = (None, entry) if isinstance(entry, str) else (Arrival(**entry), "")

    @property
    def _salt(self) -> str:
        return f"entry {self.slug} {self.mode}"

    def digest_in(self, slug: str, identity: str = "") -> str:
        """Differs from study to study, so that rows cannot be linked without the token."""
        return secret_digest("/".join(filter(None, (slug, self.mode, self._token, identity))))

    @property
    def digest(self) -> str:
        """Names the participant that this browser began, or would begin, with its present link."""
        return self.digest_in(self.slug, self.arrival.identity + self.arrival.nonce if self.arrival else "")

    def enter(self, arrival: Arrival | None = None, key: str = "") -> None:
        self.arrival, self._key, self._is_changed = arrival, key, True

    def known(self) -> keys.Known | None:
        if self._key and (found := keys.holder(self.slug, self._key)):
            return found
        own = None if self.is_new else next(iter(_participant(self.digest)), None)
        if own is None:
            return None
        # Guessable ids are the kind used in labs, where the next person sits down at this browser.
        has_left = (
            self.arrival
            and self.arrival.nonce
            and own.finished_at
            and clock.now() > own.finished_at + _TIME_TO_LEAVE
        )
        return keys.Known(own, self.slug, keys.Trust.STRANGER if has_left else keys.Trust.OWN)

    def remember(self, response: HttpResponse) -> None:
        if self.is_new:
            _set(response, self._token_name, self._token, self._token_path)
        if self._is_changed:
            entry = signing.dumps(asdict(self.arrival) if self.arrival else self._key, salt=self._salt)
            _set(response, self._entry_name, entry, self._path)

    def forget(self, response: HttpResponse) -> None:
        response.delete_cookie(self._token_name, path=self._token_path)
        response.delete_cookie(self._entry_name, path=self._path)


def _set(response: HttpResponse, name: str, value: str, path: str) -> None:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(name, value, _COOKIE_AGE, path=path, secure=secure, httponly=True, samesite="Lax")
