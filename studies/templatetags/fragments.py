from typing import Any

from django import template
from django.template.base import FilterExpression, NodeList, Parser, Token

register = template.Library()

_MOST = 20_000


class _Kept(template.Node):
    def __init__(self, key: FilterExpression, inside: NodeList) -> None:
        self._key, self.nodelist = key, inside

    def render(self, context: Any) -> str:
        if not (key := self._key.resolve(context)):
            return self.nodelist.render(context)
        kept = context["step"].version.fragments
        if (text := kept.get(key)) is None:
            if len(kept) >= _MOST:
                kept.clear()
            text = kept[key] = self.nodelist.render(context)
        return text


@register.tag
def kept(parser: Parser, token: Token) -> _Kept:
    """Draw this part once for each key, version and language. It may depend on nothing else."""
    inside = parser.parse(["endkept"])
    parser.delete_first_token()
    return _Kept(parser.compile_filter(token.split_contents()[1]), inside)
