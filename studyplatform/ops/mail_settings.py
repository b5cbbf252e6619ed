"""Reads the environment variables that configure e-mail."""

from collections.abc import Mapping
from email.utils import parseaddr
from typing import Any
from urllib.parse import unquote, urlsplit

from core.errors import InputError

_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}


def read(environment: Mapping[str, str]) -> dict[str, Any]:
    """Return Django's mail settings. Without a server, messages are written to files."""
    url, sender = environment.get("STUDYPLATFORM_EMAIL_URL"), environment.get("STUDYPLATFORM_EMAIL_FROM")
    if (url or sender) and "@" not in parseaddr(sender or "")[1]:
        raise InputError(
            "STUDYPLATFORM_EMAIL_FROM must give the sender, such as 'Our lab <lab@example.org>'."
        )
    common = {"DEFAULT_FROM_EMAIL": sender or "studyplatform@localhost", "EMAIL_TIMEOUT": 20}
    if not url:
        return {**common, "EMAIL_BACKEND": "core.mail.smtp.FileBackend"}
    try:
        parts = urlsplit(url)
        port = parts.port or _PORTS[parts.scheme]
        if parts.scheme not in _PORTS or not parts.hostname:
            raise ValueError(url)
    except (ValueError, KeyError):
        raise InputError(
            "STUDYPLATFORM_EMAIL_URL must look like smtp+tls://USER:PASSWORD@HOST:587, or start with "
            "smtps:// or smtp://. Write signs in a password as %40 and so on."
        ) from None
    return {
        **common,
        "EMAIL_BACKEND": "core.mail.smtp.SmtpBackend",
        "EMAIL_HOST": parts.hostname,
        "EMAIL_PORT": port,
        "EMAIL_HOST_USER": unquote(parts.username or ""),
        "EMAIL_HOST_PASSWORD": unquote(parts.password or ""),
        "EMAIL_USE_TLS": parts.scheme == "smtp+tls",
        "EMAIL_USE_SSL": parts.scheme == "smtps",
    }
