"""Draw items as testers see them. A template for this took a third of the time of a list's page."""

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


def _span(text: str, css_class: str = "") -> str:
    if not text:
        return ""
    start = f'<span class="{css_class}">' if css_class else "<span>"
    return f"{start}{escape(text)}</span>\n"


def _cover(item: Item) -> str:
    """Return a cover made of the item's title and year, with its picture on top if it has one."""
    name = item.title.split(" (")[0]
    year = str(item.attributes.get("year", ""))
    classes = f"cover cover-{zlib.crc32(item.title.encode()) % _COVER_COLOURS}"
    if len(name) > 24 or any(len(word) > 9 for word in name.split()):
        classes += " long"
    content = f"<span>{escape(name)}</span><span>{escape(year)}</span>"
    if item.picture:
        content += (
            f'<img src="{escape(item.picture_url)}" alt="" loading="lazy" referrerpolicy="no-referrer">'
        )
    return f'<span class="{classes}" aria-hidden="true">{content}</span>'


@register.filter
def facts(item: Item) -> SafeString:
    """Return the item's line of facts and its description."""
    return SafeString(_span(item.fact_line, "hint") + _span(item.description))


@register.filter
def card(shown: Any, spec: object) -> SafeString:
    """Return the cover, title, facts and explanation of an impression, or of a dict with an `item`."""
    if isinstance(shown, dict):
        item, explanation = shown["item"], shown.get("explanation")
    else:
        item, explanation = shown.item, shown.explanation
    details = "" if getattr(spec, "details_on_request", False) else facts(item)
    text = f"<strong>{escape(item.title)}</strong>\n{details}{_span(explanation or '', 'reason')}"
    return SafeString(f'{_cover(item)}\n<span class="item-text" dir="auto">{text}</span>')


@register.simple_tag
def choices(impressions: list[Impression], spec: ChooseSpec, selected: list[str]) -> SafeString:
    """Return the cards of a list to choose from, each with its checkbox or radio button."""
    input_type = "checkbox" if spec.most_choices > 1 else "radio"
    entries = []
    for shown in impressions:
        key = escape(shown.item.key)
        checked = " checked" if shown.item.key in selected else ""
        box = f'<input type="{input_type}" name="item" value="{key}"{checked}>'
        details = ""
        if spec.details_on_request:
            details = render_to_string("studies/item_details.html", {"shown": shown, "spec": spec})
        entries.append(
            f'<div class="entry" data-list="{shown.slate.number}" data-item="{key}">\n'
            f'<label class="item choice">\n{card(shown, spec)}\n{box}\n</label>\n{details}</div>'
        )
    return SafeString("\n".join(entries))
