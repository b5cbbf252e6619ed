"""Filters by which an admin page shows a part of a report."""

from django import template
from django.utils.safestring import SafeString, mark_safe

from analysis.document import html
from analysis.document.model import Block, Paragraph
from analysis.qualitative.suggestions import Suggestions
from analysis.sections import suggested_themes

register = template.Library()


@register.filter
def as_html(block: Block) -> SafeString:
    return mark_safe(html.fragment([block]))  # the writer escapes all text


@register.filter
def summary_paragraphs(search: Suggestions) -> list[Paragraph]:
    counts = len(search.comments), len(search.set_aside)
    return suggested_themes.summary(
        search.method_title, search.language, *counts, search.separation, search.reason
    )
