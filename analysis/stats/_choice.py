"""Which method a design calls for. No choice here looks at a difference between conditions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from . import _gee, _linear_models, _means, _ordinal, _proportions, _survival
from ._findings import Findings
from ._freeman_halton import FREEMAN_HALTON
from ._results import Kind
from ._sample import Sample
from ._scales import is_constant, is_zero_or_one
from ._unpooled import LINEAR_PROBABILITY, linear_probability

_FEWEST_ITEMS, _MOST_ITEMS = 3, 2_000


@dataclass(frozen=True)
class Method:
    name: str
    run: Callable[[Sample], Findings]
    warning: str | None = None
    otherwise: "Method | None" = None
    """Takes over, with a warning, if this one cannot be fitted at all."""
    is_model: bool = False
    sets_means_aside: bool = False


def with_usable_items(sample: Sample) -> tuple[Sample, list[str]]:
    """Items are a random effect only if people share them, and there are neither too few nor too many."""
    items, people = sample.rows.items, sample.rows.people
    if items is None or not len(items):
        return sample, []
    count = items.max() + 1
    if count < _FEWEST_ITEMS or count > _MOST_ITEMS:
        why = f"there are {count:,} of them, and the model takes {_FEWEST_ITEMS} to {_MOST_ITEMS:,}"
    elif len(np.unique(items * sample.n + people)) == count:
        why = "no two people had the same one"
    else:
        return sample, []
    warning = (
        f"Items are not a random effect: {why}. The results hold for these items, and perhaps for no others."
    )
    return replace(sample, rows=replace(sample.rows, items=None)), [warning]


def is_cut_off(sample: Sample) -> bool:
    return sample.rows.finished is not None and not sample.rows.finished.all()


def _is_plain(sample: Sample) -> bool:
    """Whether a model of one row for each person can hold all that is known."""
    return sample.is_one_row_each and sample.rows.items is None and sample.rows.weights is None


def choose_method(sample: Sample, kind: Kind) -> Method:
    """The method for a sample in which every factor has two or more levels with data."""
    if not sample.factors:
        return Method("Descriptive statistics", lambda _: Findings({}))
    means = for_numbers(sample)
    if kind == "binary" and sample.rows.items is None and sample.rows.weights is None:
        return _for_binary(sample)
    if kind == "ordinal" and _is_plain(sample):
        return Method(
            _ordinal.PROPORTIONAL_ODDS, _ordinal.proportional_odds, otherwise=means, sets_means_aside=True
        )
    if is_cut_off(sample):
        if not _is_plain(sample):
            return replace(
                means,
                warning="Some times were cut off. They count as they are, which shrinks differences.",
            )
        if is_simple(sample) and not sample.rows.adjustments:
            return Method(_survival.LOG_RANK, _survival.log_rank, sets_means_aside=True)
        return Method(_survival.COX, _survival.cox, otherwise=means, sets_means_aside=True)
    return means


def explain_choice(sample: Sample, kind: Kind, adjusted: list[str]) -> str:
    """One sentence on the features of the design that chose the method."""
    if not sample.factors:
        return "No factor has two levels with data, so there is nothing to compare."
    if sample.between and sample.within:
        design = "Some conditions vary between participants and some within them"
    elif len(sample.between) > 1:
        design = "Each participant was in one combination of several crossed factors"
    elif len(sample.within) > 1:
        design = "Each participant met the combinations of several factors"
    elif sample.between:
        design = f"Each participant was in one of {_level_count(sample)} groups"
    elif sample.observed.all():
        design = f"Every participant met each of {_level_count(sample)} conditions"
    else:
        design = "Participants met several conditions, but some lack a value for one or more"
    clauses, rows = [design], sample.rows
    if is_cut_off(sample) and _is_plain(sample):
        clauses.append("some times were cut off, so the rates of finishing are compared")
    elif kind == "time":
        clauses.append("times are skewed, so their logarithms are compared")
    elif kind == "binary":
        outcome = "yes or no" if is_zero_or_one(sample.values) else "each person's rate over repeated trials"
        clauses.append(f"the outcome is {outcome}")
    elif kind == "ordinal" and _is_plain(sample):
        clauses.append("the outcome is one answer on an ordered scale")
    elif kind == "ordinal":
        clauses.append("proportional odds need one plain answer from each, so means are compared")
    clauses += ["participants share items"] * (rows.items is not None and rows.weights is None)
    clauses += [f"the results are adjusted for {' and '.join(adjusted)}"] * bool(adjusted)
    clauses += ["participants are weighted"] * (rows.weights is not None)
    return f"{'; '.join(clauses)}."


def for_numbers(sample: Sample) -> Method:
    rows = sample.rows
    if rows.weights is not None:
        return Method(_gee.WEIGHTED, lambda sample: _gee.linear(sample, _gee.WEIGHTED), is_model=True)
    if rows.items is not None or (rows.has_period and sample.has_trials):
        name = _linear_models.TRIALS_MODEL if sample.has_trials else _linear_models.MIXED_MODEL
        return Method(name, _linear_models.trials_model, otherwise=_for_means(sample), is_model=True)
    return _for_means(sample)


def _for_means(sample: Sample) -> Method:
    if sample.rows.adjustments or not is_simple(sample):
        if sample.within:
            return Method(_linear_models.MIXED_MODEL, _linear_models.mixed_model, is_model=True)
        name = _linear_models.ANCOVA if sample.rows.adjustments else _linear_models.ANOVA
        return Method(name, _linear_models.anova, is_model=True)
    two = _level_count(sample) == 2
    if sample.between:
        return (
            Method(_means.WELCH_T, _means.welch_t) if two else Method(_means.WELCH_ANOVA, _means.welch_anova)
        )
    if two:
        return Method(_means.PAIRED_T, _means.paired_t)
    return Method(_means.REPEATED_MEASURES, _means.repeated_measures)


def _for_binary(sample: Sample) -> Method:
    if sample.rows.adjustments or not is_simple(sample):
        linear = _fallback(
            "A condition is at 0% or 100% or has one person, so odds cannot be compared", sample
        )
        if _gee.has_extreme_cell(sample):
            return linear
        return Method(
            _gee.GEE, _gee.gee, otherwise=linear if sample.rows.adjustments else None, is_model=True
        )
    two = _level_count(sample) == 2
    if not is_zero_or_one(sample.values):
        if sample.between and not two and any(is_constant(group) for group in sample.by_group()):
            return _fallback(
                "Everyone in one group has the same rate, which Welch ANOVA cannot weigh", sample
            )
        return _for_means(sample)
    if sample.within:
        return Method(_proportions.MCNEMAR if two else _proportions.COCHRAN, _proportions.paired_proportions)
    omnibus = FREEMAN_HALTON if _proportions.is_sparse(sample) else _proportions.CHI_SQUARE
    return Method(_proportions.FISHER if two else omnibus, _proportions.independent_proportions)


def _fallback(obstacle: str, sample: Sample) -> Method:
    warning = f"{obstacle}. A linear model of each person's values was used instead; its p is approximate."
    if sample.rows.adjustments:
        warning += f" It is not adjusted for {' or '.join(sample.rows.adjustments)}."
    return Method(LINEAR_PROBABILITY, linear_probability, warning)


def is_simple(sample: Sample) -> bool:
    return len(sample.factors) == 1 and bool(sample.observed.all())


def _level_count(sample: Sample) -> int:
    [levels] = sample.factors.values()
    return len(levels)
