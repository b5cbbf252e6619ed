from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

_HEADER = "Content-Security-Policy"

View = Callable[[HttpRequest], HttpResponse]


def _policy(images: str = "", frames: str = "'self'") -> str:
    return (
        f"default-src 'self'; img-src 'self' data:{images}; frame-src {frames}; "
        "object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
    )


def allow(response: HttpResponse, linked_images: bool, frame_origin: str = "") -> HttpResponse:
    """Let one page show pictures from other servers, or embed one outside page."""
    response[_HEADER] = _policy(" https: http:" * linked_images, frame_origin or "'self'")
    return response


def allow_framing(response: HttpResponse) -> HttpResponse:
    """By this site's own pages."""
    response[_HEADER] = response.get(_HEADER, _policy()).replace(
        "frame-ancestors 'none'", "frame-ancestors 'self'"
    )
    response["X-Frame-Options"] = "SAMEORIGIN"
    return response


def content_security_policy(get_response: View) -> View:
    """A second wall behind escaping: no page may run inline script or reach a third party."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault(_HEADER, _policy())
        return response

    return middleware
