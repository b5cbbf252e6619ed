"""Renders docs/reference/study-fields.md from the schema of a study file."""

import inspect
import re
from collections.abc import Iterable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from core.schema.specs import Key, Line, Markdown, Pick, Spec, Typed, WebAddress, marker
from studies.protocol.document import Protocol
from studies.protocol.fieldwork.recruitment import Quota
from studies.protocol.fieldwork.sources import Address, ConnectSource
from studies.protocol.questions.base import ScaleSpec
from studies.protocol.questions.options import OptionsSpec
from studies.protocol.steps.base import Bindable
from studies.protocol.steps.task import TaskSpec

_OPENING = """\
# Fields of the study file

This page lists every field of a study's design, with its type, its limits and its default. The designer's
forms have the same fields. [The study file](study-file.md) has the rules of the format.

<!-- This page is generated from the schema. To change it, edit the field's `description` and run
`STUDYPLATFORM_TEST_RECORD=1 ./run test tests/studies/test_field_reference.py`. -->

| The tables say | It means |
|---|---|
| key | Up to 64 letters, digits, `-` and `_`, starting with a letter or digit |
| text, long text | Up to 2,000 and 50,000 characters |
| address | A web address that starts with `http://` or `https://` |
| name of ... | The key or name of something that exists by the time of publishing |
| `$variable` | The field can hold [a variable that a factor sets](study-file.md#factors) |
| required to publish | A draft may leave it out |
| No default | It is empty; a part such as `quality` has the defaults of its own fields |
| *Italics* | The field's label in the designer |
"""
# Other base classes have no section: their fields are listed with each heir.
_SHARED = {TaskSpec: "Task", ScaleSpec: "Question on a scale", OptionsSpec: "Question with options"}
# Publishing needs this field or another one.
_REPLACEABLE = ((Quota, "target"), (ConnectSource, "completion_url"))
_TEXTS = {"key": [Key], "long text": [Markdown], "address": [WebAddress, Address], "text": [Line]}
_PLAIN = {bool: "true or false", int: "whole number", float: "number", str: "text"}
_LIMITS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_LONGEST_DEFAULT = 60


def _is_family(kind: type[Spec]) -> bool:
    return "registry" in vars(kind)


def _types(family: Any) -> list[type[Spec]]:
    """Without those of plug-ins."""
    own = ("studies.protocol.", "catalogues.specs")
    return [kind for kind in family.registry.values() if kind.__module__.startswith(own)]


def _bases(kind: type[Spec]) -> list[Any]:
    """Those that have a section, the nearest first."""
    return [b for b in kind.__mro__[1:] if b in _SHARED or _is_family(b) or "type_name" in vars(b)]


def _specs_in(annotation: Any) -> Iterator[type[Spec]]:
    if inspect.isclass(annotation) and issubclass(annotation, Spec):
        yield annotation
    for argument in get_args(annotation):
        yield from _specs_in(argument)


def sections() -> list[type[Spec]]:
    """Every spec that a file can hold, each after the first one that holds it."""
    found: list[type[Spec]] = []

    def visit(kind: type[Spec]) -> None:
        if kind in found:
            return
        types = _types(kind) if _is_family(kind) else []
        group = list(dict.fromkeys([kind, *(each for t in types for each in (*_bases(t)[::-1], t))]))
        found.extend(group)
        for field in (field for each in group for field in each.model_fields.values()):
            for inner in _specs_in(field.annotation):
                visit(inner)

    visit(Protocol)
    return found


def _heading(kind: Any) -> str:
    if "type_name" in vars(kind):
        return f"`{kind.type_name}` {kind.registry.family}"
    words = re.sub(r"(?<=.)(?=[A-Z])", " ", kind.__name__.removesuffix("Spec")).capitalize()
    return "Top level" if kind is Protocol else _SHARED.get(kind, words)


def _link(kind: type[Spec], text: str = "") -> str:
    anchor = _heading(kind).lower().replace("`", "").replace(" ", "-")
    return f"[{text or _heading(kind)}](#{anchor})"


def _flat(metadata: Iterable[Any]) -> list[Any]:
    return [e for each in metadata for e in (each.metadata if isinstance(each, FieldInfo) else [each])]


def _limit(metadata: list[Any], name: str) -> Any:
    return next((getattr(each, name) for each in reversed(metadata) if hasattr(each, name)), None)


def _number(value: float) -> str:
    return f"{int(value) if value == int(value) else value:,}"


def _type(annotation: Any, metadata: list[Any]) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type(arguments[0], [*_flat(arguments[1:]), *metadata])
    if origin in (Union, UnionType):
        return " or ".join(_type(each, metadata) for each in arguments if each is not NoneType)
    if origin is Literal:
        return ", ".join(f"`{each}`" for each in arguments)
    picks = [each for each in metadata if isinstance(each, Pick)]
    if origin in (list, dict):
        entries = " → ".join(_type(each, picks) for each in arguments)
        most = _limit(metadata, "max_length")
        return f"{'list' if origin is list else 'map'}{f' (up to {most:,})' if most else ''}: {entries}"
    if issubclass(annotation, Spec):
        return _link(annotation)
    if picks:
        return f"name of {picks[0].kind}"
    for name, aliases in _TEXTS.items():
        if any(all(each in metadata for each in _flat(get_args(alias)[1:])) for alias in aliases):
            return name
    limits = [
        f"{word} {_number(at)}"
        for name, word in _LIMITS.items()
        if (at := _limit(metadata, name)) is not None
    ]
    return ", ".join([_PLAIN[annotation], *limits])


def _missed_by_publishing(kind: type[Spec]) -> set[Any]:
    """The fields that the spec's own checks complain of while they have their defaults."""
    given = {
        name: get_args(field.annotation)[0] if get_origin(field.annotation) is Literal else "any"
        for name, field in kind.model_fields.items()
        if field.is_required()
    }
    faulty = {location[0] for location, _ in kind.model_construct(**given).problems() if location}
    return {name for name in faulty if (kind, name) not in _REPLACEABLE}


def _default(kind: type[Spec], name: str, field: FieldInfo) -> str:
    value, pick = field.default, marker(field, Pick)
    if field.is_required():
        return "required"
    if name in _missed_by_publishing(kind) or (pick and not pick.optional and value == ""):
        return "required to publish"
    if isinstance(value, Typed):
        return _link(type(value), f"`{value.type}`")
    if isinstance(value, Spec) or value in (None, "", [], {}):
        return ""
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if isinstance(value, int | float):
        return _number(value)
    text = f"[{', '.join(value)}]" if isinstance(value, list) else " ".join(value.split())
    return f"`{text[:_LONGEST_DEFAULT].rpartition(' ')[0]} ...`" if "\n" in value else f"`{text}`"


def _prose(text: str) -> str:
    """Placeholders and samples of Markdown as code, so that the page shows them as they are typed."""
    return re.sub(r"\{[\w:]+\}|\$\w+|\*\*\w+\*\*", r"`\g<0>`", " ".join(text.split()))


def _rows(kind: type[Spec]) -> dict[str, str]:
    rows = {}
    for name, field in kind.document_fields().items():
        type_ = _type(field.annotation, field.metadata) + ", or `$variable`" * bool(marker(field, Bindable))
        meaning = f"*{field.title}.* " * bool(field.title) + _prose(field.description or "")
        cells = (f"`{name}`", type_, _default(kind, name, field), meaning)
        rows[name] = f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |"
    return rows


def _section(kind: type[Spec]) -> Iterator[str]:
    bases = _bases(kind)
    inherited = _rows(bases[0]) if bases else {}
    own = {name: row for name, row in _rows(kind).items() if row != inherited.get(name)}
    yield f"{'###' if bases else '##'} {_heading(kind)}"
    about = _prose(kind.__doc__ or "")
    if _is_family(kind):
        about += f"\n\nTypes: {', '.join(_link(each, f'`{each.type_name}`') for each in _types(kind))}."
    if bases:
        changed = ", with these added or changed:" if own.keys() & inherited else ", and these:"
        names = " and ".join(", ".join(map(_link, bases[::-1])).rsplit(", ", 1))
        about += f" It has the fields of {names}{changed if own else '.'}"
    yield about
    if own:
        yield "\n".join(["| Field | Type | Default | Meaning |", "|---|---|---|---|", *own.values()])


def page() -> str:
    contents = ", ".join(_link(kind) for kind in sections() if not _bases(kind))
    parts = (part for kind in sections() for part in _section(kind))
    return "\n\n".join([_OPENING.rstrip(), f"Sections: {contents}.", *parts]) + "\n"
