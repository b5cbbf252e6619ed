"""Whether the target gives each planned test the power that the plan asks for."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from analysis.planning import sources
from analysis.planning.budget import Assumptions
from studies.protocol import plan_names
from studies.protocol.document import Protocol


def _row(name: str, given: Assumptions, target: int, share: float = 1) -> dict[str, Any]:
    """`share` of the testers take part in this comparison."""
    needed, usable = given.needed(), target * share
    power = given.power_at(usable) if usable >= 2 * given.cells else 0
    return {"name": name, "power": power, "needed": needed and math.ceil(needed / share)}


def rows(protocol: Protocol) -> Iterator[dict[str, Any]]:
    """Two levels differ by the smallest effect, others lie midway, and a person's values correlate at 0.5."""
    plan, target, outcomes = protocol.analysis, protocol.recruitment.target, plan_names.compared(protocol)
    base = Assumptions(plan.smallest_effect, power=plan.power, tests=sources.planned_tests(protocol))
    tested = {
        k: v
        for name in plan.primary
        if name in outcomes
        for k, v in plan_names.factors_of(protocol, outcomes[name]).items()
    }
    between = {factor.key: len(factor.levels) for factor in protocol.factors_of("between")}
    for key, levels in tested.items():
        if (count := len(levels)) > 1:
            spread = 1 if count == 2 else math.sqrt(1 / (2 * count) if key in between else 1 / (count - 1))
            groups = math.prod(size for other, size in between.items() if other != key)
            design = "between" if key in between else "within"
            yield _row(
                key,
                replace(base, effect=base.effect * spread, design=design, levels=count, groups=groups),
                target,
            )
    steps = {each.step.key: each.step for each in protocol.placed_steps()}
    preferences = plan_names.preferences(protocol)
    for key in dict.fromkeys(preferences[name].step for name in plan.primary if name in preferences):
        shown, offered = getattr(steps[key], "lists", 2), len(steps[key].recommenders())
        yield _row(
            f"each pair in {key}",
            replace(base, design="within"),
            target,
            math.comb(shown, 2) / math.comb(offered, 2),
        )


def verdicts(protocol: Protocol, found: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    plan = protocol.analysis
    if not found:
        yield "warning", "No primary outcome is compared between conditions, so power cannot be worked out."
    for row in (each for each in found if each["power"] < plan.power):
        advice = f" It needs {row['needed']:,}." if row["needed"] else ""
        yield (
            "warning",
            f"For {row['name']}, {protocol.recruitment.target:,} testers give {row['power']:.0%} "
            f"power, not {plan.power:.0%}.{advice}",
        )
