"""Compare one outcome across the conditions of a design."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ._choice import Method, choose_method, explain_choice
from ._findings import Finding, Findings, NotEstimableError, Term, pairs_of, terms_of
from ._multiplicity import holm
from ._results import Cell, Comparison, Contrast, Effect, Interval, Kind, NotEstimable
from ._sample import Factors, Sample, cross, read_sample
from ._scales import clipped, exponentiated, to_original_unit
from ._summaries import summarise


def compare(
    table: pd.DataFrame,
    *,
    kind: Kind,
    between: Mapping[str, Sequence[str]] = {},
    within: Mapping[str, Sequence[str]] = {},
) -> Comparison:
    """Describe and test an outcome by the method that the design calls for.

    `table` has the columns "participant", "value" and one per factor; `between` and `within` map each
    factor to its levels in order. Several rows for one participant and condition are first averaged
    (times as logs), so the participant is the unit.

    NaN values are dropped. Impossible values, unlisted levels and participants in several groups are
    dropped with a warning. An effect that the data cannot support is `NotEstimable`, and the descriptives
    still stand. Only a wrong call raises ValueError: an unknown kind, a missing column, values that are
    not numbers, or a factor or level named twice.
    """
    sample, warnings = read_sample(table, kind, _as_factors(between), _as_factors(within))
    tested = sample.testable()
    method = choose_method(tested, kind)
    findings = _run(method, tested)
    warnings += _empty_level_warnings(sample, tested)
    if method.warning and any(not isinstance(found.test, NotEstimable) for found in findings.terms.values()):
        warnings.append(method.warning)
    warnings += findings.warnings + _missing_pair_warnings(tested, findings)
    return Comparison(
        kind=kind,
        n=sample.n,
        method=method.name,
        reason=explain_choice(tested, kind),
        overall=summarise(sample.scores({}), kind),
        cells=[_cell(sample, levels, kind) for levels in cross(sample.factors)] if sample.factors else [],
        effects=[_effect(sample, tested, findings, term, kind) for term in terms_of(sample.factors)],
        warnings=warnings,
    )


def _as_factors(factors: Mapping[str, Sequence[str]]) -> Factors:
    return {factor: [str(level) for level in levels] for factor, levels in factors.items()}


def _run(method: Method, tested: Sample) -> Findings:
    try:
        return method.run(tested)
    except NotEstimableError as error:
        return Findings({term: Finding(NotEstimable(str(error))) for term in terms_of(tested.factors)})


def _cell(sample: Sample, levels: dict[str, str], kind: Kind) -> Cell:
    scores = sample.scores(levels)
    return Cell(levels, summarise(scores, kind), [float(value) for value in to_original_unit(scores, kind)])


def _effect(sample: Sample, tested: Sample, findings: Findings, term: Term, kind: Kind) -> Effect:
    if untested := [factor for factor in term if factor not in tested.factors]:
        finding = Finding(NotEstimable(f"fewer than two levels of {untested[0]} have data"))
    else:
        finding = findings.terms[term]
    if len(term) > 1:
        return Effect(list(term), finding.test, finding.effect_size, [], [])
    [factor] = term
    levels = [_cell(sample, {factor: level}, kind) for level in sample.factors[factor]]
    contrasts = _contrasts(tested, factor, finding, kind) if finding.differences else []
    return Effect([factor], finding.test, finding.effect_size, levels, contrasts)


def _contrasts(tested: Sample, factor: str, finding: Finding, kind: Kind) -> list[Contrast]:
    levels, differences = tested.factors[factor], finding.differences
    pairs = pairs_of(levels)
    # A pair that could not be tested stays in the family, so that losing it does not flatter the others.
    adjusted = holm([differences[pair].test.p if pair in differences else 1.0 for pair in pairs])
    return [
        Contrast(
            earlier=levels[i],
            later=levels[j],
            scale="ratio" if kind == "time" else "difference",
            interval=_reported(difference.interval, kind),
            effect_size=difference.effect_size,
            n=tested.people_at(factor, [levels[i], levels[j]]),
            p=difference.test.p,
            p_holm=p_holm,
        )
        for (i, j), p_holm in zip(pairs, adjusted, strict=True)
        if (difference := differences.get((i, j)))
    ]


def _reported(difference: Interval, kind: Kind) -> Interval:
    if kind == "time":
        return exponentiated(difference)
    return clipped(difference, -1.0, 1.0) if kind == "binary" else difference


def _empty_level_warnings(sample: Sample, tested: Sample) -> list[str]:
    return [
        f"Nobody has a value for the level {level} of {factor}, so the tests leave it out."
        for factor, levels in tested.factors.items()
        for level in sample.factors[factor]
        if level not in levels
    ]


def _missing_pair_warnings(tested: Sample, findings: Findings) -> list[str]:
    return [
        f"The levels {levels[i]} and {levels[j]} of {factor} cannot be compared: they have too little "
        "variance or too few people."
        for factor, levels in tested.factors.items()
        if (found := findings.terms[(factor,)]).differences or not isinstance(found.test, NotEstimable)
        for i, j in pairs_of(levels)
        if (i, j) not in found.differences
    ]
