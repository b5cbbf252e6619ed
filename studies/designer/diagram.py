"""The flow of each between condition, for drawing."""

from dataclasses import dataclass

from django.utils.text import Truncator

from studies.designer.outline import path_of, title_of
from studies.protocol import conditions, durations
from studies.protocol.document import Placed, Protocol

MOST_LANES = 12


@dataclass(frozen=True)
class Box:
    key: str
    label: str
    path: str
    differences: list[str]
    """The settings that the condition gives it."""
    is_sometimes: bool


@dataclass(frozen=True)
class Lane:
    cell: str
    name: str
    minutes: str
    sections: list[tuple[str, list[Box]]]
    """Each with what it repeats for."""


def _box(protocol: Protocol, placed: Placed, between: dict[str, str]) -> Box | None:
    step, repeats = placed.step, conditions.cross(f for f in protocol.factors if f.key in placed.within)
    shown = [values for within in repeats if step.is_shown(values := protocol.values(between | within))]
    fields = type(step).model_fields
    differences = [
        f"{title_of(field, fields[field])}: "
        + " / ".join(dict.fromkeys(_brief(values[name]) for values in shown))
        for field, name in step.variables().items()
        if field != "show"
    ]
    is_sometimes = len(shown) < len(repeats) or bool(step.shows_if())
    return Box(step.key, step.label, path_of(placed.location), differences, is_sometimes) if shown else None


def _brief(value: str) -> str:
    return {"true": "yes", "false": "no"}.get(value) or Truncator(value).chars(24)


def lanes(protocol: Protocol) -> list[Lane]:
    """Of a protocol without problems."""
    found = []
    for cell, between in list(conditions.cells(protocol).items())[:MOST_LANES]:
        sections = []
        for section in protocol.sections():
            repeats = conditions.cross(f for f in protocol.factors if f.key in section[0].within)
            heading = (
                "For each of: " + ", ".join(protocol.condition_title(each) for each in repeats)
                if section[0].within
                else ""
            )
            if boxes := [box for placed in section if (box := _box(protocol, placed, between))]:
                sections.append((heading, boxes))
        minutes = " + ".join(
            str(max(round(each), 1)) for each in durations.minutes_by_wave(protocol, between)
        )
        found.append(Lane(cell, protocol.condition_title(between), minutes, sections))
    return found
