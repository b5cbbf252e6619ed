"""Which method a design calls for. No choice here looks at a difference between conditions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from analysis.stats.data.sample import Sample
from analysis.stats.data.scales import is_constant, is_zero_or_one
from analysis.stats.inference.findings import Findings
from analysis.stats.one_factor import means, proportions, rates
from analysis.stats.one_factor.freeman_halton import FREEMAN_HALTON
from analysis.stats.regression import robust, sandwich, survival
from analysis.stats.regression.cautious import (
    ADJUSTED_PROBABILITY,
    SHARED_ITEMS,
    adjusted_probability,
    shared_items,
)
from analysis.stats.regression.unpooled import LINEAR_PROBABILITY, linear_probability
from analysis.stats.results import Kind

_FEWEST_ITEMS, _MOST_ITEMS = 3, 2_000


@dataclass(frozen=True)
class Method:
    name: str
    run: Callable[[Sample], Findings]
    warning: str | None = None
    otherwise: "Method | None" = None
    """Takes over, with a warning, if this one cannot be fitted at all."""
    is_model: bool = False
    replaces_means: bool = False
    """Whether it compares ranks or hazards, so that a test of means is only a check."""


def with_usable_items(sample: Sample) -> tuple[Sample, list[str]]:
    """Drop the items, with a warning, unless people share them and there are neither too few nor too many."""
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


def _is_ranked(sample: Sample, kind: Kind) -> bool:
    """Return whether groups gave single answers on an ordered scale. A mean of several is taken as a number.

    So are the answers of a purely within design, where ranks find too many effects in a small sample.
    """
    is_single = not sample.has_trials and sample.rows.items is None and sample.rows.weights is None
    return kind == "ordinal" and bool(sample.between) and is_single


def choose_method(sample: Sample, kind: Kind) -> Method:
    """Return the method for a sample in which every factor has two or more levels with data."""
    if not sample.factors:
        return Method("Descriptive statistics", lambda _: Findings({}))
    of_means = for_numbers(sample)
    if kind == "binary" and sample.rows.items is None and sample.rows.weights is None:
        return _for_binary(sample)
    if _is_ranked(sample, kind):
        return Method(robust.ROBUST_RANKS, robust.of_ranks, is_model=True, replaces_means=True)
    if not (sample.is_cut_off and sample.is_plain):
        return of_means
    if sample.is_simple and not sample.rows.adjustments:
        return Method(survival.LOG_RANK, survival.log_rank, replaces_means=True)
    return Method(survival.COX, survival.cox, otherwise=of_means, replaces_means=True)


def explain_choice(sample: Sample, kind: Kind, adjusted: list[str]) -> str:
    """Return one sentence on the features of the design that chose the method."""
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
    if sample.is_cut_off and sample.is_plain:
        clauses.append("some times were cut off, so the rates of finishing are compared")
    elif kind == "time":
        clauses.append("times are skewed, so their logarithms are compared")
        if sample.is_cut_off:
            clauses.append("an attempt that was not finished counts as the slowest")
    elif kind == "binary":
        outcome = "yes or no" if is_zero_or_one(sample.values) else "each person's rate over repeated trials"
        clauses.append(f"the outcome is {outcome}")
    elif _is_ranked(sample, kind):
        clauses.append("the outcome is one answer on an ordered scale, so ranks are compared")
    elif kind == "ordinal":
        clauses.append("ranks need groups that give single, plain answers, so means are compared")
    if rows.items is not None and rows.weights is None:
        clauses.append("participants share items")
    if adjusted:
        clauses.append(f"the results are adjusted for {' and '.join(adjusted)}")
    if rows.weights is not None:
        clauses.append("participants are weighted")
    return f"{'; '.join(clauses)}."


def for_numbers(sample: Sample) -> Method:
    """Return the method that compares the outcome's means, whatever its kind."""
    rows = sample.rows
    if rows.weights is not None:
        return Method(robust.ROBUST_WEIGHTED, robust.of_means, is_model=True)
    if rows.items is not None:
        return Method(SHARED_ITEMS, shared_items, otherwise=_for_means(sample), is_model=True)
    return _for_means(sample)


def _for_means(sample: Sample) -> Method:
    if sample.rows.adjustments or not sample.is_simple:
        return Method(robust.ROBUST, robust.of_means, is_model=True)
    if _level_count(sample) == 2:
        return (
            Method(means.WELCH_T, means.welch_t) if sample.between else Method(means.PAIRED_T, means.paired_t)
        )
    if sample.between:
        return Method(means.WELCH_ANOVA, means.welch_anova)
    return Method(means.REPEATED_MEASURES, means.repeated_measures)


def _for_binary(sample: Sample) -> Method:
    if sample.rows.adjustments or not sample.is_simple:
        obstacle = "A condition is at 0% or 100% or has one person, so odds cannot be compared"
        fallback = _linear_fallback(obstacle, sample)
        if sandwich.has_extreme_cell(sample):
            return fallback
        otherwise = fallback if sample.rows.adjustments else None
        return Method(sandwich.GEE, sandwich.rates_model, otherwise=otherwise, is_model=True)
    has_two = _level_count(sample) == 2
    if not is_zero_or_one(sample.values):
        if sample.between and not has_two and any(is_constant(group) for group in sample.by_group()):
            obstacle = "Everyone in one group has the same rate, which Welch ANOVA cannot weigh"
            return _linear_fallback(obstacle, sample)
        return Method(rates.RATES, rates.independent_rates) if sample.between else _for_means(sample)
    if sample.within:
        return Method(proportions.MCNEMAR if has_two else proportions.COCHRAN, proportions.paired_proportions)
    omnibus = FREEMAN_HALTON if proportions.is_sparse(sample) else proportions.CHI_SQUARE
    return Method(proportions.FISHER if has_two else omnibus, proportions.independent_proportions)


def _linear_fallback(obstacle: str, sample: Sample) -> Method:
    warning = f"{obstacle}. A linear model of each person's values was used instead; its p is approximate."
    if sample.rows.adjustments:
        return Method(ADJUSTED_PROBABILITY, adjusted_probability, warning, is_model=True)
    return Method(LINEAR_PROBABILITY, linear_probability, warning)


def _level_count(sample: Sample) -> int:
    [levels] = sample.factors.values()
    return len(levels)
