import zlib
from typing import Any

from django import template

from catalogues.models import Item

register = template.Library()

_COVER_COLOURS = 8


@register.filter
def card(item: Item) -> dict[str, Any]:
    """The text of an item's typographic cover."""
    name = item.title.split(" (")[0]
    return {
        "name": name,
        "year": str(item.attributes.get("year", "")),
        "colour": str(zlib.crc32(item.title.encode()) % _COVER_COLOURS),
        "is_long": len(name) > 24 or any(len(word) > 9 for word in name.split()),
    }


@register.filter
def card_key(item: Item, spec: object) -> tuple[int, bool]:
    return item.pk, bool(getattr(spec, "details_on_request", False))
