import zlib
from typing import Any

from django import template

from catalogues.models import Item

register = template.Library()

_COVER_COLOURS = 8


@register.filter
def card(item: Item) -> dict[str, Any]:
    """The text of an item's typographic cover, and its attributes in one line."""
    name = item.title.split(" (")[0]
    # Sorted, because the databases differ in the order of a JSON object's keys; lists such as genres lead.
    values = [value for key, value in sorted(item.attributes.items()) if key != "year" and value]
    facts = sorted(values, key=lambda value: not isinstance(value, list))
    return {
        "name": name,
        "year": item.attributes.get("year", ""),
        "colour": zlib.crc32(item.title.encode()) % _COVER_COLOURS,
        "is_long": len(name) > 24 or any(len(word) > 9 for word in name.split()),
        "facts": " · ".join(", ".join(fact) if isinstance(fact, list) else str(fact) for fact in facts),
    }
