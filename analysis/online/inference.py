"""Each arm against the control: for one look, and for a look at any time."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis import stats
from analysis.online.columns import Column
from analysis.stats import Interval
from catalogues.data import Array

ALPHA = 0.05
FEWEST_USERS, FEWEST_EVENTS = 100, 10

# The mixture's variance over the estimate's that makes a 95% sequence narrowest.
_BEST_RATIO = 8.2
_Z = float(special.ndtri(1 - ALPHA / 2))
_FEWEST_WITH_EARLIER = 30


def sequential_factor(share_of_plan: float, alpha: float) -> float:
    """Return how many standard errors a normal-mixture confidence sequence reaches to each side."""
    ratio = _BEST_RATIO * share_of_plan
    return math.sqrt((1 + 1 / ratio) * (math.log1p(ratio) - 2 * math.log(alpha)))


def sequential_p(z: float, share_of_plan: float) -> float:
    """Return a p that holds at all times: one over the mixture's likelihood ratio."""
    ratio = _BEST_RATIO * share_of_plan
    return math.exp(min(0, math.log1p(ratio) / 2 - z * z * ratio / (2 + 2 * ratio)))


@dataclass(frozen=True)
class ArmValue:
    arm: str
    users: int
    value: Interval | None


@dataclass(frozen=True)
class Difference:
    """The arm minus the control, after any variance reduction.

    Only the sequential figures allow for other arms.
    """

    arm: str
    interval: Interval
    lift: Interval | None
    """As a share of the control's value."""
    statistic: float | None
    """t; or for a share without earlier data, the z whose square is Pearson's chi-square."""
    p: float | None
    sequential: Interval
    sequential_p: float | None
    variance_removed: float | None


@dataclass(frozen=True)
class _Sample:
    n: int
    mean: float
    variance: float
    raw_variance: float
    unusual: int
    """Users whose value is not zero."""


def _around(estimate: float, margin: float | None) -> Interval:
    return (
        Interval(estimate, estimate - margin, estimate + margin) if margin else Interval(estimate, None, None)
    )


def _linear(column: Column, rows: Array) -> Array | None:
    """Return values whose mean is the metric, and whose variance is that of the delta method."""
    values = column.values[rows]
    if column.per is None:
        return values if len(values) else None
    if not (per := column.per[rows]).sum():
        return None
    ratio = values.sum() / per.sum()
    return ratio + (values - ratio * per) / per.mean()


class Comparison:
    """The arms of an experiment on one metric. The first of `keys` is the control."""

    def __init__(self, column: Column, arms: Array, keys: list[str], planned: int) -> None:
        self.is_binary, self.is_ratio, self._keys = column.is_binary, column.per is not None, keys
        known = ~np.isnan(column.values)
        rows = {key: np.flatnonzero(known & (arms == place)) for place, key in enumerate(keys)}
        values = {key: of_arm for key in keys if (of_arm := _linear(column, rows[key])) is not None}
        self.arms = [ArmValue(key, len(rows[key]), self._summary(values.get(key))) for key in keys]
        adjusted = self._adjusted(values, {key: rows[key] for key in values}, column.earlier)
        self._is_adjusted = adjusted is not values
        self._samples = {
            key: _Sample(
                len(of_arm),
                float(of_arm.mean()),
                float(of_arm.var(ddof=1)),
                float(values[key].var(ddof=1)),
                int(np.count_nonzero(column.values[rows[key]])),
            )
            for key, of_arm in adjusted.items()
            if len(of_arm) > 1
        }
        self._share_of_plan = int(known.sum()) / planned

    def _summary(self, values: Array | None) -> Interval | None:
        return (
            None
            if values is None
            else stats.describe(values, "binary" if self.is_binary else "number").centre
        )

    @staticmethod
    def _adjusted(
        values: dict[str, Array], rows: dict[str, Array], earlier: Array | None
    ) -> dict[str, Array]:
        """CUPED: take away what the earlier values predict, by one slope within the arms."""
        if earlier is None or not values:
            return values
        every = earlier[np.concatenate(list(rows.values()))]
        if np.count_nonzero(every != np.median(every)) < _FEWEST_WITH_EARLIER:
            return values
        centred = {key: earlier[users] - earlier[users].mean() for key, users in rows.items()}
        if not (spread := sum(each @ each for each in centred.values())):
            return values
        slope = sum(centred[key] @ of_arm for key, of_arm in values.items()) / spread
        return {key: of_arm - slope * (earlier[rows[key]] - every.mean()) for key, of_arm in values.items()}

    def _pair(self, key: str) -> tuple[_Sample, _Sample] | None:
        arm, control = self._samples.get(key), self._samples.get(self._keys[0])
        return (arm, control) if arm and control else None

    def _sequential_error(self, arm: _Sample, control: _Sample, factor: float = 1) -> float | None:
        """Return the standard error of arm - factor * control, or None if there is too little data."""
        total, unusual, smaller = arm.n + control.n, arm.unusual + control.unusual, min(arm.n, control.n)
        unusual = min(unusual, total - unusual) if self.is_binary else unusual
        # The sequence leans on a normal approximation.
        if smaller < FEWEST_USERS or unusual * smaller / total < FEWEST_EVENTS:
            return None
        # A small arm that has met none of the rare big spenders underrates its own variance.
        pooled = (arm.n * arm.variance + control.n * control.variance) / total
        apart = arm.variance / arm.n + factor**2 * control.variance / control.n
        return math.sqrt(max(apart, pooled * (1 / arm.n + factor**2 / control.n))) or None

    def difference(self, key: str) -> Difference | None:
        if not (pair := self._pair(key)):
            return None
        (arm, control), others = pair, len(self._keys) - 1
        estimate, parts = arm.mean - control.mean, [each.variance / each.n for each in pair]
        error, statistic, p, margin = math.sqrt(sum(parts)), None, None, None
        if error > 1e-12 * max(abs(arm.mean), abs(control.mean)):
            df = sum(parts) ** 2 / sum(part**2 / (each.n - 1) for part, each in zip(parts, pair, strict=True))
            margin, statistic = float(special.stdtrit(df, 1 - ALPHA / 2)) * error, estimate / error
            p = float(2 * special.stdtr(df, -abs(statistic)))
        if (
            self.is_binary
            and not self._is_adjusted
            and 0 < (share := (arm.unusual + control.unusual) / (arm.n + control.n)) < 1
        ):
            statistic = estimate / math.sqrt(share * (1 - share) * (1 / arm.n + 1 / control.n))
            p = float(2 * special.ndtr(-abs(statistic)))
        lift = None
        if control.mean > 0:
            ratio = arm.mean / control.mean
            lift = _around(
                ratio - 1, margin and _Z * math.sqrt(parts[0] + ratio**2 * parts[1]) / control.mean
            )
        wide, raw = self._sequential_error(arm, control), sum(each.raw_variance / each.n for each in pair)
        return Difference(
            key,
            _around(estimate, margin),
            lift,
            statistic,
            p,
            _around(estimate, wide and wide * sequential_factor(self._share_of_plan, ALPHA / others)),
            wide and min(1.0, others * sequential_p(estimate / wide, self._share_of_plan)),
            1 - sum(parts) / raw if self._is_adjusted and raw else None,
        )

    def headroom(self, key: str, margin: float, tests: int) -> Interval | None:
        """Return the arm minus the lowest that a guardrail allows, with an interval corrected for `tests`."""
        if not (pair := self._pair(key)):
            return None
        arm, control = pair
        factor = 1 - math.copysign(margin, control.mean)
        error = self._sequential_error(arm, control, factor)
        if error:  # the margin is a share of the control's level, which the earlier data does not make surer
            error = math.sqrt(
                error**2 + margin**2 * max(0, control.raw_variance - control.variance) / (arm.n + control.n)
            )
        return _around(
            arm.mean - factor * control.mean,
            error and error * sequential_factor(self._share_of_plan, ALPHA / tests),
        )


@dataclass(frozen=True)
class SampleRatio:
    users: list[int]
    expected: list[float]
    chi_square: float | None
    p: float | None
    is_mismatch: bool


def sample_ratio(arms: Array, weights: list[float]) -> SampleRatio:
    """Test the split against its plan, at 1% because an experiment's split is looked at often."""
    counts = np.bincount(arms[arms >= 0], minlength=len(weights))
    expected = counts.sum() * np.array(weights) / sum(weights)
    if not len(weights) or expected.min() < 5:
        return SampleRatio(counts.tolist(), expected.tolist(), None, None, False)
    statistic = float(((counts - expected) ** 2 / expected).sum())
    p = float(special.chdtrc(len(weights) - 1, statistic))
    return SampleRatio(counts.tolist(), expected.tolist(), statistic, p, p < 0.01)
