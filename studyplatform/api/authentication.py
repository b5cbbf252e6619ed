from rest_framework import authentication, exceptions
from rest_framework.request import Request

from core.models import ApiToken, User, secret_digest


class TokenAuthentication(authentication.BaseAuthentication):
    """`Authorization: Bearer TOKEN`. DRF's usual keyword, `Token`, works too."""

    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        keyword, _, secret = request.headers.get("Authorization", "").partition(" ")
        if keyword.lower() not in ("bearer", "token"):
            return None
        usable = ApiToken.objects.filter(user__is_active=True, user__is_staff=True).select_related("user")
        token = usable.filter(digest=secret_digest(secret.strip())).first()
        if token is None:
            raise exceptions.AuthenticationFailed("This token is unknown or has been revoked.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
