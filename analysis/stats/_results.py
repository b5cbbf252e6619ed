"""Result types. They hold plain Python values and every float is finite, so they always fit in JSON."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "binary", "time"]


@dataclass(frozen=True)
class NotEstimable:
    """Stands in for a result. `reason` is a clause that reads after "Not estimable, because "."""

    reason: str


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
    """The people at one combination of levels. `values` has one per person, in the original unit."""

    levels: dict[str, str]
    summary: Summary
    values: list[float]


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
class Contrast:
    """The later level minus the earlier, or for times the later over the earlier.

    `n` counts the people with a value at either level. `p_holm` corrects for all pairs of the factor.
    """

    earlier: str
    later: str
    scale: Literal["difference", "ratio"]
    interval: Interval
    effect_size: EffectSize | None
    n: int
    p: float
    p_holm: float


@dataclass(frozen=True)
class Effect:
    """A main effect (one factor) or an interaction (several factors, no levels and no contrasts)."""

    factors: list[str]
    test: Test | NotEstimable
    effect_size: EffectSize | None
    levels: list[Cell]
    contrasts: list[Contrast]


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


@dataclass(frozen=True)
class Reliability:
    """Cronbach's alpha, and each question's correlation with the sum of the others."""

    n: int
    alpha: Interval
    item_rest: dict[str, float | None]
