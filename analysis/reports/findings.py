"""The report's opening sentences. They claim no more than the tests do."""

from dataclasses import dataclass

from analysis import stats
from analysis.design import Design
from analysis.reports import numbers
from analysis.reports.results import ALPHA, Outcome


@dataclass(frozen=True)
class Finding:
    headline: str
    details: list[str]
    is_difference: bool = False


def primary(design: Design, outcome: Outcome) -> list[Finding]:
    comparison = outcome.comparison
    if not comparison.effects:
        overall = numbers.centre(comparison.overall.centre, comparison.kind)
        return [
            Finding(f"Overall: {overall}, n = {comparison.n}. No factor varies where this was measured.", [])
        ]
    found = [
        _main_effect(design, outcome, effect) for effect in comparison.effects if len(effect.factors) == 1
    ]
    for effect in comparison.effects:
        if len(effect.factors) > 1 and isinstance(effect.test, stats.Test) and effect.test.p < ALPHA:
            headline = f"The effects of {factor_names(design, effect, ' and ')} may depend on each other"
            found.append(Finding(f"{headline} (exploratory, {numbers.p_clause(effect.test.p)}).", []))
    return sorted(found, key=lambda finding: not finding.is_difference)


def leads(design: Design, outcomes: list[Outcome]) -> list[tuple[Outcome, str]]:
    """Exploratory main effects that pass an uncorrected test."""
    return [
        (outcome, f"by {factor_names(design, effect)}, uncorrected {numbers.p_clause(effect.test.p)}")
        for outcome in outcomes
        for effect in outcome.comparison.effects
        if not outcome.is_primary and len(effect.factors) == 1
        if isinstance(effect.test, stats.Test) and effect.test.p < ALPHA
    ]


def factor_names(design: Design, effect: stats.Effect, joint: str = " × ") -> str:
    return joint.join(map(design.factor_title, effect.factors))


def _main_effect(design: Design, outcome: Outcome, effect: stats.Effect) -> Finding:
    factor, name = effect.factors[0], factor_names(design, effect)
    if isinstance(effect.test, stats.NotEstimable):
        return Finding(f"The effect of {name} is not estimable, because {effect.test.reason}.", [])
    p_holm = outcome.p_holm[factor]
    evidence = f"({numbers.p_clause(p_holm, 'corrected p')})"
    if p_holm >= ALPHA:
        return Finding(f"No clear difference by {name} {evidence}.", [])
    clear = [contrast for contrast in effect.contrasts if contrast.p_holm < ALPHA]
    details = [_contrast(design, factor, contrast, outcome) for contrast in clear]
    return Finding(
        f"{name[0].upper()}{name[1:]} made a difference {evidence}.", details or ["No pair stands out."], True
    )


def _contrast(design: Design, factor: str, contrast: stats.Contrast, outcome: Outcome) -> str:
    later, earlier = (f"“{design.label({factor: level})}”" for level in (contrast.later, contrast.earlier))
    amount = numbers.contrast(contrast.interval, outcome.comparison.kind)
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
            amount += f" on a scale from {bounds[0]} to {bounds[1]}"
    size = f", {numbers.effect_size(contrast.effect_size)}" if contrast.effect_size else ""
    return f"{direction}: {amount}{size}."
