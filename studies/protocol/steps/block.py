"""The spec of a block, which repeats its steps for each level of a within factor."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from core.schema.specs import Line, Pick, Problem
from studies.protocol.steps.base import Step, StepSpec


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class BlockSpec(StepSpec, name="block"):
    """Steps that every tester repeats once for each level of a within factor, in a balanced order."""

    label = "Repeated block"
    shared_settings = "repeat_for steps"

    repeat_for: Annotated[list[Line], BeforeValidator(_listed), Pick("within factor")] = Field(
        [], description="With several factors, the block repeats for every combination."
    )
    steps: list[Step] = Field(
        [], max_length=200, description="Any but consent, screeners, debriefings, waves and blocks."
    )

    def fits_in_block(self) -> bool:
        return False

    def problems(self) -> Iterator[Problem]:
        if not self.steps:
            yield Problem(("steps",), "the block has no steps")
        if len(set(self.repeat_for)) < len(self.repeat_for):
            yield Problem(("repeat_for",), "a factor is named twice")
        for index, step in enumerate(self.steps):
            if isinstance(step, BlockSpec):
                yield Problem(("steps", index), "blocks cannot nest; list several factors in repeat_for")
            if step.decides_admission():
                yield Problem(("steps", index), "consent and screeners cannot be inside a block")
            if not step.may_repeat:
                yield Problem(("steps", index), f"a {step.type} step cannot be inside a block")
