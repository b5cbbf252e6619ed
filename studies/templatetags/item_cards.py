"""An item as testers see it. In Python, since a template took a third of a list's page."""

import zlib
from html import escape
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from catalogues.models import Item
from studies.models import Impression
from studies.protocol.steps.choose import ChooseSpec

register = template.Library()

_COVER_COLOURS = 8


def _span(text: str, kind: str = "") -> str:
    start = f'<span class="{kind}">' if kind else "<span>"
    return f"{start}{escape(text)}</span>\n" if text else ""


def _cover(item: Item) -> str:
    """Typographic, under its picture if it has one."""
    name, year = item.title.split(" (")[0], str(item.attributes.get("year", ""))
    is_long = len(name) > 24 or any(len(word) > 9 for word in name.split())
    kinds = f"cover cover-{zlib.crc32(item.title.encode()) % _COVER_COLOURS}" + " long" * is_long
    picture = (
        item.picture
        and f'<img src="{escape(item.picture_url)}" alt="" loading="lazy" referrerpolicy="no-referrer">'
    )
    words = f"<span>{escape(name)}</span><span>{escape(year)}</span>"
    return f'<span class="{kinds}" aria-hidden="true">{words}{picture}</span>'


@register.filter
def facts(item: Item) -> SafeString:
    return SafeString(_span(item.fact_line, "hint") + _span(item.description))


@register.filter
def card(shown: Any, spec: object) -> SafeString:
    """`shown` is an impression, or a dict with an `item`."""
    item, reason = (
        (shown["item"], shown.get("explanation"))
        if isinstance(shown, dict)
        else (shown.item, shown.explanation)
    )
    about = "" if getattr(spec, "details_on_request", False) else facts(item)
    text = f"<strong>{escape(item.title)}</strong>\n{about}{_span(reason or '', 'reason')}"
    return SafeString(f'{_cover(item)}\n<span class="about" dir="auto">{text}</span>')


@register.simple_tag
def choices(listed: list[Impression], spec: ChooseSpec, selected: list[str]) -> SafeString:
    """The cards of a list to choose from, each with its box."""
    kind, entries = "checkbox" if spec.most_choices > 1 else "radio", []
    for shown in listed:
        key, tick = escape(shown.item.key), " checked" * (shown.item.key in selected)
        box = f'<input type="{kind}" name="item" value="{key}"{tick}>'
        details = ""
        if spec.details_on_request:
            details = render_to_string("studies/item_details.html", {"shown": shown, "spec": spec})
        entries.append(
            f'<div class="entry" data-list="{shown.slate.number}" data-item="{key}">\n'
            f'<label class="item choice">\n{card(shown, spec)}\n{box}\n</label>\n{details}</div>'
        )
    return SafeString("\n".join(entries))
