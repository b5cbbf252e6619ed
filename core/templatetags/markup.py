"""The `markdown` filter, for texts that researchers write."""

from functools import lru_cache

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

register = template.Library()

# Raw HTML is shown as text. Images are left out, because they would send testers' browsers to a third party.
_parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@register.filter
@lru_cache(maxsize=512)
def markdown(text: str) -> SafeString:
    return mark_safe(_parser.render(text))
