"""What the page's script adds to a submit. It is optional, so a fault in it never costs an answer."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from studies.protocol.fieldwork.recruitment import time_zones
from studies.protocol.fieldwork.safeguards import Quality

HONEYPOT = "_homepage"

_MILLISECONDS = TypeAdapter(Annotated[float, Field(ge=0, allow_inf_nan=False)])


def times(posted: Mapping[str, Any], elapsed: timedelta) -> tuple[int | None, int | None]:
    """Return the visible and the hidden milliseconds. Together they never exceed the server's time."""
    total = max(0, elapsed // timedelta(milliseconds=1))
    try:
        active = min(int(_MILLISECONDS.validate_python(posted.get("_active_ms"))), total)
        hidden = min(int(_MILLISECONDS.validate_python(posted.get("_hidden_ms"))), total - active)
    except ValidationError:
        return None, None
    return active, hidden


def signs(posted: Mapping[str, Any], quality: Quality) -> dict[str, Any]:
    return {"honeypot": True} if quality.honeypot and posted.get(HONEYPOT) else {}


def time_zone(posted: Mapping[str, Any]) -> str:
    return name if (name := posted.get("_zone", "")) in time_zones() else ""
