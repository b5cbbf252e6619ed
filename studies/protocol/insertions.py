"""Placeholders for an answer or an item: {answer:KEY}, {chosen:STEP} and {item}, each with |FALLBACK."""

import re
from typing import NamedTuple

from core.schema.specs import KEY_PATTERN

PATTERN = re.compile(rf"\{{(answer|chosen|item)(?::({KEY_PATTERN}))?(?:\|([^{{}}<>\n]*))?\}}")


class Insertion(NamedTuple):
    kind: str
    key: str


def found_in(*texts: str) -> list[Insertion]:
    return [Insertion(match[1], match[2] or "") for text in texts for match in PATTERN.finditer(text)]
