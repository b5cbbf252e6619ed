"""Keeping completion codes, and the tokens that addresses may hold, out of what is passed on."""

import re
from collections.abc import Iterator
from typing import Any

from studies.protocol import parsing
from studies.protocol.document import Protocol

_CODE_FIELDS = ("completion_code", "code")
_SHORTEST_CODE = 4
_ADDRESS = re.compile(r"(https?://)(?:[^\s/?#]*@)?([\w.:-]+|\[[\da-f:]+\](?::\d+)?)(\S*)", re.I)


def _codes(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from (code for key, each in value.items() for code in _codes(each, key))
    elif isinstance(value, list):
        yield from (code for each in value for code in _codes(each))
    elif name in _CODE_FIELDS and len(str(value)) >= _SHORTEST_CODE:
        yield str(value)


def _host_only(address: re.Match[str]) -> str:
    scheme, host, rest = address.groups()
    closing = rest[len(rest.rstrip(").,;!")) :]  # the sentence's or the link's, not the address's
    return f"{scheme.lower()}{host}/withheld" + "?id={id}" * ("{id}" in rest) + closing


def without_addresses(text: str) -> str:
    """Each address keeps only its host."""
    return _ADDRESS.sub(_host_only, text)


class Secrets:
    def __init__(self, protocol: Protocol) -> None:
        self._codes = sorted(set(_codes(protocol.model_dump())), key=len, reverse=True)

    def in_text(self, text: str) -> str:
        text = without_addresses(text)
        for code in self._codes:
            text = re.sub(rf"(?<!\w){re.escape(code)}(?!\w)", "withheld", text)
        return text

    def in_document(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self.in_document(each, key) for key, each in value.items()}
        if isinstance(value, list):
            return [self.in_document(each) for each in value]
        if value and name in _CODE_FIELDS:
            return "withheld"
        # A bare word may be a key that the data refers to, and that a code such as "done" happens to equal.
        is_prose = isinstance(value, str) and (name == "text" or not value.isidentifier())
        return self.in_text(value) if is_prose else value


def withheld(protocol: Protocol) -> Protocol:
    return parsing.parse(Secrets(protocol).in_document(protocol.model_dump()))
