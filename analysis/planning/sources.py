"""What a study's design and a pilot's results say about the planner's assumptions."""

import json
import math
from dataclasses import replace
from itertools import product
from typing import Any

from scipy import special

from analysis.planning import layout, method_power
from core.errors import InputError
from core.schema.specs import suggestion
from studies.protocol import plan_names
from studies.protocol.document import Protocol
from studies.protocol.measures import Measure
from studies.protocol.steps.task import TaskSpec

Known = tuple[dict[str, Any], list[str]]
"""Assumptions by name, and a note on where they come from."""

_KIND_OF_METHOD = {
    layout.ROBUST_RANKS: "ordinal",
    layout.SHARED_ITEMS: "items",
    **dict.fromkeys((layout.LOG_RANK, layout.COX), "cut_off"),
    **dict.fromkeys((layout.FISHER, layout.CHI_SQUARE, layout.MCNEMAR, layout.COCHRAN, layout.GEE), "binary"),
}


def merged(sources: list[Known]) -> Known:
    """Combine sources. The first to name something wins, since a pilot's effect belongs to its factor."""
    known = {name: value for values, _ in reversed(sources) for name, value in values.items()}
    # A study's weights hold only for its own conditions, and a pilot may have had others.
    if known.get("design") == "within" or len(known.get("weights", ())) != known.get("levels"):
        known.pop("weights", None)
    if len(known.get("group_weights", ())) != known.get("groups"):
        known.pop("group_weights", None)
    return known, [note for _, notes in sources for note in notes]


def tested_outcomes(protocol: Protocol) -> dict[str, Measure]:
    """Return the outcomes that are compared between conditions or waves, choices among them."""
    return plan_names.choices(protocol) | plan_names.compared(protocol)


def tested_factors(protocol: Protocol, measure: Measure) -> dict[str, int]:
    """Return the number of levels of each factor that an outcome is tested on."""
    factors = plan_names.factors_of(protocol, measure)
    return {key: len(levels) for key, levels in factors.items() if len(levels) > 1}


def planned_tests(protocol: Protocol) -> int:
    """Return how many tests share Holm's correction."""
    outcomes = tested_outcomes(protocol)
    primary = {outcomes[name] for name in protocol.analysis.primary if name in outcomes}
    counts = [len(tested_factors(protocol, measure)) for measure in primary]
    tests = sum(2**count - 1 if protocol.analysis.interactions else count for count in counts)
    steps = {each.step.key: each.step for each in protocol.placed_steps()}
    preferences = plan_names.preferences(protocol)
    for name in preferences.keys() & protocol.analysis.primary:
        tests += math.comb(len(getattr(steps[preferences[name].step], "between", "ab")), 2)
    return max(tests, 1)


def layout_of(
    protocol: Protocol, factors: dict[str, int], key: str, measure: Measure | None
) -> dict[str, Any]:
    """Return the fields of a `Layout` for the test of one of these factors, on an outcome if one is known."""
    between = {factor.key: factor for factor in protocol.factors_of("between") if factor.key in factors}
    others = [factor for factor in between.values() if factor.key != key]
    cells = product(*([level.weight for level in factor.levels] for factor in others))
    group_weights = tuple(map(math.prod, cells))
    usable = plan_names.covariates(protocol)
    covariates = {usable[name] for name in protocol.analysis.covariates if name in usable} - {measure}
    has_block = any(factor.key in factors for factor in protocol.factors_of("within"))
    fields: dict[str, Any] = {
        "design": "between" if key in between else "within",
        "levels": factors[key],
        "weights": tuple(level.weight for level in between[key].levels) if key in between else (),
        "groups": len(group_weights),
        "group_weights": group_weights,
        "repeats": math.prod(
            count for other, count in factors.items() if other != key and other not in between
        ),
        "covariates": sum(max(len(each.options) - 1, 1) for each in covariates),
        "adjusts_for_order": protocol.analysis.adjust_for_order and has_block,
        "kind": _kind_of(protocol, measure) if measure else "number",
    }
    if measure and measure.is_categorical:
        fields["options"] = len(measure.options)
        # A single choice between two options is a yes or no, and gets its exact test where there is one.
        as_binary = replace(layout.Layout(**fields), kind="binary")
        if (
            measure.kind == "category"
            and as_binary.options == 2
            and as_binary.method in (layout.FISHER, layout.MCNEMAR)
        ):
            fields["kind"] = "binary"
    return fields


def _kind_of(protocol: Protocol, measure: Measure) -> str:
    if measure.is_categorical:
        return measure.kind
    if series := plan_names.series(protocol).get(measure.full_name):
        measure = next(iter(series.by_wave.values()))
    step = next(placed.step for placed in protocol.placed_steps() if placed.step.key == measure.step)
    if step.is_loop():
        return "items"
    if measure.table == "tasks" and measure.name in ("seconds", "active_seconds"):
        may_be_unfinished = step.time_limit() or (isinstance(step, TaskSpec) and step.may_give_up())
        return "cut_off" if may_be_unfinished else "number"
    if measure.is_ordinal:
        return "ordinal"
    return "binary" if measure.kind == "binary" else "number"


def of_study(protocol: Protocol, wanted: str = "", outcome: str = "", has_pilot: bool = False) -> Known:
    """Read a study's design, by default for its first primary outcome and the factor that needs most testers.

    With a pilot, `outcome` is the pilot's, and need not be in the study.
    """
    outcomes, known = tested_outcomes(protocol), dict[str, Any](testers=protocol.recruitment.target)
    if outcome and outcome not in outcomes and not has_pilot:
        raise InputError(f"The study compares no outcome called {outcome!r}; {suggestion(outcome, outcomes)}")
    factors = {factor.key: len(factor.levels) for factor in protocol.factors if len(factor.levels) > 1}
    named = (outcomes[name] for name in (outcome, *protocol.analysis.primary) if name in outcomes)
    tested = ((each, tested_factors(protocol, each)) for each in named)
    fitting = ((each, keys) for each, keys in tested if keys and wanted in ("", *keys))
    measure, factors = next(fitting, (None, factors))
    if not factors:
        return known, [f"The study {protocol.slug} has no factor, so only its target is used."]
    if wanted and wanted not in factors:
        raise InputError(f"The study has no factor {wanted!r}; {suggestion(wanted, factors)}")
    between = {factor.key for factor in protocol.factors_of("between")}
    key = wanted or min(factors, key=lambda each: (each not in between, -factors[each]))
    known |= layout_of(protocol, factors, key, measure) | {"tests": planned_tests(protocol)}
    subject = f"{measure.full_name} by {key}" if measure else f"its factor {key}"
    return known, [f"The design and the target are those of {protocol.slug}, for {subject}."]


def of_pilot(content: bytes, name: str, outcome: str, factor: str) -> Known:
    try:
        return _of_results(json.loads(content), outcome, factor)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        advice = "For a table of pilot data, run analyse on it first"
        raise InputError(f"{name} is not the results.json of a report or of analyse. {advice}.") from error


def _of_results(results: dict[str, Any], wanted: str, factor: str) -> Known:
    tested = {each["name"]: each for each in results["outcomes"] if each["comparison"]["effects"]}
    name = next((each for each in tested if wanted in ("", each, each.partition(".")[2])), None)
    if name is None:
        raise InputError(f"The pilot compares no outcome called {wanted!r}; {suggestion(wanted, tested)}")
    comparison = tested[name]["comparison"]
    effects = {each["factors"][0]: each for each in comparison["effects"] if len(each["factors"]) == 1}
    if (factor := factor or next(iter(effects))) not in effects:
        raise InputError(f"The pilot has no factor {factor!r}; {suggestion(factor, effects)}")

    def is_within(effect: dict[str, Any]) -> bool:
        return bool(sum(level["summary"]["n"] for level in effect["levels"]) > comparison["n"])

    effect = effects.pop(factor)
    known: dict[str, Any] = {
        "design": "within" if is_within(effect) else "between",
        "levels": len(effect["levels"]),
        "groups": math.prod(len(each["levels"]) for each in effects.values() if not is_within(each)),
        "repeats": math.prod(len(each["levels"]) for each in effects.values() if is_within(each)),
        "kind": _KIND_OF_METHOD.get(comparison["method"], "number"),
        "tests": max(results["holm_family_size"], 1),
    }
    who = "simulated testers" if results.get("mode") == "simulated" else "testers"
    subject = f"{name} by {factor}, among {comparison['n']} {who}"
    if size := _effect(effect, comparison, is_within(effect)):
        known |= size
        notes = [
            f"The pilot’s effect is that of {subject}. A pilot’s effect is rough, and often too large: "
            "plan for the smallest effect that would matter, if that is less."
        ]
    else:
        notes = [f"The pilot shows no effect to plan from ({subject})."]
    return known | _losses(results.get("recruitment")), notes


def _effect(effect: dict[str, Any], comparison: dict[str, Any], is_within: bool) -> dict[str, float]:
    """Return the pilot's effect. Without a d, it is the one at which its test gives the same p."""
    if "p" not in effect["test"]:
        return {}
    levels, n = effect["levels"], comparison["n"]
    statistic = float(special.chdtri(len(levels) - 1, max(effect["test"]["p"], 1e-300)))
    statistic /= method_power.EFFICIENCY.get(comparison["method"], 1)
    if len(levels) == 2 and comparison["method"] == layout.FISHER:
        first, second = (level["summary"]["centre"]["estimate"] for level in levels)
        if 0 < first < 1:
            return {"baseline": first, "effect": second - first} if second != first else {}
    measured = effect["contrasts"][0]["effect_size"] if effect["contrasts"] else None
    if len(levels) > 2:
        # Chance alone gives each degree of freedom a 1, which is taken off.
        size = math.sqrt(max(statistic - len(levels) + 1, 0) / n / (len(levels) - 1 if is_within else 1))
    elif measured and measured["name"] in ("Hedges g", "d_z"):
        size = abs(measured["estimate"])
    else:
        size = math.sqrt(statistic / n) * (1 if is_within else 2)
    return {"effect": size} if size > 0.001 else {}


def _losses(recruitment: dict[str, Any] | None) -> dict[str, float]:
    if not recruitment:
        return {}
    states, cells = recruitment["states"], recruitment["conditions"]
    completed, dropped, excluded, admitted = (
        sum(c[key] for c in cells) for key in ("completed", "dropped_out", "excluded", "assigned")
    )
    shares = {
        "screen_out": (states["screened_out"], states["screened_out"] + admitted),
        "dropout": (dropped, dropped + completed),
        "careless": (excluded, completed),
    }
    return {name: part / whole for name, (part, whole) in shares.items() if part < whole}
