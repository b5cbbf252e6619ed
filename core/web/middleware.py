"""Middleware for the content security policy, proxies and the size of requests."""

import logging
import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

logger = logging.getLogger(__name__)

MAX_UPLOAD_BYTES = 3 * 2**30

_HEADER = "Content-Security-Policy"

View = Callable[[HttpRequest], HttpResponse]


def _policy(images: str = "", frames: str = "'self'") -> str:
    return (
        f"default-src 'self'; img-src 'self' data:{images}; frame-src {frames}; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )


def allow(response: HttpResponse, linked_images: bool, frame_origin: str = "") -> HttpResponse:
    """Let one page show pictures from other servers, or embed one outside page."""
    response[_HEADER] = _policy(" https: http:" if linked_images else "", frame_origin or "'self'")
    return response


def allow_framing(response: HttpResponse) -> HttpResponse:
    """Let this site's own pages show the response in a frame."""
    policy = response.get(_HEADER, _policy())
    response[_HEADER] = policy.replace("frame-ancestors 'none'", "frame-ancestors 'self'")
    response["X-Frame-Options"] = "SAMEORIGIN"
    return response


def content_security_policy(get_response: View) -> View:
    """Forbid inline script and requests to third parties, as a second wall behind escaping."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault(_HEADER, _policy())
        return response

    return middleware


def behind_proxy(get_response: View) -> View:
    """Assume HTTPS where the proxy does not say, and log each request."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if settings.SECURE_SSL_REDIRECT:  # a proxy that does not say would be redirected for ever
            request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        started, response = time.perf_counter(), get_response(request)
        if logger.isEnabledFor(logging.INFO):
            spent = round(1_000 * (time.perf_counter() - started))
            fields = {"request": request, "status_code": response.status_code, "milliseconds": spent}
            logger.info("A request", extra=fields)
        return response

    return middleware


def limit_size(get_response: View) -> View:
    """Refuse large bodies. Django spools files without a limit, and the CSRF check reads them first."""

    def middleware(request: HttpRequest) -> HttpResponse:
        stated, limit = request.META.get("CONTENT_LENGTH", ""), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        size = int(stated) if stated.isascii() and stated.isdecimal() else 0
        # The API reads nothing before it has checked the token, and then applies these limits itself.
        if size <= limit or request.path.startswith("/api/"):
            return get_response(request)
        if request.path.startswith("/admin/") and request.user.is_authenticated:
            limit = MAX_UPLOAD_BYTES
        if size <= limit:
            return get_response(request)
        text = f"This is more than the {limit / 2**20:,g} MB that you can send here. Go back and send less.\n"
        return HttpResponse(text, status=413, content_type="text/plain")

    return middleware
