from ipaddress import ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest


def site_address(request: HttpRequest | None = None) -> str:
    """The start of a link that works outside a page."""
    if settings.PUBLIC_URL or request is None:
        return settings.PUBLIC_URL or settings.LOCAL_URL
    return f"{request.scheme}://{request.get_host()}"


def client_address(request: HttpRequest) -> str:
    """Empty if only a proxy's or this machine's is known, which many may share. IPv6 counts by network."""
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    if len(forwarded) < settings.PROXIES:
        return ""
    try:
        address = ip_address(
            (
                forwarded[-settings.PROXIES] if settings.PROXIES else request.META.get("REMOTE_ADDR", "")
            ).strip()
        )
    except ValueError:
        return ""
    address = getattr(address, "ipv4_mapped", None) or address
    return (
        ""
        if address.is_loopback
        else str(address if address.version == 4 else ip_network((address, 64), strict=False))
    )
