"""Effects that a researcher plants in simulated testers, to see whether the report finds them."""

import re
from dataclasses import dataclass

from core.errors import InputError
from core.schema.specs import suggestion
from studies.protocol.document import Protocol

_SHAPE = re.compile(r"([^:]+):([^:=]+)=([^:]+):([+-]?(?:\d+\.?\d*|\.\d+))")
_LARGEST = 10


@dataclass(frozen=True)
class Effect:
    """At this level, the tendency behind the outcome is `size` standard deviations higher."""

    outcome: str
    factor: str
    level: str
    size: float
    is_theme: bool = False
    """Whether the outcome is a text. Then `size` is the share of its answers that complain of waiting."""

    def __str__(self) -> str:
        if self.is_theme:
            return (
                f"a complaint about waiting in {self.size:.0%} of {self.outcome} "
                f"where {self.factor} is {self.level}"
            )
        return f"{self.outcome} by {self.size:+g} standard deviations where {self.factor} is {self.level}"


def _texts(protocol: Protocol) -> dict[str, str]:
    """Return the full name of each free-text question, under its short and its full name."""
    written = (m for m in protocol.measures() if m.kind == "text" and m.table == "answers")
    return {
        name: m.full_name
        for m in written
        if m.step not in protocol.screening_steps()
        for name in (m.name, m.full_name)
    }


def plantable(protocol: Protocol) -> dict[str, str]:
    """Return the full name of each outcome that can be shifted, under each name that it goes by."""
    outcomes = protocol.outcomes().items()
    steps = {placed.step.key: placed.step for placed in protocol.placed_steps()}
    return _texts(protocol) | {
        name: m.full_name
        for name, m in outcomes
        if (steps[m.step].can_plant(m.name) if m.table == "tasks" else m.kind != "binary")
    }


def parse(text: str, protocol: Protocol) -> Effect:
    """Read an effect that is written as OUTCOME:FACTOR=LEVEL:SIZE."""
    match = _SHAPE.fullmatch(text.replace(" ", ""))
    if not match or abs(float(match[4])) > _LARGEST:
        raise InputError(
            f"Write the effect {text!r} as OUTCOME:FACTOR=LEVEL:SIZE, with a size within ±{_LARGEST}."
        )

    def known(kind: str, name: str, names: list[str]) -> str:
        if name not in names:
            raise InputError(f"The effect {text!r} cannot use the {kind} {name!r}; {suggestion(name, names)}")
        return name

    outcomes = plantable(protocol)
    outcome = outcomes[known("outcome", match[1], list(outcomes))]
    within = next(p.within for p in protocol.placed_steps() if p.step.key == outcome.partition(".")[0])
    factors = {f.key: f for f in protocol.factors_at(within)}
    if match[2] not in factors and any(factor.key == match[2] for factor in protocol.factors):
        raise InputError(f"{match[1]!r} is measured outside the block that repeats for {match[2]!r}.")
    factor = factors[known("factor", match[2], list(factors))]
    level, is_theme = known("level", match[3], [x.key for x in factor.levels]), outcome in _texts(protocol)
    if is_theme and not 0 <= float(match[4]) <= 1:
        raise InputError(f"For the text {match[1]!r}, the size is a share of its answers, from 0 to 1.")
    return Effect(outcome, factor.key, level, float(match[4]), is_theme)
