from django import template

from core import phrases

register = template.Library()
register.simple_tag(phrases.voice)


@register.simple_tag
def say(phrase: str, **values: object) -> str:
    return phrases.say(phrase, **values)
