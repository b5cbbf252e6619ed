"""Describe what is wrong with a document, and where. No Django."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from core.errors import InputError, sentence_end
from core.schema.specs import Location, Problem, Spec

M = TypeVar("M", bound=BaseModel)
S = TypeVar("S", bound=Spec)

_SHOWN_PROBLEMS = 20
_MESSAGES = {
    "missing": "this is required",
    "extra_forbidden": "there is no such field here; {input}",
    "model_type": "this should be a set of `name: value` fields",
    "dict_type": "this should be a set of `name: value` fields",
    "json_invalid": "this is not valid JSON ({error})",
    "list_type": "this should be a list",
    "string_type": "this should be text; put quotes around text that holds a colon or brackets",
    "string_too_short": "this cannot be empty",
    "int_parsing": "{input!r} is not a whole number",
    "float_parsing": "{input!r} is not a number",
    "bool_parsing": "{input!r} is neither true nor false",
}


class DocumentError(InputError):
    """Problems with a document. With its file's name and lines, the message points into the file."""

    def __init__(
        self, problems: list[Problem], source: str = "", lines: Mapping[Location, int] | None = None
    ) -> None:
        self.problems = problems
        descriptions = [describe(problem, source, lines or {}) for problem in problems[:_SHOWN_PROBLEMS]]
        if len(problems) > len(descriptions):
            descriptions.append(f"... and {len(problems) - len(descriptions)} more.")
        super().__init__("\n".join(descriptions))


def path_of(location: Location) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")


def describe(problem: Problem, source: str, lines: Mapping[Location, int]) -> str:
    """Return a problem as a sentence, with the line of the nearest part of the document that has one."""
    location = problem.location
    line = next((lines[at] for end in range(len(location), -1, -1) if (at := location[:end]) in lines), None)
    path = path_of(location)
    place = ", ".join(part for part in (source, line and f"line {line}", path) if part)
    return sentence_end(f"{place}: {problem.message}".removeprefix(": "))


def validation_problems(error: ValidationError) -> list[Problem]:
    problems = []
    for detail in error.errors():
        if detail["type"] in _MESSAGES:
            message = _MESSAGES[detail["type"]].format(input=detail["input"], **detail.get("ctx", {}))
        else:
            message = detail["msg"].removeprefix("Value error, ").replace("Input should", "this should")
        problems.append(Problem(tuple(part for part in detail["loc"] if part != "[key]"), message))
    return problems


def validated(kind: type[M], document: Any) -> M:
    """Return the document as a `kind`, or raise a DocumentError."""
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        raise DocumentError(validation_problems(error)) from error


def validated_without_problems(kind: type[S], document: Any) -> S:
    """Like `validated`, but also refuse a spec that reports problems of its own."""
    spec = validated(kind, document)
    if problems := list(spec.problems()):
        raise DocumentError(problems)
    return spec
