"""The data for the flow diagram, which has a lane of steps for each between condition."""

from dataclasses import dataclass

from django.utils.text import Truncator

from studies.designer.outline import path_of, title_of
from studies.protocol import conditions, durations
from studies.protocol.document import Placed, Protocol

MAX_LANES = 12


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
    """Runs of steps, each under a heading that says which within conditions it repeats for."""


def _box(protocol: Protocol, placed: Placed, conditions_met: list[dict[str, str]]) -> Box | None:
    """Return a step's box, or None if the step is shown in none of the conditions that a tester meets."""
    step, fields = placed.step, type(placed.step).model_fields
    shown = [values for values in map(protocol.values, conditions_met) if step.is_shown(values)]
    if not shown:
        return None
    differences = []
    for field, variable in step.variables().items():
        if field != "show":
            distinct = dict.fromkeys(_shortened(values[variable]) for values in shown)
            differences.append(f"{title_of(field, fields[field])}: {' / '.join(distinct)}")
    is_sometimes = len(shown) < len(conditions_met) or bool(step.shows_if())
    return Box(step.key, step.label, path_of(placed.location), differences, is_sometimes)


def _shortened(value: str) -> str:
    return {"true": "yes", "false": "no"}.get(value) or Truncator(value).chars(24)


def lanes(protocol: Protocol) -> list[Lane]:
    """Return the lanes of a protocol that has no blocking problems."""
    cells = list(conditions.cells(protocol).items())[:MAX_LANES]
    return [_lane(protocol, cell, between) for cell, between in cells]


def _lane(protocol: Protocol, cell: str, between: dict[str, str]) -> Lane:
    sections = []
    for section in protocol.sections():
        within = section[0].within
        repeats = conditions.cross(factor for factor in protocol.factors if factor.key in within)
        heading = f"For each of: {', '.join(map(protocol.condition_title, repeats))}" if within else ""
        conditions_met = [between | levels for levels in repeats]
        if boxes := [box for placed in section if (box := _box(protocol, placed, conditions_met))]:
            sections.append((heading, boxes))
    minutes = " + ".join(str(max(round(wave), 1)) for wave in durations.minutes_by_wave(protocol, between))
    return Lane(cell, protocol.condition_title(between), minutes, sections)
