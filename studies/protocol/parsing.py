"""Between plain data, a `Protocol` and its frozen text."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from core.errors import InputError, sentence_end
from core.specs import Location, Problem
from studies.protocol.document import Protocol

_SHOWN_PROBLEMS = 20
_MESSAGES = {
    "missing": "this is required",
    "extra_forbidden": "there is no such field here; {input}",
    "model_type": "this should be a set of `name: value` fields",
    "dict_type": "this should be a set of `name: value` fields",
    "list_type": "this should be a list",
    "string_type": "this should be text; put quotes around text that holds a colon or brackets",
    "string_too_short": "this cannot be empty",
    "int_parsing": "{input!r} is not a whole number",
    "float_parsing": "{input!r} is not a number",
    "bool_parsing": "{input!r} is neither true nor false",
}


class ProtocolError(InputError):
    """Problems with a document. With its file's name and lines, the message points into the file."""

    def __init__(
        self, problems: list[Problem], source: str = "", lines: Mapping[Location, int] | None = None
    ) -> None:
        self.problems = problems
        told = [describe(problem, source, lines or {}) for problem in problems[:_SHOWN_PROBLEMS]]
        if len(problems) > len(told):
            told.append(f"... and {len(problems) - len(told)} more.")
        super().__init__("\n".join(told))


def describe(problem: Problem, source: str, lines: Mapping[Location, int]) -> str:
    location = problem.location
    line = next((lines[at] for end in range(len(location), -1, -1) if (at := location[:end]) in lines), None)
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    place = ", ".join(part for part in (source, line and f"line {line}", path) if part)
    return sentence_end(f"{place}: {problem.message}".removeprefix(": "))


def validation_problems(error: ValidationError) -> list[Problem]:
    problems = []
    for detail in error.errors():
        if detail["type"] in _MESSAGES:
            message = _MESSAGES[detail["type"]].format(input=detail["input"])
        else:
            message = detail["msg"].removeprefix("Value error, ").replace("Input should", "this should")
        problems.append(Problem(tuple(part for part in detail["loc"] if part != "[key]"), message))
    return problems


def parse(document: Any) -> Protocol:
    try:
        return Protocol.model_validate(document)
    except ValidationError as error:
        raise ProtocolError(validation_problems(error)) from error


@dataclass(frozen=True)
class Frozen:
    text: str
    """Canonical JSON, with every default and all library wording written out."""

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


def freeze(protocol: Protocol) -> Frozen:
    # Read back once, so that a default is spelt exactly as the same value given in a file would be.
    document = parse(protocol.with_library().model_dump()).model_dump()
    return Frozen(json.dumps(document, sort_keys=True, ensure_ascii=False, separators=(",", ":")))


@lru_cache(maxsize=64)
def thaw(text: str) -> Protocol:
    return parse(json.loads(text))
