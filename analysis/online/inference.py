"""Each arm against the control: for one look, and for a look at any time."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from analysis.inversion import means, shares
from analysis.inversion.limits import ALPHA, UNBOUNDED, critical_z, invert, p_of
from analysis.inversion.means import Moments, TwoMeans
from analysis.inversion.shares import TwoShares
from analysis.online.columns import Column
from analysis.stats import Interval
from catalogues.data import Array

FEWEST_USERS, FEWEST_EVENTS = 100, 10

# The mixture's variance over the estimate's that makes a 95% sequence narrowest.
_BEST_RATIO = 8.2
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

    `interval` and `lift` invert the test of `p`, `sequential` that of `sequential_p`, and `corrected` that of
    `corrected_p`. Only the last two pairs allow for other arms.
    """

    arm: str
    interval: Interval
    lift: Interval | None
    """As a share of the control's value."""
    statistic: float | None
    """Welch's t, before any allowance for skew; or for a share without earlier data, the z of `p`."""
    p: float | None
    sequential: Interval
    sequential_p: float | None
    variance_removed: float | None
    corrected: Interval | None = None
    corrected_p: float | None = None
    """By Holm's correction, if the findings rest on this test."""


@dataclass(frozen=True)
class _Sample:
    raw: Moments
    adjusted: Moments
    unusual: int
    """Users whose value is not zero."""


@dataclass(frozen=True)
class Pair:
    """An arm and the control, with the test from which all their intervals come."""

    arm: float
    control: float
    test: TwoMeans | TwoShares
    lowest_lift: float
    variance_removed: float | None = None

    @property
    def z(self) -> float | None:
        """The z score of no difference, or None if the values allow no test."""
        return self.test.z(1, 0) if self.test.error else None

    @property
    def statistic(self) -> float | None:
        if isinstance(self.test, TwoShares):
            return self.z
        error = math.hypot(self.test.arm.error, self.test.control.error)
        return (self.arm - self.control) / error if error else None

    def interval(self, critical: float | None, factor: float = 1) -> Interval:
        """Return the arm minus `factor` times the control, with limits unless `critical` is None."""
        estimate = self.arm - factor * self.control
        if critical is None or not (step := self.test.error):
            return Interval(estimate, None, None)
        bounds = (-factor, 1.0) if isinstance(self.test, TwoShares) else UNBOUNDED
        return invert(lambda value: self.test.z(factor, value), estimate, step, critical, bounds)

    def lift(self) -> Interval | None:
        """Return the relative difference. It has no limits if the control's true value may be zero."""
        if self.control <= 0:
            return None
        estimate, step = self.arm / self.control - 1, self.test.error / self.control
        if not step:
            return Interval(estimate, None, None)
        bounds = (self.lowest_lift if estimate >= self.lowest_lift else -math.inf, math.inf)
        return invert(lambda lift: self.test.z(1 + lift, 0), estimate, step, critical_z(), bounds)


def _linear(column: Column, rows: Array) -> Array | None:
    """Return values whose mean is the metric, or None if these users do not have it."""
    values = column.values[rows]
    if column.per is None:
        return values if len(values) else None
    return means.linearised(values, per) if (per := column.per[rows]).sum() else None


class Comparison:
    """The arms of an experiment on one metric. The first of `keys` is the control."""

    def __init__(self, column: Column, arms: Array, keys: list[str], planned: int) -> None:
        self.is_binary, self.is_ratio, self._keys = column.is_binary, column.per is not None, keys
        known = ~np.isnan(column.values)
        rows = {key: np.flatnonzero(known & (arms == place)) for place, key in enumerate(keys)}
        self._column, self._rows, self._share_of_plan = column, rows, int(known.sum()) / planned
        self._lowest_lift = -math.inf if (column.values < 0).any() else -1.0
        values = {key: of_arm for key in keys if (of_arm := _linear(column, rows[key])) is not None}
        adjusted = self._adjusted(values, {key: rows[key] for key in values}, column.earlier)
        self._is_adjusted, self._samples = adjusted is not values, dict[str, _Sample]()
        for key in (key for key, of_arm in values.items() if len(of_arm) > 1):
            raw = Moments.of(values[key], per := self._per(key))
            self._samples[key] = _Sample(
                raw,
                Moments.of(adjusted[key], per) if self._is_adjusted else raw,
                int(np.count_nonzero(column.values[rows[key]])),
            )

    def _per(self, key: str) -> Array | None:
        return None if self._column.per is None else self._column.per[self._rows[key]]

    @property
    def arms(self) -> list[ArmValue]:
        return [ArmValue(key, len(self._rows[key]), self._value(key)) for key in self._keys]

    def _value(self, key: str) -> Interval | None:
        values, per = self._column.values[self._rows[key]], self._per(key)
        if not len(values) or (per is not None and not per.sum()):
            return None
        if self.is_binary:
            return shares.interval(int(values.sum()), len(values))
        return means.interval(values, per, 1 if per is not None and (values <= per).all() else math.inf)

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

    def pair(self, key: str, is_sequential: bool = False) -> Pair | None:
        """Return an arm with the control, or None unless each has two users."""
        arm, control = self._samples.get(key), self._samples.get(self._keys[0])
        if not arm or not control:
            return None
        if self.is_binary:
            counts = TwoShares(arm.unusual, arm.raw.n, control.unusual, control.raw.n)
            # A few events cannot bear an adjustment, which leans on a normal approximation.
            if counts.is_sparse or not self._is_adjusted:
                return Pair(arm.raw.mean, control.raw.mean, counts, self._lowest_lift)
        # A sequence reaches further into the tails, where skew matters at any size.
        is_plain = not is_sequential and means.are_plentiful(
            arm.raw, arm.adjusted, control.raw, control.adjusted
        )
        # Earlier data makes the difference surer, but not the level of which a lift or a margin is a share.
        shared = max(0, control.raw.variance - control.adjusted.variance) / (arm.raw.n + control.raw.n)
        test = TwoMeans(arm.adjusted, control.adjusted, not is_plain, shared)
        pair = Pair(arm.adjusted.mean, control.adjusted.mean, test, self._lowest_lift)
        if self._is_adjusted and (raw := arm.raw.error**2 + control.raw.error**2):
            return replace(
                pair, variance_removed=1 - (arm.adjusted.error**2 + control.adjusted.error**2) / raw
            )
        return pair

    def sequential_limit(self, key: str, alpha: float) -> float | None:
        """Return the critical z of a sequence, or None if there is too little data for one."""
        arm, control = self._samples[key], self._samples[self._keys[0]]
        total, smaller = arm.raw.n + control.raw.n, min(arm.raw.n, control.raw.n)
        unusual = arm.unusual + control.unusual
        unusual = min(unusual, total - unusual) if self.is_binary else unusual
        # The sequence leans on a normal approximation.
        if smaller < FEWEST_USERS or unusual * smaller / total < FEWEST_EVENTS:
            return None
        return sequential_factor(self._share_of_plan, alpha)

    def sequential(self, key: str) -> tuple[Interval, float | None] | None:
        """Return the difference's sequential interval and p, both corrected for the other arms."""
        if not (pair := self.pair(key, is_sequential=True)):
            return None
        others = len(self._keys) - 1
        critical, z = self.sequential_limit(key, ALPHA / others), pair.z
        p = None if critical is None or z is None else min(1.0, others * sequential_p(z, self._share_of_plan))
        return pair.interval(critical), p

    def difference(self, key: str) -> Difference | None:
        if not (pair := self.pair(key)) or not (sequential := self.sequential(key)):
            return None
        p = None if (z := pair.z) is None else p_of(z)
        return Difference(
            key,
            pair.interval(critical_z()),
            pair.lift(),
            pair.statistic,
            p,
            *sequential,
            pair.variance_removed,
        )

    def headroom(
        self, key: str, better: int, margin: float, tests: int, is_sequential: bool
    ) -> Interval | None:
        """Return how far the arm is on the safe side of a guardrail's limit, corrected for `tests`.

        `better` is 1 for a limit below the control, and -1 for a limit above it.
        """
        if not (pair := self.pair(key, is_sequential)):
            return None
        critical = self.sequential_limit(key, ALPHA / tests) if is_sequential else critical_z(ALPHA / tests)
        room = pair.interval(critical, 1 - better * math.copysign(margin, pair.control))
        if better > 0:
            return room
        low, high = (None if end is None else -end for end in (room.high, room.low))
        return Interval(-room.estimate, low, high)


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
