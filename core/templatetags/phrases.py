"""The `translate` and `blocktranslate` tags of testers' pages, which every template has without loading.

They have the names of Django's tags so that `makemessages` finds their phrases. Unlike Django's, they apply a
study's overrides, take {placeholders}, and escape the translation, since a researcher may have written it.
"""

from django import template
from django.template.base import FilterExpression, Parser, TextNode, Token, token_kwargs
from django.utils.html import escape

from core import translation

register = template.Library()
register.simple_tag(translation.current, name="get_translator")


@register.simple_tag
def translate(phrase: str, **values: object) -> str:
    """Translate a phrase: {% translate "Part {number}" number=wave %}."""
    return translation.translate(phrase, **values)


class BlockTranslateNode(template.Node):
    def __init__(self, phrase: str, values: dict[str, FilterExpression]) -> None:
        self.phrase = phrase
        self.values = values

    def render(self, context: template.Context) -> str:
        values = {name: value.resolve(context) for name, value in self.values.items()}
        return escape(translation.translate(self.phrase, **values))


@register.tag
def blocktranslate(parser: Parser, token: Token) -> BlockTranslateNode:
    """Translate a phrase that is too long for one line: {% blocktranslate trimmed with number=wave %}."""
    words = token.split_contents()
    nodes = parser.parse(["endblocktranslate"])
    parser.delete_first_token()
    if words[1:3] not in (["trimmed"], ["trimmed", "with"]) or [type(node) for node in nodes] != [TextNode]:
        raise template.TemplateSyntaxError(
            "Write {% blocktranslate trimmed with name=value %} around plain text that holds {name}."
        )
    phrase = " ".join(nodes.render(template.Context()).split())
    return BlockTranslateNode(phrase, token_kwargs(words[3:], parser))
