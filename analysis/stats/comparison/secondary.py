"""The checks and models that are shown beside the main analysis. None of them decides a finding."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from analysis.stats.comparison.choice import Method, for_numbers
from analysis.stats.data.sample import Sample
from analysis.stats.data.scales import LARGEST_EXPONENT, is_zero_or_one
from analysis.stats.inference.findings import Finding, Findings
from analysis.stats.one_factor import means, proportions, ranks, rates
from analysis.stats.regression import linear, mixed, ordinal, robust, sandwich
from analysis.stats.regression.cautious import SHARED_ITEMS
from analysis.stats.results import Check, Kind, Model, NotEstimable, NotEstimableError

_Run = Callable[[Sample], Sequence[Check | Model]]

_PLAIN_GEE = "Logistic GEE of trials (plain sandwich)"
_REDUCED_GEE = "Logistic GEE of trials (bias-reduced)"


def secondary_analyses(sample: Sample, kind: Kind, main: Method) -> tuple[list[Check], list[Model]]:
    results: list[Check | Model] = []
    for name, run in _applicable(sample, kind, main) if sample.factors else ():
        try:
            results += run(sample)
        except NotEstimableError as error:
            results.append(Check(list(sample.factors), name, NotEstimable(str(error))))
    checks = [each for each in results if isinstance(each, Check)]
    return checks, [each for each in results if isinstance(each, Model)]


def _applicable(sample: Sample, kind: Kind, main: Method) -> Iterator[tuple[str, _Run]]:
    """Yield the name and function of each secondary analysis that suits the design."""

    def as_checks(name: str, method: Callable[[Sample], Findings]) -> tuple[str, _Run]:
        return name, lambda sample: _checks(name, method(sample), kind)

    def as_model(name: str, method: Callable[[Sample], Findings]) -> tuple[str, _Run]:
        return name, lambda sample: _model_and_tests(name, method(sample))

    if main.name == robust.ROBUST_RANKS and sample.is_plain:
        yield as_model(ordinal.PROPORTIONAL_ODDS, ordinal.proportional_odds)
        yield ordinal.LIKELIHOOD_RATIO, ordinal.likelihood_ratios
    if main.name == rates.RATES:
        yield as_checks(for_numbers(sample).name, for_numbers(sample).run)
        yield as_checks(linear.ANOVA, linear.anova)
    if main.name == means.WELCH_T:
        yield means.STUDENT_T, means.student_t
    if main.replaces_means:
        of_means = for_numbers(sample)
        yield as_checks(of_means.name, of_means.run)
    if main.name == robust.ROBUST and sample.within:
        yield as_model(mixed.MIXED_MODEL, mixed.means_model)
    elif main.name == robust.ROBUST:
        yield as_model(linear.ANCOVA if sample.rows.adjustments else linear.ANOVA, linear.anova)
        yield as_checks(sandwich.HC3, sandwich.hc3)
    if main.name == SHARED_ITEMS:
        yield as_checks(mixed.TRIALS_MODEL if sample.has_trials else mixed.MIXED_MODEL, mixed.trials_model)
        yield as_checks(robust.ROBUST, robust.of_means)
    is_unadjusted = sample.is_simple and not sample.rows.adjustments  # these tests cannot adjust
    if is_unadjusted and kind == "binary" and is_zero_or_one(sample.values):
        yield "Chi-square test", proportions.chi_square_checks
    elif is_unadjusted and not sample.is_cut_off:
        yield ranks.method_name(sample), ranks.rank_tests
    if kind == "binary" and sample.has_trials:
        logistic = partial(sandwich.logistic, rows=sample.rows)
        yield as_model(_REDUCED_GEE, partial(logistic, method=_REDUCED_GEE))
        yield as_model(_PLAIN_GEE, partial(logistic, method=_PLAIN_GEE, bias_reduced=False))
    elif sample.has_trials and main.name != SHARED_ITEMS:
        yield as_model(mixed.TRIALS_MODEL, mixed.trials_model)
    if sample.rows.items is not None and sample.rows.weights is None:
        yield as_model(mixed.INTERCEPTS_MODEL, partial(mixed.trials_model, has_slopes=False))
    if kind != "binary" and sample.is_simple and sample.values.shape[1] > 2 and not main.is_model:
        yield as_model(mixed.MIXED_MODEL, mixed.means_model)


def _model_and_tests(name: str, findings: Findings) -> list[Check | Model]:
    assert findings.model is not None
    tests = [Check(list(term), name, finding.test) for term, finding in findings.terms.items()]
    return [replace(findings.model, method=name), *tests]


def _checks(name: str, findings: Findings, kind: Kind) -> list[Check]:
    return [Check(list(term), name, each.test, _figures(each, kind)) for term, each in findings.terms.items()]


def _figures(finding: Finding, kind: Kind) -> dict[str, float]:
    """Return the difference or ratio of a factor with two levels, and its limits."""
    if list(finding.differences) != [(0, 1)]:
        return {}
    interval, label = finding.differences[0, 1].interval, "ratio" if kind == "time" else "difference"
    limits = {label: interval.estimate, "from": interval.low, "to": interval.high}
    figures = {key: value for key, value in limits.items() if value is not None}
    if kind == "time":
        return {key: math.exp(value) for key, value in figures.items() if value < LARGEST_EXPONENT}
    return figures
