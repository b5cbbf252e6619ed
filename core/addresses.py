from django.conf import settings
from django.http import HttpRequest


def site_address(request: HttpRequest | None = None) -> str:
    """The start of a link that works outside a page."""
    if settings.PUBLIC_URL or request is None:
        return settings.PUBLIC_URL or settings.LOCAL_URL
    return f"{request.scheme}://{request.get_host()}"
