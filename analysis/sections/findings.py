"""A report's findings as sentences, which claim no more than the tests do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from analysis import stats
from analysis.data.design import Layout
from analysis.data.frames import is_time_to_finish
from analysis.document import numbers
from analysis.document.model import Block, Bullets, Paragraph, bold
from analysis.results.result_types import ALPHA, OPTION_FACTOR, Choice, Outcome, Pair, PlannedTest
from analysis.results.variables import factor_names, term_name
from studies.protocol.plan_names import WAVE_FACTOR


@dataclass(frozen=True)
class Finding:
    headline: str
    details: list[str]
    is_difference: bool = False


def blocks(findings: Iterable[Finding]) -> list[Block]:
    """Return each finding's headline, in bold if it is a difference, with its details under it."""
    written: list[Block] = []
    for finding in findings:
        headline = bold(finding.headline) if finding.is_difference else finding.headline
        written += [Paragraph(headline), Bullets([*finding.details])]
    return written


def primary(design: Layout, outcome: Outcome) -> list[Finding]:
    """Return the findings on a primary outcome's effects, the differences first."""
    comparison = outcome.comparison
    if not comparison.effects:
        overall = numbers.centre(comparison.overall.centre, comparison.kind)
        return [
            Finding(f"Overall: {overall}, n = {comparison.n}. No factor varies where this was measured.", [])
        ]
    findings = [
        main_effect(design, outcome, effect) for effect in comparison.effects if len(effect.factors) == 1
    ]
    for effect in comparison.effects:
        if len(effect.factors) == 1 or not isinstance(effect.test, stats.Test):
            continue
        names, p_holm = factor_names(design, effect, " and "), outcome.p_holm.get(term_name(effect))
        if p_holm is not None:
            start = "The" if p_holm < ALPHA else "No clear sign that the"
            evidence = numbers.p_clause(p_holm, "corrected p")
            findings.append(
                Finding(f"{start} effects of {names} depend on each other ({evidence}).", [], p_holm < ALPHA)
            )
        elif effect.test.p < ALPHA:
            evidence = f"exploratory, {numbers.p_clause(effect.test.p)}"
            findings.append(Finding(f"The effects of {names} may depend on each other ({evidence}).", []))
    return sorted(findings, key=lambda finding: not finding.is_difference)


def main_effect(design: Layout, outcome: Outcome, effect: stats.Effect) -> Finding:
    factor, name = effect.factors[0], factor_names(design, effect)
    if isinstance(effect.test, stats.NotEstimable):
        return Finding(f"The effect of {name} is not estimable, because {effect.test.reason}.", [])
    p_holm = outcome.p_holm[factor]
    evidence = f"({numbers.p_clause(p_holm, 'corrected p')})"
    if p_holm >= ALPHA:
        return Finding(f"No clear difference by {name} {evidence}.", [])
    if isinstance(outcome, Choice):
        return _choice(design, outcome, effect, evidence)
    clear = [contrast for contrast in effect.contrasts if contrast.p_holm < ALPHA]
    details = [_contrast(design, factor, contrast, outcome) for contrast in clear]
    if not effect.contrasts:
        details = [
            f"With “{design.label(curve.levels)}”, {curve.events} of {curve.n} finished."
            for curve in outcome.comparison.survival
        ]
    details = [*(details or ["No single pair differs clearly."]), *_basis(design, outcome, effect)]
    return Finding(_headline(design, outcome, effect, evidence), details, True)


def _basis(design: Layout, outcome: Outcome, effect: stats.Effect) -> Iterator[str]:
    """Yield a sentence on each way in which the figures differ from plain means."""
    comparison = outcome.comparison
    if comparison.adjustments:
        yield f"The figures are adjusted for {adjusted_for(comparison)}."
    is_duration = is_time_to_finish(outcome.measure) or not outcome.measure.step
    if is_duration and outcome.finishes and not comparison.survival:
        factor, shares = effect.factors[0], []
        for level in effect.levels:
            cells = [each for each in outcome.finishes if each.levels.get(factor) == level.levels[factor]]
            if attempts := sum(each.attempts for each in cells):
                finished = sum(each.finished for each in cells)
                shares.append(f"{finished / attempts:.0%} with “{design.label(level.levels)}”")
        yield f"Unfinished attempts count as the slowest. Testers finished {', '.join(shares)}."


def adjusted_for(comparison: stats.Comparison) -> str:
    return " and ".join(check.factors[0] for check in comparison.adjustments)


def _headline(design: Layout, outcome: Outcome, effect: stats.Effect, evidence: str) -> str:
    name = factor_names(design, effect)
    # A table's factors may be anything.
    if outcome.measure.step and effect.factors[0] != WAVE_FACTOR:
        return f"{name[0].upper()}{name[1:]} made a difference {evidence}."
    return f"It differed by {name} {evidence}."


def _choice(design: Layout, choice: Choice, effect: stats.Effect, evidence: str) -> Finding:
    """Return the finding on a choice or a ranking that differs, with the options that account for it."""
    factor, texts = effect.factors[0], dict(choice.measure.options)
    is_ranking = choice.measure.kind == "ranking"

    def detail(pair: stats.Contrast, subject: str, other: str) -> str:
        rises = pair.interval.estimate > (0 if pair.scale == "difference" else 1)
        ways = ("ranked higher", "ranked lower") if is_ranking else ("chosen less often", "chosen more often")
        amount = numbers.contrast(pair.interval, choice.kind_of_options, pair.scale)
        unit = " in mean place" if is_ranking else "" if pair.scale == "difference" else " the odds"
        return f"“{texts.get(subject, subject)}” was {ways[rises]} {other}: {amount}{unit}."

    if factor == OPTION_FACTOR:
        clear = [pair for pair in effect.contrasts if pair.p_holm < ALPHA]
        details = [detail(pair, pair.later, f"than “{texts[pair.earlier]}”") for pair in clear]
        return Finding(f"Testers favoured some options over others {evidence}.", details, True)
    details = []
    for each in choice.options:
        for pair in each.effect.contrasts if each.effect.factors == [factor] else ():
            if each.p_of(pair) < ALPHA:
                later, earlier = (design.label({factor: level}) for level in (pair.later, pair.earlier))
                details.append(detail(pair, each.option, f"with “{later}” than with “{earlier}”"))
    headline = _headline(design, choice, effect, evidence)
    return Finding(headline, details or ["No single option differs clearly."], True)


def _contrast(design: Layout, factor: str, contrast: stats.Contrast, outcome: Outcome) -> str:
    later, earlier = (f"“{design.label({factor: level})}”" for level in (contrast.later, contrast.earlier))
    amount = numbers.contrast(contrast.interval, outcome.comparison.kind, contrast.scale)
    if contrast.scale == "hazard ratio":
        way = "Faster" if contrast.interval.estimate > 1 else "Slower"
        return f"{way} with {later} than with {earlier}: {amount} the rate of finishing."
    if contrast.scale == "mean rank":
        way = "Higher" if contrast.interval.estimate > 0 else "Lower"
        return f"{way} with {later} than with {earlier}: {_ranked(factor, contrast, outcome, later)}."
    if contrast.scale == "ratio":
        way = "Slower" if contrast.interval.estimate > 1 else "Faster"
        amount = f"{amount} the time"
    else:
        way = "Higher" if contrast.interval.estimate > 0 else "Lower"
        amount = f"a difference of {amount}"
        if bounds := outcome.measure.bounds:
            amount += f" on a scale from {bounds[0]:g} to {bounds[1]:g}"
        if outcome.comparison.kind == "binary" and not outcome.measure.step and outcome.measure.coding:
            amount += f" in {outcome.measure.coding[0].lower()}{outcome.measure.coding[1:]}"
    size = f", {numbers.effect_size(contrast.effect_size)}" if contrast.effect_size else ""
    return f"{way} with {later} than with {earlier}: {amount}{size}."


def _ranked(factor: str, contrast: stats.Contrast, outcome: Outcome, later: str) -> str:
    """Word a difference in ranks, after the mean answers, which are easier to picture."""
    [effect] = (each for each in outcome.comparison.effects if each.factors == [factor])
    means = {
        cell.levels[factor]: numbers.number(
            cell.summary.centre.estimate if cell.adjusted is None else cell.adjusted
        )
        for cell in effect.levels
        if cell.summary.centre
    }
    text = f"mean answers of {means[contrast.later]} and {means[contrast.earlier]}"
    if bounds := outcome.measure.bounds:
        text += f" on a scale from {bounds[0]:g} to {bounds[1]:g}"
    if (size := contrast.effect_size) and size.name == stats.CHANCE_OF_HIGHER:
        pair = "If one answer is drawn at random from each condition"
        chance = numbers.interval(size, "%", 100, 0)
        return f"{text}. {pair}, that with {later} is higher {chance} of the time, with ties counting half"
    return f"{text}. On ranks from 0 to 1, the difference is {numbers.interval(contrast.interval)}"


def planned_name(design: Layout, test: PlannedTest, kind: stats.Kind) -> str:
    result = test.result
    if isinstance(result, stats.NotEstimable):
        return f"Equivalence by {design.factor_title(test.factor)}"
    if isinstance(result, stats.Planned):
        weights = result.contrast.weights.items()
        parts = ", ".join(f"{design.label({test.factor: level})} {weight:+.3g}" for level, weight in weights)
        return f"Contrast {result.contrast.name} ({parts.replace(' -', ' −')})"
    later, earlier = (design.label({test.factor: level}) for level in (result.later, result.earlier))
    return f"Equivalence of {later} and {earlier}{_bounds(result, kind)}"


def _bounds(pair: stats.Contrast, kind: stats.Kind) -> str:
    if not isinstance(pair.equivalence, stats.Equivalence):
        return ""
    bound = pair.equivalence.bound
    if kind == "time":
        return f" within a factor of {bound:.3g}"
    return f" within ±{100 * bound:g} points" if kind == "binary" else f" within ±{bound:g}"


def planned(design: Layout, outcome: Outcome) -> list[Finding]:
    """Return the findings of the outcome's planned contrasts and equivalence tests."""
    findings, kind = [], outcome.comparison.kind
    for test in (each for each in outcome.planned_tests if each.is_planned):
        name, result = planned_name(design, test, kind), test.result
        if test.p_holm is None:
            findings.append(Finding(f"{name}: not estimable.", []))
            continue
        is_clear, evidence = test.p_holm < ALPHA, numbers.p_clause(test.p_holm, "corrected p")
        if isinstance(result, stats.Planned):
            amount = numbers.contrast(result.interval, kind, result.scale)
            verdict = amount if is_clear else f"not clear, {amount}"
        else:
            verdict = "shown" if is_clear else "not shown"
        findings.append(Finding(f"{name}: {verdict} ({evidence}).", [], is_clear))
    return findings


def preference(pair: Pair) -> Finding:
    """Return the finding on two recommenders whose lists testers saw side by side."""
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
