"""Compare one outcome across the conditions of a design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from . import _planned, _proportion_equivalence, _survival
from ._beside import beside
from ._choice import (
    Method,
    choose_method,
    explain_choice,
    for_numbers,
    is_cut_off,
    is_simple,
    with_usable_items,
)
from ._findings import Finding, Findings, Fit, NotEstimableError, Pair, Term, pairs_of, terms_of
from ._hypotheses import pair_weights
from ._means import PAIRED_T, WELCH_T, level_scores
from ._multiplicity import holm
from ._reading import Roles, read_sample
from ._results import Cell, Comparison, Contrast, Effect, Equivalence, Kind, NotEstimable, Planned, Weights
from ._sample import Sample, as_factors, cross
from ._scales import is_zero_or_one, reported, to_original_unit
from ._summaries import summarise
from ._unpooled import unpooled_fit


def compare(
    table: pd.DataFrame,
    *,
    kind: Kind,
    between: Mapping[str, Sequence[str]] = {},
    within: Mapping[str, Sequence[str]] = {},
    covariates: Sequence[str] = (),
    item: str | None = None,
    period: str | None = None,
    event: str | None = None,
    weight: str | None = None,
    waves: str | None = None,
    contrasts: Sequence[Weights] = (),
    equivalence: Mapping[str, float] = {},
    checks: bool = True,
) -> Comparison:
    """Describe and test an outcome by the method that the design calls for.

    `table` has the columns "participant", "value" and one per factor; `between` and `within` map each
    factor to its levels in order. Several rows for one participant and condition are first averaged
    (times as logs), so the participant is the unit.

    `covariates`, `item` (a stimulus that people share), `period` (a row's place in the order), `event` (1
    finished, 0 cut off) and `weight` name further columns. `waves` names a within factor whose levels
    follow each other in time. `equivalence` gives a factor the bound against which each pair of its levels
    is tested: a difference, or for times a ratio. `checks` adds the tests beside the main one.

    NaN values are dropped. Impossible values, unlisted levels and participants in several groups are
    dropped with a warning. An effect that the data cannot support is `NotEstimable`, and the descriptives
    still stand. Only a wrong call raises ValueError: an unknown kind, a missing column, values that are
    not numbers, a factor or level named twice, or an impossible contrast or bound.
    """
    roles = Roles(covariates, item, period, event, weight)
    sample, warnings = read_sample(table, kind, as_factors(between), as_factors(within), roles)
    if waves and waves not in within:
        raise ValueError(f"the waves {waves!r} are no within factor")
    sample = replace(sample, waves=waves)
    for contrast in contrasts:
        _planned.check_contrast(contrast, sample.factors)
    for factor, bound in equivalence.items():
        _planned.check_bound(bound, kind)
        if factor not in sample.factors:
            raise ValueError(f"the equivalence test names {factor!r}, which is no factor")
    tested, about_items = with_usable_items(sample.testable())
    method, findings = _run(choose_method(tested, kind), tested)
    analysis = _Analysis(sample, tested, kind, method, findings, equivalence)
    warnings += _empty_level_warnings(sample, tested) + about_items * bool(tested.factors)
    if method.warning and any(not isinstance(found.test, NotEstimable) for found in findings.terms.values()):
        warnings.append(method.warning)
    warnings += findings.warnings + _missing_pair_warnings(tested, findings)
    others, models = beside(tested, kind, method) if checks else ([], [])
    return Comparison(
        kind=kind,
        n=sample.n,
        method=method.name,
        reason=explain_choice(tested, kind, [check.factors[0] for check in findings.adjustments]),
        overall=summarise(sample.scores({}), kind),
        cells=[analysis.cell(levels) for levels in cross(sample.factors)] if sample.factors else [],
        effects=[analysis.effect(term) for term in terms_of(sample.factors)],
        warnings=warnings,
        planned=[analysis.planned(contrast) for contrast in contrasts],
        adjustments=findings.adjustments,
        checks=others,
        models=[*filter(None, [findings.model]), *models],
        survival=_survival.curves(sample) if is_cut_off(sample) and sample.is_one_row_each else [],
    )


def _run(method: Method, tested: Sample) -> tuple[Method, Findings]:
    """The method that gave the findings, which may be the one that stands in."""
    try:
        return method, method.run(tested)
    except NotEstimableError as error:
        if method.otherwise:
            other, found = _run(method.otherwise, tested)
            warning = f"The planned method ({method.name}) cannot be fitted, because {error}."
            instead = other.warning or "Means are compared instead."
            return replace(other, warning=f"{warning} {instead}"), found
        return method, Findings(
            {term: Finding(NotEstimable(str(error))) for term in terms_of(tested.factors)}
        )


def _fit_of(method: Method, findings: Findings, tested: Sample) -> Fit | NotEstimable:
    if findings.fit:
        return findings.fit
    failures = [found.test for found in findings.terms.values() if isinstance(found.test, NotEstimable)]
    if (method.is_model and failures) or not tested.factors:
        return failures[0] if failures else NotEstimable("there is nothing to compare")
    if method.name == _survival.LOG_RANK:  # a test of means would take cut-off times for finished
        return NotEstimable("the Cox model cannot be fitted")
    try:
        return unpooled_fit(tested, WELCH_T if tested.between else PAIRED_T)
    except NotEstimableError as error:
        return NotEstimable(str(error))


@dataclass
class _Analysis:
    sample: Sample
    tested: Sample
    kind: Kind
    method: Method
    findings: Findings
    bounds: Mapping[str, float]

    @cached_property
    def fit(self) -> Fit | NotEstimable:
        return _fit_of(self.method, self.findings, self.tested)

    @cached_property
    def fit_of_means(self) -> Fit | NotEstimable:
        """An equivalence bound is in the outcome's own unit, not in odds or hazards."""
        if self.method.sets_means_aside:
            return _fit_of(*_run(for_numbers(self.tested), self.tested), self.tested)
        return self.fit

    @cached_property
    def is_counted(self) -> bool:
        """One yes or no for each person and level of one factor, which exact and score tests suit."""
        return (
            self.kind == "binary"
            and not self.method.is_model
            and is_simple(self.tested)
            and is_zero_or_one(self.tested.values)
            and not self.tested.rows.adjustments
        )

    def planned(self, contrast: Weights) -> Planned:
        found = self.findings.terms.get((contrast.factor,)) if self.is_counted else None
        return _planned.planned(
            self.tested, self.fit, contrast, self.kind, found.differences if found else {}
        )

    def _equivalence(self, factor: str, pair: Pair) -> Equivalence | NotEstimable:
        tested, bound = self.tested, self.bounds[factor]
        if is_cut_off(tested):
            return NotEstimable(
                "some times were cut off, which makes conditions look more alike than they are"
            )
        if self.is_counted:
            earlier, later = (level_scores(tested)[place] for place in pair)
            return _proportion_equivalence.equivalence(earlier, later, bool(tested.within), bound)
        return _planned.equivalence(
            self.fit_of_means, pair_weights(tested.factors, factor, pair), bound, self.kind
        )

    def cell(self, levels: dict[str, str]) -> Cell:
        scores = self.sample.scores(levels)
        return Cell(levels, summarise(scores, self.kind), to_original_unit(scores, self.kind).tolist())

    def effect(self, term: Term) -> Effect:
        if untested := [factor for factor in term if factor not in self.tested.factors]:
            finding = Finding(NotEstimable(f"fewer than two levels of {untested[0]} have data"))
        else:
            finding = self.findings.terms[term]
        if len(term) > 1:
            return Effect(list(term), finding.test, finding.effect_size, [], [])
        [factor] = term
        levels = [self.cell({factor: level}) for level in self.sample.factors[factor]]
        contrasts = self._contrasts(factor, finding) if finding.differences else []
        return Effect([factor], finding.test, finding.effect_size, levels, contrasts)

    def _contrasts(self, factor: str, finding: Finding) -> list[Contrast]:
        tested, differences, fit = self.tested, finding.differences, self.findings.fit
        levels, contrasts = tested.factors[factor], []
        pairs = pairs_of(levels)
        # A pair that could not be tested stays in the family, so that losing it does not flatter the others.
        adjusted = holm([differences[pair].test.p if pair in differences else 1.0 for pair in pairs])
        for pair, p_holm in zip(pairs, adjusted, strict=True):
            if found := differences.get(pair):
                earlier, later = levels[pair[0]], levels[pair[1]]
                scale, interval = reported(found.interval, fit.scale if fit else "difference", self.kind)
                n = tested.people_at(factor, [earlier, later])
                equivalence = self._equivalence(factor, pair) if factor in self.bounds else None
                contrasts.append(
                    Contrast(
                        earlier,
                        later,
                        scale,
                        interval,
                        found.effect_size,
                        n,
                        found.test.p,
                        p_holm,
                        found.test,
                        equivalence,
                    )
                )
        return contrasts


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
        if findings.has_pairs
        if (found := findings.terms[(factor,)]).differences or not isinstance(found.test, NotEstimable)
        for i, j in pairs_of(levels)
        if (i, j) not in found.differences
    ]
