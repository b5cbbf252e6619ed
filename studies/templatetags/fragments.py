"""A tag that caches the parts of testers' pages that are the same for many of them."""

from django import template
from django.template.base import FilterExpression, NodeList, Parser, Token

register = template.Library()

_MAX_FRAGMENTS = 20_000


class CachedFragmentNode(template.Node):
    def __init__(self, key: FilterExpression, nodelist: NodeList) -> None:
        self.key = key
        self.nodelist = nodelist

    def render(self, context: template.Context) -> str:
        key = self.key.resolve(context)
        if not key:
            return self.nodelist.render(context)
        fragments = context["step"].version.fragments
        html = fragments.get(key)
        if html is None:
            if len(fragments) >= _MAX_FRAGMENTS:
                fragments.clear()
            html = fragments[key] = self.nodelist.render(context)
        return html


@register.tag
def cache_fragment(parser: Parser, token: Token) -> CachedFragmentNode:
    """Render the enclosed part once for each key, version and language, or every time if the key is empty.

    The part must depend on nothing else.
    """
    nodelist = parser.parse(["endcache_fragment"])
    parser.delete_first_token()
    return CachedFragmentNode(parser.compile_filter(token.split_contents()[1]), nodelist)
