"""The addresses of this site and of a request's sender."""

from ipaddress import ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest


def site_address(request: HttpRequest | None = None) -> str:
    """Return the start of a link that works outside a page."""
    if settings.PUBLIC_URL or request is None:
        return settings.PUBLIC_URL or settings.LOCAL_URL
    return f"{request.scheme}://{request.get_host()}"


def client_address(request: HttpRequest) -> str:
    """Return the sender's IP address, or for IPv6 its network.

    It is empty if only a proxy's or this machine's address is known, which many may share.
    """
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    if len(forwarded) < settings.PROXIES:
        return ""
    text = forwarded[-settings.PROXIES] if settings.PROXIES else request.META.get("REMOTE_ADDR", "")
    try:
        address = ip_address(text.strip())
    except ValueError:
        return ""
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_loopback:
        return ""
    return str(address if address.version == 4 else ip_network((address, 64), strict=False))
