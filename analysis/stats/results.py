"""Result types. They hold plain Python values and every float is finite, so they always fit in JSON."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["number", "binary", "ordinal", "time"]
Scale = Literal["difference", "ratio", "odds ratio", "hazard ratio", "mean rank"]
"""What a contrast is: a ratio if its name says so, and otherwise a difference. Ranks run from 0 to 1."""

CHANCE_OF_HIGHER = "chance of a higher answer"
"""The effect size of two levels of one Likert question. Ties count half, so 0.5 means no difference."""


@dataclass(frozen=True)
class NotEstimable:
    """The answer where the data support no result. `reason` reads after "Not estimable, because "."""

    reason: str


class NotEstimableError(Exception):
    """Stops a method. The public functions return its message as a `NotEstimable`."""


@dataclass(frozen=True)
class Interval:
    """An estimate with unadjusted 95% limits, which are both None where the data give none."""

    estimate: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Summary:
    """Descriptives of one value per person; see `describe`."""

    n: int
    centre: Interval | None
    sd: float | None
    median: float | None


@dataclass(frozen=True)
class Cell:
    """The people at one combination of levels. `values` has one per person, in the original unit.

    `summary` is of the plain values. With covariates or periods, a factor's level also has the `adjusted`
    mean, on which its contrasts rest.
    """

    levels: dict[str, str]
    summary: Summary
    values: list[float]
    adjusted: float | None = None


@dataclass(frozen=True)
class EffectSize:
    """A unit-free size with unadjusted 95% limits, which are both None where there are none."""

    name: str
    estimate: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Test:
    """A two-sided test. A t or chi-square test has `df1` only; an exact test has only `p`."""

    __test__ = False  # or pytest collects it from any test module that imports it

    method: str
    statistic_name: str
    statistic: float | None
    df1: float | None
    df2: float | None
    p: float


@dataclass(frozen=True)
class Equivalence:
    """Two one-sided tests that a difference lies within ±`bound`, or a ratio between 1/`bound` and `bound`.

    `p` is the larger of the two. It is below .05 exactly when the 90% limits lie inside the bounds. Score
    tests of two proportions have no `df`.
    """

    bound: float
    estimate: float
    low90: float
    high90: float
    df: float | None
    p_lower: float
    p_upper: float
    p: float


@dataclass(frozen=True)
class Contrast:
    """The later level minus the earlier, or on a scale of ratios the later over the earlier.

    `n` counts the people with a value at either level. `p_holm` corrects for all pairs of the factor.
    """

    earlier: str
    later: str
    scale: Scale
    interval: Interval
    effect_size: EffectSize | None
    n: int
    p: float
    p_holm: float
    test: Test | None = None
    equivalence: Equivalence | NotEstimable | None = None


@dataclass(frozen=True)
class Weights:
    """A planned contrast: a weight for some levels of one factor. The weights add up to zero."""

    name: str
    factor: str
    weights: dict[str, float]


@dataclass(frozen=True)
class Planned:
    """The weighted sum of a planned contrast. Its p is not corrected."""

    contrast: Weights
    n: int
    test: Test | NotEstimable
    scale: Scale = "difference"
    interval: Interval | None = None
    effect_size: EffectSize | None = None


@dataclass(frozen=True)
class Effect:
    """A main effect (one factor) or an interaction (several factors, no levels and no contrasts)."""

    factors: list[str]
    test: Test | NotEstimable
    effect_size: EffectSize | None
    levels: list[Cell]
    contrasts: list[Contrast]


@dataclass(frozen=True)
class Check:
    """A test beside the main one: of `factors` by another method, or of a covariate or the period."""

    factors: list[str]
    method: str
    test: Test | NotEstimable
    figures: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Coefficient:
    """An estimate on the model's own scale, which is logarithmic for times, odds and hazards."""

    name: str
    interval: Interval
    se: float
    test: Test


@dataclass(frozen=True)
class Model:
    """A fitted model: each level against the first, then each covariate and period."""

    method: str
    n: int
    observations: int
    coefficients: list[Coefficient]
    variances: dict[str, float] = field(default_factory=dict)
    figures: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Survival:
    """A Kaplan-Meier curve: the share that has not finished, from each of `times` on, with Greenwood's error.

    The median and its log-log limits are None where they are not reached.
    """

    levels: dict[str, str]
    n: int
    events: int
    median: float | None
    median_low: float | None
    median_high: float | None
    last_time: float
    times: list[float]
    shares: list[float]
    errors: list[float]

    def at(self, time: float) -> tuple[float, float]:
        """Return the share that has not finished at this time, and its standard error."""
        place = bisect_right(self.times, time)
        return (self.shares[place - 1], self.errors[place - 1]) if place else (1.0, 0.0)


@dataclass(frozen=True)
class Comparison:
    """One outcome across a design. `reason` says why the design calls for `method`."""

    kind: Kind
    n: int
    method: str
    reason: str
    overall: Summary
    cells: list[Cell]
    effects: list[Effect]
    warnings: list[str]
    planned: list[Planned] = field(default_factory=list)
    adjustments: list[Check] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)
    survival: list[Survival] = field(default_factory=list)


@dataclass(frozen=True)
class Reliability:
    """Cronbach's alpha, and each question's correlation with the sum of the others.

    The `pairwise` figures use every answer; the rest use the `n` people who answered everything.
    """

    n: int
    alpha: Interval
    item_rest: dict[str, float | None]
    omega: float | NotEstimable | None = None
    standardised_alpha: float | None = None
    alpha_if_dropped: dict[str, float | None] = field(default_factory=dict)
    pairwise_alpha: float | None = None
    pairwise_item_rest: dict[str, float | None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
