"""Authentication by bearer token, and the limit on requests per minute."""

from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, exceptions, throttling
from rest_framework.request import Request

from core.models import ApiToken, secret_digest
from core.web import rate_limits
from experiments.models import SiteKey


class _BearerAuthentication(authentication.BaseAuthentication):
    """Reads `Authorization: Bearer SECRET`. DRF's usual keyword, `Token`, works too."""

    scheme: str
    failure_message: str
    credentials: QuerySet[Any]

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        keyword, _, secret = request.headers.get("Authorization", "").partition(" ")
        if keyword.lower() not in ("bearer", "token"):
            return None
        credential = self.credentials.filter(digest=secret_digest(secret.strip())).first()
        if credential is None:
            raise exceptions.AuthenticationFailed(self.failure_message)
        return getattr(credential, "user", None), credential

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class TokenAuthentication(_BearerAuthentication):
    """An account's API token."""

    scheme = "token"
    failure_message = "This token is unknown or has been revoked."
    credentials = ApiToken.objects.filter(user__is_active=True, user__is_staff=True).select_related("user")


class SiteKeyAuthentication(_BearerAuthentication):
    """The key of one experiment's site."""

    scheme = "site_key"
    failure_message = "This is not an experiment’s key, or it has been revoked."
    credentials = SiteKey.objects.select_related("experiment")


class _Scheme(OpenApiAuthenticationExtension):
    """Describes both kinds of secret in the OpenAPI schema. Defining the class registers it."""

    target_class, match_subclasses = _BearerAuthentication, True

    def __init__(self, target: Any) -> None:
        super().__init__(target)
        self.name = target.scheme

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": self.target.__doc__}


class Throttle(throttling.BaseThrottle):
    """Limits the requests of each account, and those of each experiment's site."""

    def allow_request(self, request: Request, view: Any) -> bool:
        if isinstance(request.auth, SiteKey):
            sender, limit = f"site-{request.auth.experiment_id}", settings.SITE_REQUESTS_PER_MINUTE
        else:
            sender, limit = f"account-{request.user.pk}", settings.API_REQUESTS_PER_MINUTE
        self._seconds = rate_limits.seconds_to_wait(sender, limit)
        return not self._seconds

    def wait(self) -> int:
        return self._seconds
