"""Which method a design calls for. No choice here looks at a difference between conditions."""

from collections.abc import Callable
from dataclasses import dataclass

from . import _gee, _linear_models, _means, _proportions
from ._findings import Findings
from ._freeman_halton import FREEMAN_HALTON
from ._linear_probability import LINEAR_PROBABILITY, linear_probability
from ._results import Kind
from ._sample import Sample
from ._scales import is_constant, is_zero_or_one


@dataclass(frozen=True)
class Method:
    name: str
    run: Callable[[Sample], Findings]
    warning: str | None = None


def choose_method(sample: Sample, kind: Kind) -> Method:
    """The method for a sample in which every factor has two or more levels with data."""
    if not sample.factors:
        return Method("Descriptive statistics", lambda _: Findings({}))
    return _for_binary(sample) if kind == "binary" else _for_numbers(sample)


def explain_choice(sample: Sample, kind: Kind) -> str:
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
    if kind == "time":
        return f"{design}; times are skewed, so their logarithms are compared."
    if kind == "binary":
        outcome = "yes or no" if is_zero_or_one(sample.values) else "each person's rate over repeated trials"
        return f"{design}; the outcome is {outcome}."
    return f"{design}."


def _for_numbers(sample: Sample) -> Method:
    if not _is_simple(sample):
        if sample.within:
            return Method(_linear_models.MIXED_MODEL, _linear_models.mixed_model)
        return Method(_linear_models.ANOVA, _linear_models.anova)
    two = _level_count(sample) == 2
    if sample.between:
        return (
            Method(_means.WELCH_T, _means.welch_t) if two else Method(_means.WELCH_ANOVA, _means.welch_anova)
        )
    if two:
        return Method(_means.PAIRED_T, _means.paired_t)
    return Method(_means.REPEATED_MEASURES, _means.repeated_measures)


def _for_binary(sample: Sample) -> Method:
    if not _is_simple(sample):
        if _gee.has_extreme_cell(sample):
            return _fallback("A condition is at 0% or 100% or has one person, so odds cannot be compared")
        return Method(_gee.GEE, _gee.gee)
    two = _level_count(sample) == 2
    if not is_zero_or_one(sample.values):
        if sample.between and not two and any(is_constant(group) for group in sample.by_group()):
            return _fallback("Everyone in one group has the same rate, which Welch ANOVA cannot weigh")
        return _for_numbers(sample)
    if sample.within:
        return Method(_proportions.MCNEMAR if two else _proportions.COCHRAN, _proportions.paired_proportions)
    omnibus = FREEMAN_HALTON if _proportions.is_sparse(sample) else _proportions.CHI_SQUARE
    return Method(_proportions.FISHER if two else omnibus, _proportions.independent_proportions)


def _fallback(obstacle: str) -> Method:
    warning = f"{obstacle}. A linear model of each person's values was used instead; its p is approximate."
    return Method(LINEAR_PROBABILITY, linear_probability, warning)


def _is_simple(sample: Sample) -> bool:
    return len(sample.factors) == 1 and bool(sample.observed.all())


def _level_count(sample: Sample) -> int:
    [levels] = sample.factors.values()
    return len(levels)
