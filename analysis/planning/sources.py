"""What a study's design and a pilot's results say about the planner's assumptions."""

import json
import math
from typing import Any

from scipy import special

from core.errors import InputError
from core.schema.specs import suggestion
from studies.protocol import plan_names
from studies.protocol.document import Protocol

Known = tuple[dict[str, Any], list[str]]
"""Assumptions by name, and a note on where they come from."""


def merged(sources: list[Known]) -> Known:
    """Combine sources. The first to name something wins, since a pilot's effect belongs to its factor."""
    known = {name: value for values, _ in reversed(sources) for name, value in values.items()}
    return known, [note for _, notes in sources for note in notes]


def planned_tests(protocol: Protocol) -> int:
    """Return how many tests share Holm's correction."""
    outcomes = plan_names.compared(protocol)
    primary = {outcomes[name] for name in protocol.analysis.primary if name in outcomes}
    counts = [len(plan_names.factors_of(protocol, measure)) for measure in primary]
    tests = sum(2**count - 1 if protocol.analysis.interactions else count for count in counts)
    steps = {each.step.key: each.step for each in protocol.placed_steps()}
    preferences = plan_names.preferences(protocol)
    for name in preferences.keys() & protocol.analysis.primary:
        tests += math.comb(len(getattr(steps[preferences[name].step], "between", "ab")), 2)
    return max(tests, 1)


def of_study(protocol: Protocol, wanted: str = "") -> Known:
    """Read a study's design, by default for the factor that needs most testers: a between one, if any."""
    factors = [factor for factor in protocol.factors if len(factor.levels) > 1]
    known: dict[str, Any] = {"testers": protocol.recruitment.target}
    if not factors:
        return known, [f"The study {protocol.slug} has no factor, so only its target is used."]
    if wanted and wanted not in (keys := [each.key for each in factors]):
        raise InputError(f"The study has no factor {wanted!r}; {suggestion(wanted, keys)}")
    factor = min(factors, key=lambda each: (each.key != wanted, each.design != "between", -len(each.levels)))
    groups = math.prod(
        len(each.levels) for each in factors if each.design == "between" and each is not factor
    )
    known |= {
        "design": factor.design,
        "levels": len(factor.levels),
        "groups": groups,
        "tests": planned_tests(protocol),
    }
    return known, [f"The design and the target are those of {protocol.slug}, for its factor {factor.key}."]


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
    """Return the pilot's effect. Without a d, it is the one at which a test of means gives the same p."""
    if "p" not in effect["test"]:
        return {}
    levels, n = effect["levels"], comparison["n"]
    statistic = float(special.chdtri(len(levels) - 1, max(effect["test"]["p"], 1e-300)))
    if len(levels) == 2 and comparison["method"] == "Fisher exact test":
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
