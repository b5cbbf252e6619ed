"""What every method returns, still on the analysis scale and before Holm's correction."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass, field, replace

from scipy import special

from analysis.stats.data.scales import Floats
from analysis.stats.results import Check, EffectSize, Interval, Model, NotEstimable, Scale, Test

Term = tuple[str, ...]
Pair = tuple[int, int]

TOO_FEW_PEOPLE = "there are too few people to estimate how they vary"
SAME_DIFFERENCES = "the differences between conditions are the same for everyone in a group"
NO_VARIATION = "the values do not vary within any condition"


@dataclass(frozen=True)
class Difference:
    """The later of two levels minus the earlier."""

    interval: Interval
    effect_size: EffectSize | None
    test: Test


def spanning(intervals: Sequence[Interval]) -> Interval:
    """Return the first interval, widened to hold the others."""
    limits = [limit for each in intervals for limit in (each.low, each.high) if limit is not None]
    if len(limits) < 2 * len(intervals):
        return Interval(intervals[0].estimate, None, None)
    return Interval(intervals[0].estimate, min(limits), max(limits))


def more_cautious(one: Difference, other: Difference | None) -> Difference:
    """Return the difference with the larger p, with an interval that spans both of theirs."""
    if other is None:
        return one
    chosen = max(one, other, key=lambda each: each.test.p)
    return replace(chosen, interval=spanning([chosen.interval, one.interval, other.interval]))


@dataclass(frozen=True)
class Finding:
    """One effect. A pair of levels that cannot be compared is absent from `differences`."""

    test: Test | NotEstimable
    effect_size: EffectSize | None = None
    differences: dict[Pair, Difference] = field(default_factory=dict)

    @classmethod
    def of_two_levels(cls, difference: Difference) -> "Finding":
        return cls(difference.test, difference.effect_size, {(0, 1): difference})


def more_cautious_finding(one: Finding, other: Finding) -> Finding:
    """Return the finding with the larger p, and likewise for each of its pairs."""
    is_other = isinstance(one.test, Test) and isinstance(other.test, Test) and other.test.p > one.test.p
    pairs = {pair: more_cautious(each, other.differences.get(pair)) for pair, each in one.differences.items()}
    return replace(other if is_other else one, differences=pairs)


Sizer = Callable[[str, Floats, float, float, float], EffectSize | None]
"""Takes a factor, weights on the cells, and their sum's estimate, standard error and df."""


@dataclass(frozen=True)
class Fit:
    """A model's estimates: those of the cells, then any adjustments'. Odds and hazards are logs."""

    method: str
    estimates: Floats
    covariance: Floats
    df: Callable[[Floats], float]  # of a weighted sum; infinite for z
    size: Sizer = lambda *_: None
    scale: Scale = "difference"
    is_sandwich: bool = False
    unit: float = 1.0  # a typical spread, against which a variance can be called zero
    test: Callable[[Floats], Test | NotEstimable] | None = None  # of rows of weights, if not Wald's
    rival: "Fit | None" = None  # another fit of the same cells; a contrast must convince both


@dataclass(frozen=True)
class Findings:
    terms: dict[Term, Finding]
    warnings: list[str] = field(default_factory=list)
    fit: Fit | None = None
    adjustments: list[Check] = field(default_factory=list)
    model: Model | None = None
    has_pairs: bool = True


def terms_of(factors: Iterable[str]) -> list[Term]:
    """Return the main effects, then the interactions from the lowest order up."""
    names = list(factors)
    return [term for order in range(len(names)) for term in itertools.combinations(names, order + 1)]


def pairs_of(levels: Sized) -> list[Pair]:
    return list(itertools.combinations(range(len(levels)), 2))


def t_test(method: str, t: float, df: float) -> Test:
    if math.isinf(df):
        return Test(method, "z", float(t), None, None, float(2 * special.ndtr(-abs(t))))
    return Test(method, "t", float(t), float(df), None, float(2 * special.stdtr(df, -abs(t))))


def f_test(method: str, f: float, df1: float, df2: float) -> Test:
    return Test(method, "F", float(f), float(df1), float(df2), float(special.fdtrc(df1, df2, f)))


def chi_square_test(method: str, statistic_name: str, statistic: float, df: int) -> Test:
    p = float(special.chdtrc(df, statistic))
    return Test(method, statistic_name, float(statistic), float(df), None, p)


def exact_test(method: str, p: float) -> Test:
    return Test(method, "", None, None, None, min(float(p), 1.0))
