"""What is shown beside the main analysis. None of it decides a finding."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy import stats

from . import _gee, _linear_models, _means, _ordinal, _ranks, _unpooled
from ._choice import Method, for_numbers, is_cut_off, is_simple
from ._findings import Findings, NotEstimableError, chi_square_test, t_test
from ._results import Check, Kind, Model, NotEstimable
from ._sample import Sample
from ._scales import LARGEST_EXPONENT, is_constant, is_zero_or_one

Results = list[Check | Model]

_STUDENT = "Student t test (pooled variance)"
_PLAIN_GEE = "Logistic GEE of trials (plain sandwich)"
_REDUCED_GEE = "Logistic GEE of trials (bias-reduced)"


def beside(sample: Sample, kind: Kind, main: Method) -> tuple[list[Check], list[Model]]:
    found: Results = []
    for name, run in _wanted(sample, kind, main) if sample.factors else ():
        try:
            found += run()
        except NotEstimableError as error:
            found.append(Check(list(sample.factors), name, NotEstimable(str(error))))
    checks = [each for each in found if isinstance(each, Check)]
    return checks, [each for each in found if isinstance(each, Model)]


def _wanted(sample: Sample, kind: Kind, main: Method) -> Iterator[tuple[str, Callable[[], Results]]]:
    def other(
        name: str, run: Callable[[Sample], Findings], with_model: bool = False
    ) -> tuple[str, Callable[[], Results]]:
        return name, lambda: _results(name, run(sample), kind, with_model)

    counted = kind == "binary" and is_zero_or_one(sample.values)
    if main.name == _ordinal.PROPORTIONAL_ODDS:
        yield _ordinal.LIKELIHOOD_RATIO, lambda: [*_ordinal.likelihood_ratios(sample)]
    if main.name == _means.WELCH_T:
        yield _STUDENT, lambda: _student(sample)
    if main.sets_means_aside:
        yield other(for_numbers(sample).name, for_numbers(sample).run)
    if is_simple(sample) and counted:
        yield "Chi-square test", lambda: _chi_square(sample)
    elif is_simple(sample) and not is_cut_off(sample):
        yield _ranks.name(sample), lambda: [*_ranks.rank_tests(sample)]
    if main.name in (_linear_models.ANOVA, _linear_models.ANCOVA):
        yield other(_gee.HC3, lambda sample: _gee.linear(sample, _gee.HC3))
    if main.name == _linear_models.MIXED_MODEL and not sample.rows.adjustments:
        yield other(_unpooled.UNPOOLED, _unpooled.unpooled)
    if kind == "binary" and sample.has_trials:
        yield other(_REDUCED_GEE, lambda s: _gee.logistic(s, s.rows, _REDUCED_GEE), True)
        yield other(_PLAIN_GEE, lambda s: _gee.logistic(s, s.rows, _PLAIN_GEE, bias_reduced=False), True)
    elif sample.has_trials and main.name != _linear_models.TRIALS_MODEL:
        yield other(_linear_models.TRIALS_MODEL, _linear_models.trials_model, True)
    if sample.rows.items is not None and sample.rows.weights is None:
        yield _linear_models.INTERCEPTS_MODEL, lambda: _intercepts(sample, kind)
    if kind != "binary" and is_simple(sample) and sample.values.shape[1] > 2 and not main.is_model:
        yield other(_linear_models.MIXED_MODEL, _linear_models.mixed_model, True)


def _results(name: str, found: Findings, kind: Kind, with_model: bool) -> Results:
    results: Results = [found.model] if with_model and found.model else []
    for term, finding in found.terms.items():
        figures = {}
        if not with_model and list(finding.differences) == [(0, 1)]:
            label, back = ("ratio", math.exp) if kind == "time" else ("difference", float)
            interval = finding.differences[0, 1].interval
            limits = {label: interval.estimate, "from": interval.low, "to": interval.high}
            figures = {
                key: back(value)
                for key, value in limits.items()
                if value is not None and (kind != "time" or value < LARGEST_EXPONENT)
            }
        results.append(Check(list(term), name, finding.test, figures))
    return results


def _intercepts(sample: Sample, kind: Kind) -> Results:
    name, found = _linear_models.INTERCEPTS_MODEL, _linear_models.trials_model(sample, has_slopes=False)
    return _results(name, replace(found, model=found.model and replace(found.model, method=name)), kind, True)


def _student(sample: Sample) -> Results:
    _means.welch_t(sample)  # for its reason, if the groups cannot be compared
    d = _means.cohens_d(sample)
    test = t_test(_STUDENT, d / math.sqrt((1 / sample.cell_sizes()).sum()), sample.n - 2)
    return [Check(list(sample.factors), _STUDENT, test, {"Cohen d": d})]


def _chi_square(sample: Sample) -> Results:
    factors, values = list(sample.factors), sample.values
    if sample.within:
        if values.shape[1] > 2:
            return []
        gains, losses = int((values[:, 1] > values[:, 0]).sum()), int((values[:, 1] < values[:, 0]).sum())
        if not gains + losses:
            raise NotEstimableError("nobody's outcome differed between the conditions")
        name = "McNemar chi-square, corrected"
        statistic = max(abs(gains - losses) - 1, 0) ** 2 / (gains + losses)
        figures = {"only the later": float(gains), "only the earlier": float(losses)}
        return [Check(factors, name, chi_square_test(name, "chi-square", statistic, 1), figures)]
    if is_constant(values):
        raise NotEstimableError("everyone had the same outcome")
    table = np.array([[group.sum(), len(group) - group.sum()] for group in sample.by_group()])
    names = {"Pearson chi-square test": False} | (
        {"Chi-square with Yates's correction": True} if len(table) == 2 else {}
    )
    return [
        Check(
            factors,
            name,
            chi_square_test(
                name, "chi-square", stats.chi2_contingency(table, correction).statistic, len(table) - 1
            ),
        )
        for name, correction in names.items()
    ]
