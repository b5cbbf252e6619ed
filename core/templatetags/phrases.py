from django import template

from core import translation

register = template.Library()
register.simple_tag(translation.voice)


@register.simple_tag
def say(phrase: str, **values: object) -> str:
    return translation.translate(phrase, **values)
