"""Works out whether the recruitment target gives each planned test the power that the plan asks for."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from analysis.planning import sources
from analysis.planning.budget import Assumptions
from studies.protocol import plan_names
from studies.protocol.document import Protocol


def _row(name: str, assumptions: Assumptions, target: int, share: float = 1) -> dict[str, Any]:
    """Return one test's power, and the target that it needs. `share` of the testers take part in it."""
    needed, usable = assumptions.needed(), target * share
    power = assumptions.power_at(usable) if usable >= 2 * assumptions.cells else 0
    return {"name": name, "power": power, "needed": needed and math.ceil(needed / share)}


def rows(protocol: Protocol) -> Iterator[dict[str, Any]]:
    """Yield the power for each factor and each comparison of lists that a primary outcome is tested on.

    Two levels differ by the smallest effect, others lie midway, and a person's values correlate at 0.5.
    """
    plan, target, outcomes = protocol.analysis, protocol.recruitment.target, plan_names.compared(protocol)
    base = Assumptions(plan.smallest_effect, power=plan.power, tests=sources.planned_tests(protocol))
    tested_factors: dict[str, list[str]] = {}
    for name in plan.primary:
        if name in outcomes:
            tested_factors |= plan_names.factors_of(protocol, outcomes[name])
    between = {factor.key: len(factor.levels) for factor in protocol.factors_of("between")}
    for key, levels in tested_factors.items():
        if (count := len(levels)) > 1:
            # With more than two levels, the effect size is Cohen's f instead of d.
            spread = 1 if count == 2 else math.sqrt(1 / (2 * count) if key in between else 1 / (count - 1))
            groups = math.prod(size for other, size in between.items() if other != key)
            design = "between" if key in between else "within"
            test = replace(base, effect=base.effect * spread, design=design, levels=count, groups=groups)
            yield _row(key, test, target)
    steps = {placed.step.key: placed.step for placed in protocol.placed_steps()}
    preferences = plan_names.preferences(protocol)
    for key in dict.fromkeys(preferences[name].step for name in plan.primary if name in preferences):
        shown, offered = getattr(steps[key], "lists", 2), len(steps[key].recommenders())
        share = math.comb(shown, 2) / math.comb(offered, 2)
        yield _row(f"each pair in {key}", replace(base, design="within"), target, share)


def verdicts(protocol: Protocol, powers: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    wanted, target = protocol.analysis.power, protocol.recruitment.target
    if not powers:
        yield "warning", "No primary outcome is compared between conditions, so power cannot be worked out."
    for row in powers:
        if row["power"] < wanted:
            fact = f"For {row['name']}, {target:,} testers give {row['power']:.0%} power, not {wanted:.0%}."
            yield "warning", f"{fact} It needs {row['needed']:,}." if row["needed"] else fact
