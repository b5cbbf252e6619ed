"""The report's opening sentences. They claim no more than the tests do."""

from dataclasses import dataclass

from analysis import stats
from analysis.data.design import Layout
from analysis.document import numbers
from analysis.results.result_types import ALPHA, Outcome, Pair, PlannedTest
from analysis.results.variables import term_name
from studies.protocol.plan_names import WAVE_FACTOR

_RATIOS = {
    "odds ratio": ("Lower", "Higher", "the odds of a higher answer"),
    "hazard ratio": ("Slower", "Faster", "the rate of finishing"),
}


@dataclass(frozen=True)
class Finding:
    headline: str
    details: list[str]
    is_difference: bool = False


def primary(design: Layout, outcome: Outcome) -> list[Finding]:
    comparison = outcome.comparison
    if not comparison.effects:
        overall = numbers.centre(comparison.overall.centre, comparison.kind)
        return [
            Finding(f"Overall: {overall}, n = {comparison.n}. No factor varies where this was measured.", [])
        ]
    found = [
        main_effect(design, outcome, effect) for effect in comparison.effects if len(effect.factors) == 1
    ]
    for effect in comparison.effects:
        if len(effect.factors) == 1 or not isinstance(effect.test, stats.Test):
            continue
        names, p_holm = factor_names(design, effect, " and "), outcome.p_holm.get(term_name(effect))
        if p_holm is not None:
            start = "The" if p_holm < ALPHA else "No clear sign that the"
            evidence = numbers.p_clause(p_holm, "corrected p")
            found.append(
                Finding(f"{start} effects of {names} depend on each other ({evidence}).", [], p_holm < ALPHA)
            )
        elif effect.test.p < ALPHA:
            evidence = f"exploratory, {numbers.p_clause(effect.test.p)}"
            found.append(Finding(f"The effects of {names} may depend on each other ({evidence}).", []))
    return sorted(found, key=lambda finding: not finding.is_difference)


def leads(design: Layout, outcomes: list[Outcome]) -> list[tuple[Outcome, str]]:
    """Exploratory main effects that pass an uncorrected test."""
    return [
        (outcome, f"by {factor_names(design, effect)}, uncorrected {numbers.p_clause(effect.test.p)}")
        for outcome in outcomes
        for effect in outcome.comparison.effects
        if not outcome.is_primary and len(effect.factors) == 1
        if isinstance(effect.test, stats.Test) and effect.test.p < ALPHA
    ]


def factor_names(design: Layout, effect: stats.Effect, joint: str = " × ") -> str:
    return joint.join(map(design.factor_title, effect.factors))


def main_effect(design: Layout, outcome: Outcome, effect: stats.Effect) -> Finding:
    factor, name = effect.factors[0], factor_names(design, effect)
    if isinstance(effect.test, stats.NotEstimable):
        return Finding(f"The effect of {name} is not estimable, because {effect.test.reason}.", [])
    p_holm = outcome.p_holm[factor]
    evidence = f"({numbers.p_clause(p_holm, 'corrected p')})"
    if p_holm >= ALPHA:
        return Finding(f"No clear difference by {name} {evidence}.", [])
    clear = [contrast for contrast in effect.contrasts if contrast.p_holm < ALPHA]
    details = [_contrast(design, factor, contrast, outcome) for contrast in clear]
    if not effect.contrasts:
        details = [
            f"With “{design.label(curve.levels)}”, {curve.events} of {curve.n} finished."
            for curve in outcome.comparison.survival
        ]
    is_assigned = bool(outcome.measure.step) and factor != WAVE_FACTOR  # a table's factors may be anything
    headline = f"{name[0].upper()}{name[1:]} made a difference" if is_assigned else f"It differed by {name}"
    return Finding(f"{headline} {evidence}.", details or ["No single pair differs clearly."], True)


def _contrast(design: Layout, factor: str, contrast: stats.Contrast, outcome: Outcome) -> str:
    later, earlier = (f"“{design.label({factor: level})}”" for level in (contrast.later, contrast.earlier))
    amount = numbers.contrast(contrast.interval, outcome.comparison.kind, contrast.scale)
    if contrast.scale in _RATIOS:
        lower, higher, unit = _RATIOS[contrast.scale]
        way = higher if contrast.interval.estimate > 1 else lower
        return f"{way} with {later} than with {earlier}: {amount} {unit}."
    if contrast.scale == "ratio":
        direction = (
            f"{'Slower' if contrast.interval.estimate > 1 else 'Faster'} with {later} than with {earlier}"
        )
        amount = f"{amount} the time"
    else:
        direction = (
            f"{'Higher' if contrast.interval.estimate > 0 else 'Lower'} with {later} than with {earlier}"
        )
        amount = f"a difference of {amount}"
        if bounds := outcome.measure.bounds:
            amount += f" on a scale from {bounds[0]:g} to {bounds[1]:g}"
        if outcome.comparison.kind == "binary" and not outcome.measure.step and outcome.measure.coding:
            amount += f" in {outcome.measure.coding[0].lower()}{outcome.measure.coding[1:]}"
    size = f", {numbers.effect_size(contrast.effect_size)}" if contrast.effect_size else ""
    return f"{direction}: {amount}{size}."


def planned_name(design: Layout, test: PlannedTest, kind: stats.Kind) -> str:
    found = test.result
    if isinstance(found, stats.NotEstimable):
        return f"Equivalence by {design.factor_title(test.factor)}"
    if isinstance(found, stats.Planned):
        weights = found.contrast.weights.items()
        parts = ", ".join(f"{design.label({test.factor: level})} {weight:+.3g}" for level, weight in weights)
        return f"Contrast {found.contrast.name} ({parts.replace(' -', ' −')})"
    later, earlier = (design.label({test.factor: level}) for level in (found.later, found.earlier))
    return f"Equivalence of {later} and {earlier}{_bounds(found, kind)}"


def _bounds(pair: stats.Contrast, kind: stats.Kind) -> str:
    if not isinstance(pair.equivalence, stats.Equivalence):
        return ""
    bound = pair.equivalence.bound
    words = {"time": f"a factor of {bound:.3g}", "binary": f"±{100 * bound:g} points"}.get(
        kind, f"±{bound:g}"
    )
    return f" within {words}"


def planned(design: Layout, outcome: Outcome) -> list[Finding]:
    found, kind = [], outcome.comparison.kind
    for test in (each for each in outcome.planned_tests if each.is_planned):
        name, result = planned_name(design, test, kind), test.result
        if test.p_holm is None:
            found.append(Finding(f"{name}: not estimable.", []))
            continue
        is_clear, evidence = test.p_holm < ALPHA, numbers.p_clause(test.p_holm, "corrected p")
        if isinstance(result, stats.Planned):
            verdict = (
                f"{'' if is_clear else 'not clear, '}{numbers.contrast(result.interval, kind, result.scale)}"
            )
        else:
            verdict = "shown" if is_clear else "not shown"
        found.append(Finding(f"{name}: {verdict} ({evidence}).", [], is_clear))
    return found


def preference(pair: Pair) -> Finding:
    """Of two recommenders side by side."""
    comparison, (earlier, later) = pair.comparison, pair.recommenders
    [effect] = comparison.effects
    if pair.p_planned is None or not effect.contrasts:
        reason = getattr(effect.test, "reason", "they have too little variance")
        return Finding(f"{later} against {earlier} is not estimable, because {reason}.", [])
    evidence, interval = numbers.p_clause(pair.p_planned, "corrected p"), effect.contrasts[0].interval
    if pair.p_planned >= ALPHA:
        return Finding(f"No clear difference between {earlier} and {later} ({evidence}).", [])
    first, second = (later, earlier) if interval.estimate > 0 else (earlier, later)
    detail = f"{later} minus {earlier}: {numbers.contrast(interval, comparison.kind)}, n = {comparison.n}."
    return Finding(f"Testers favoured {first} over {second} ({evidence}).", [detail], True)


def mediation(found: stats.Mediation, later: str, earlier: str, outcome: str) -> str:
    clear = [
        f"{each.mediator} ({numbers.interval(each.effect)})"
        for each in found.indirect
        if (each.effect.low or 0) > 0 or (each.effect.high or 0) < 0
    ]
    start = f"For “{later}” against “{earlier}”"
    if not clear:
        return f"{start}, no indirect path to {outcome} is clear."
    return f"{start}, the data fit an indirect path to {outcome} through {' and through '.join(clear)}."
