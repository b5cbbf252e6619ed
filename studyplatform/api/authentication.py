from typing import Any

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, exceptions, throttling
from rest_framework.request import Request

from core.models import ApiToken, secret_digest
from core.web import rate_limits
from experiments.models import SiteKey


class _Bearer(authentication.BaseAuthentication):
    """`Authorization: Bearer SECRET`. DRF's usual keyword, `Token`, works too."""

    refusal: str
    scheme: str

    def find(self, digest: str) -> Any:
        raise NotImplementedError

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        keyword, _, secret = request.headers.get("Authorization", "").partition(" ")
        if keyword.lower() not in ("bearer", "token"):
            return None
        if (found := self.find(secret_digest(secret.strip()))) is None:
            raise exceptions.AuthenticationFailed(self.refusal)
        return getattr(found, "user", None), found

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class TokenAuthentication(_Bearer):
    """An account's API token."""

    scheme, refusal = "token", "This token is unknown or has been revoked."

    def find(self, digest: str) -> ApiToken | None:
        return (
            ApiToken.objects.filter(user__is_active=True, user__is_staff=True, digest=digest)
            .select_related("user")
            .first()
        )


class SiteKeyAuthentication(_Bearer):
    """The key of one experiment's site."""

    scheme, refusal = "site_key", "This is not an experiment’s key, or it has been revoked."

    def find(self, digest: str) -> SiteKey | None:
        return SiteKey.objects.filter(digest=digest).select_related("experiment").first()


class _Scheme(OpenApiAuthenticationExtension):
    target_class, match_subclasses = _Bearer, True

    def __init__(self, target: Any) -> None:
        super().__init__(target)
        self.name = target.scheme

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": self.target.__doc__}


class Throttle(throttling.BaseThrottle):
    """For each account, and for each experiment's site."""

    def allow_request(self, request: Request, view: Any) -> bool:
        if isinstance(request.auth, SiteKey):
            self._seconds = rate_limits.seconds_to_wait(
                f"site-{request.auth.experiment_id}", settings.SITE_REQUESTS_PER_MINUTE
            )
        else:
            self._seconds = rate_limits.seconds_to_wait(
                f"account-{request.user.pk}", settings.API_REQUESTS_PER_MINUTE
            )
        return not self._seconds

    def wait(self) -> int:
        return self._seconds
