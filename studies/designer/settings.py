"""The settings of steps that a factor can vary, so that its levels get each setting's own field."""

from typing import Any

from pydantic.fields import FieldInfo

from core.schema.specs import Location, marker
from studies.designer.renaming import within
from studies.protocol.document import Protocol
from studies.protocol.steps.base import Bindable, StepSpec
from studies.protocol.steps.choose import ChooseSpec
from studies.protocol.steps.text import TextSpec

_USUAL = {
    "recommender": "The recommender",
    "explain": "Whether items are explained",
    "explanation": "The kind of explanation",
    "length": "The length of the list",
    "ranks": "Which ranks are shown",
    "layout": "The layout",
    "profile_controls": "Sliders for the tester’s ratings",
    "prompt": "The wording of a task",
    "text": "The text of a page",
    "show": "Whether a step is shown",
}
# Which step these are meant for is the researcher's to say.
_NEVER_ASSUMED = ("prompt", "text", "show")


class Settings:
    """For the factor at `location`, which may be new."""

    def __init__(self, protocol: Protocol, location: Location) -> None:
        index = int(location[-1])
        others = {
            name for at, each in enumerate(protocol.factors) if at != index for name in each.variable_names()
        }
        self.own = protocol.factors[index].variable_names() if index < len(protocol.factors) else []
        self.fields: dict[str, tuple[str, FieldInfo]] = {}
        """Each variable's label, and a field that can hold its value."""
        for step in (placed.step for placed in protocol.placed_steps()):
            for name, variable in step.variables().items():
                if variable in self.own:
                    field = type(step).model_fields[name]
                    self.fields.setdefault(
                        variable, (f"{_USUAL.get(name) or field.title or name} (${variable})", field)
                    )
        taken = {label.partition(" (")[0] for label, _ in self.fields.values()}
        for name, label in _USUAL.items():
            if name not in others and (name in self.own or label not in taken):
                self.fields.setdefault(
                    name,
                    (f"{label} (${name})", (TextSpec if name == "text" else ChooseSpec).model_fields[name]),
                )


def _can_follow(kind: type[StepSpec], name: str) -> bool:
    is_list = "recommender" in kind.model_fields or "between" in kind.model_fields
    return (
        is_list
        and name in _USUAL
        and name not in _NEVER_ASSUMED
        and name in kind.model_fields
        and marker(kind.model_fields[name], Bindable) is not None
    )


def for_new_step(protocol: Protocol, kind: type[StepSpec], location: Location) -> dict[str, str]:
    """The variables that a new step at `location` would be expected to follow."""
    repeats = getattr(protocol.steps[int(location[1])], "repeat_for", ()) if len(location) > 2 else ()
    names = (name for factor in protocol.factors_at(repeats) for name in factor.variable_names())
    return {name: f"${name}" for name in names if _can_follow(kind, name)}


def bind(protocol: Protocol, document: dict[str, Any], location: Location) -> list[str]:
    """Let tasks follow those of the factor's variables that no step uses yet. It returns the steps' keys."""
    factor, bound = protocol.factors[int(location[-1])], []
    used = {name for placed in protocol.placed_steps() for name in placed.step.variables().values()}
    for placed in protocol.placed_steps():
        for name in (each for each in factor.variable_names() if each not in used):
            is_reached = factor in protocol.factors_at(placed.within)
            if is_reached and _can_follow(type(placed.step), name) and name not in placed.step.variables():
                within(document, placed.location)[name] = f"${name}"
                bound.append(placed.step.key)
    return list(dict.fromkeys(bound))
