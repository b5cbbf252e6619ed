"""A methods section, written from the protocol and the counts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from django.utils.text import get_text_list

from analysis import stats
from analysis.data.design import Design
from analysis.document import numbers
from analysis.results.result_types import Results
from studies.protocol.document import Protocol
from studies.protocol.fieldwork.safeguards import FLAG_TITLES, Quality


def _listed(parts: Iterable[str]) -> str:
    return str(get_text_list(list(parts), "and"))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _design(protocol: Protocol) -> Iterator[str]:
    if not protocol.factors:
        yield "The study had no experimental factor."
        return
    kinds = {factor.design for factor in protocol.factors}
    shape = " × ".join(str(len(factor.levels)) for factor in protocol.factors)
    kind = "mixed" if len(kinds) > 1 else f"{kinds.pop()}-subjects"
    yield f"The study had a {shape if len(protocol.factors) > 1 else 'one-factor'} {kind} design."
    for factor in protocol.factors:
        levels = _listed(level.title or level.key for level in factor.levels)
        order = f", in an order balanced by a {factor.orders.capitalize()} square" * (
            factor.design == "within"
        )
        yield f"The factor {factor.title or factor.key} ({levels}) varied {factor.design} testers{order}."
    if any(factor.design == "between" for factor in protocol.factors):
        strata = protocol.recruitment.stratify_by
        among = f" among those of the same {_listed(strata)}" * bool(strata)
        yield (
            f"Each tester got the between condition with the fewest places taken for its weight{among}, "
            "with ties broken at random."
        )


def _participants(protocol: Protocol, quality: Quality, results: Results, design: Design) -> Iterator[str]:
    counts, plan = results.recruitment, protocol.recruitment
    if results.mode == "simulated":
        yield "The testers were simulated by a program."
    else:
        yield f"The source of testers was: {plan.source.label}."
    yield (
        f"The target was {counts.target}"
        + f", under {_counted(len(counts.quotas), 'quota')}" * bool(counts.quotas)
        + "."
    )
    if plan.eligibility:
        yield f"Testers were eligible if {_listed(map(str, plan.eligibility))}."
    yield (
        f"Of {counts.funnel['Started']} who started, {counts.funnel['Got a place']} got a place and "
        f"{counts.funnel['Completed']} completed."
    )
    if quality.exclude:
        yield (
            "Rules excluded testers for these flags: "
            f"{_listed(FLAG_TITLES[rule.flag].lower() for rule in quality.exclude)}."
        )
    yield (
        f"The results use {_counted(results.analysed, 'tester')}, after "
        f"{_counted(sum(counts.exclusions.values()), 'exclusion')}."
    )
    for trait in (each for each in results.traits if each.summary.centre):
        mean = trait.summary.centre.estimate if trait.summary.centre else None
        yield (
            f"For “{trait.measure.title}”, the mean was {numbers.number(mean, 1)} "
            f"(SD = {numbers.number(trait.summary.sd, 1)})."
        )
    for tally in results.tallies:
        if (
            tally.measure.step in design.screening_steps
            and tally.measure.kind == "category"
            and any(tally.answered)
        ):
            given = ((text, sum(tally.counts[key])) for key, text in tally.measure.options)
            yield f"For “{tally.measure.title}”, {_listed(f'{n} chose “{text}”' for text, n in given if n)}."


def _procedure(protocol: Protocol, results: Results, design: Design) -> Iterator[str]:
    steps = [
        f"{placed.step.label.lower()} ({placed.step.key}"
        + f", for each level of {_listed(map(design.factor_title, placed.within))}" * bool(placed.within)
        + ")"
        for placed in protocol.placed_steps()
    ]
    yield f"In a web browser, testers went through these steps: {'; '.join(steps)}."
    if protocol.recommenders and results.tasks:
        kinds = _listed(f"{spec.key} ({spec.label.lower()})" for spec in protocol.recommenders)
        yield f"The lists came from {kinds}. The catalogue was: {results.versions[-1].catalogue.rstrip('.')}."
    if results.median_minutes is not None:
        yield f"The median time was {results.median_minutes:.1f} minutes."


def _measures(results: Results, design: Design) -> Iterator[str]:
    origins = defaultdict[str, list[str]](list)
    for outcome in results.outcomes:
        found = [each.result for each in outcome.reliability if isinstance(each.result, stats.Reliability)]
        if outcome.reliability and (bounds := outcome.measure.bounds):
            alphas = sorted(
                {numbers.number(each.alpha.estimate) for each in found},
                key=lambda text: float(text.replace("−", "-").replace(",", "")),
            )
            alpha = f" (Cronbach’s α = {' to '.join(dict.fromkeys(alphas[:1] + alphas[-1:]))})" * bool(alphas)
            origins[design.constructs[outcome.measure.name].origin].append(outcome.title)
            yield (
                f"{outcome.title} was scored from {bounds[0]:g} to {bounds[1]:g} with "
                f"{_counted(len(outcome.reliability[0].questions), 'question')}{alpha}."
            )
    yield from (
        f"The wording for {_listed(titles)} is from {origin}." for origin, titles in origins.items() if origin
    )
    primary = [each.title for each in results.outcomes if each.is_primary] + results.preferred
    yield f"The primary outcomes were: {_listed(primary)}." if primary else "No outcome was named as primary."


def paragraphs(design: Design, protocol: Protocol, quality: Quality, results: Results) -> dict[str, str]:
    return {
        "Design": " ".join(_design(protocol)),
        "Participants": " ".join(_participants(protocol, quality, results, design)),
        "Procedure": " ".join(_procedure(protocol, results, design)),
        "Measures": " ".join(_measures(results, design)),
    }
