"""t tests of one mean and of two, which stay honest where few users have skewed values.

SciPy's t tests take the variance that a sample happens to show. A sample that has missed the rare large
values shows both too low a mean and too low a variance, so it rejects the truth far too often. Here the
variance grows as the supposed mean moves into the long tail. With enough users, the tests are SciPy's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from analysis.inversion import shares
from analysis.inversion.limits import ALPHA, CERTAIN_Z, UNBOUNDED, Test, critical_z, invert
from analysis.stats import Interval
from catalogues.data import Array


@dataclass(frozen=True)
class Moments:
    n: int
    mean: float
    variance: float
    skewness: float
    df: float

    @classmethod
    def of(cls, values: Array, per: Array | None = None) -> "Moments":
        """Describe two values or more. If they come from `linearised`, give its `per` too."""
        n, mean = len(values), float(values.mean())
        squares = (deviations := values - mean) ** 2
        variance = float(squares.sum()) / (n - 1)
        # A few heavy users carry a ratio, and leave it fewer degrees of freedom.
        df = n - 1 if per is None else max(float(per.sum() ** 2 / (per @ per)) - 1, 1)
        if math.sqrt(variance) <= 1e-12 * abs(mean):
            return cls(n, mean, 0, 0, df)
        skewness = float(squares @ deviations) * n / ((n - 1) * max(n - 2, 1)) / variance**1.5
        if skewness > 0 and values.min() >= 0:
            # Samples of amounts understate their skewness. A lognormal's is over three times sd / mean.
            skewness = max(skewness, 3 * min(2 * skewness, math.sqrt(variance) / mean))
        return cls(n, mean, variance, skewness, df)

    @property
    def error(self) -> float:
        return math.sqrt(self.variance / self.n)

    @property
    def growth(self) -> float:
        """How much the variance of the mean grows for each unit by which its supposed value rises."""
        return self.skewness * math.sqrt(self.variance) / self.n


def linearised(values: Array, per: Array) -> Array:
    """Return values whose mean is sum(values) / sum(per), and whose variance is that of the delta method.

    Each residual is enlarged for its user's pull on the ratio, as in the CR2 sandwich.
    """
    ratio, pull = values.sum() / per.sum(), per / per.sum()
    residuals = (values - ratio * per) / per.mean() * np.sqrt((1 - pull.mean()) / np.maximum(1 - pull, 1e-9))
    return np.asarray(ratio + residuals - residuals.mean())


def are_plentiful(*samples: Moments) -> bool:
    """Tell whether a plain t test will do, by Cochran's rule as Sugden, Smith and Jones revised it."""
    needed = 28 + 25 * max(sample.skewness**2 for sample in samples)
    return all(sample.variance and sample.df + 1 > needed for sample in samples)


def z_of_t(t: float, df: float) -> float:
    """Return the z score that has the same p."""
    if tail := special.stdtr(df, -abs(t)):
        return math.copysign(special.ndtri(tail), t)
    # The tail is too small for floating point, and there this approximation is close.
    return math.copysign(math.sqrt(df * math.log1p(t * t / df)), t)


def _sums(terms: Sequence[tuple[float, Moments]]) -> tuple[float, float, float]:
    """Return the variance, third cumulant and Welch's degrees of freedom of a weighted sum of means."""
    variance = sum((weight * sample.error) ** 2 for weight, sample in terms)
    third = sum((weight * sample.error) ** 3 * sample.skewness / sample.n**0.5 for weight, sample in terms)
    spread = sum((weight * sample.error) ** 4 / sample.df for weight, sample in terms)
    return variance, third, variance**2 / spread if spread else 1


def _z(gap: float, variance: float, third: float, df: float) -> float:
    """Return the z of an estimate that lies `gap` above the supposed value."""
    if not variance:
        return math.copysign(CERTAIN_Z, gap) if gap else 0
    return z_of_t(gap / math.sqrt(variance + max(0, -gap * third / variance)), df)


def one_mean(sample: Moments) -> Test:
    variance, third, df = _sums([(1, sample)])
    tail = 0 if are_plentiful(sample) else third
    return lambda value: _z(sample.mean - value, variance, tail, df)


@dataclass(frozen=True)
class TwoMeans:
    """Welch's test. If it is guarded, it allows for skew, and may have to hold with a pooled variance too."""

    arm: Moments
    control: Moments
    is_guarded: bool
    shared_variance: float = 0
    """Of an error that moves both means alike, as an adjustment for earlier data does."""

    @property
    def _needs_pooling(self) -> bool:
        """Whether the smaller arm may have met none of the rare values that the larger one shows."""
        smaller, larger = sorted((self.arm, self.control), key=lambda each: each.n)
        return not (smaller.variance and larger.variance) or smaller.n < 25 * larger.skewness**2

    def _pooled(self) -> tuple[Moments, Moments]:
        """Return both samples with the spread and skew of the two together."""
        pair, total = (self.arm, self.control), self.arm.n + self.control.n
        variance = sum((each.n - 1) * each.variance for each in pair) / (total - 2)
        third = sum((each.n - 1) * each.skewness * each.variance**1.5 for each in pair) / (total - 2)
        if variance:
            skewness, df = third / variance**1.5, self.arm.df + self.control.df
        else:  # only the gap between the arms shows how much users can differ
            variance = (self.arm.mean - self.control.mean) ** 2 * self.arm.n * self.control.n / total**2
            skewness, df = 0, min(self.arm.df, self.control.df)
        arm, control = (replace(each, variance=variance, skewness=skewness, df=df) for each in pair)
        return arm, control

    @property
    def error(self) -> float:
        """About the standard error of the difference. It is zero only if all values are the same."""
        error = math.hypot(*(each.error for each in self._pooled()))
        return error if error > 1e-12 * abs(self.control.mean) / self.control.n else 0

    def z(self, factor: float, difference: float) -> float:
        """Test that the arm's mean is `factor` times the control's, plus `difference`."""
        gap = self.arm.mean - factor * self.control.mean - difference
        variance, third, df = _sums([(1, self.arm), (-factor, self.control)])
        added = (1 - factor) ** 2 * self.shared_variance
        if not self.is_guarded:
            return _z(gap, variance + added, 0, df)
        arm, control = self._pooled() if self._needs_pooling else (self.arm, self.control)
        # The skews of two like arms cancel. A claim of more effect than was seen draws on one tail alone.
        side = -math.copysign(1, gap)
        beyond = max(0, abs(gap) - max(0, side * (self.control.mean - self.arm.mean)))
        added += beyond * max(0, side * arm.growth, -side * control.growth)
        scores = [_z(gap, variance + added, third, df)]
        if self._needs_pooling:
            variance, _, df = _sums([(1, arm), (-factor, control)])
            scores.append(_z(gap, variance + added, 0, df))
        return min(scores, key=abs)


def _inverted(values: Array, per: Array | None, alpha: float, bounds: tuple[float, float]) -> Interval:
    if len(values) < 2 or not (sample := Moments.of(values, per)).variance:
        return Interval(float(values.mean()), None, None)
    return invert(one_mean(sample), sample.mean, sample.error, critical_z(alpha), bounds)


def interval(values: Array, per: Array | None = None, highest: float = math.inf) -> Interval:
    """Return the mean, or the ratio of the sums, with 95% limits if the users differ."""
    bounds = (0.0, highest) if values.min() >= 0 else UNBOUNDED
    return _inverted(values if per is None else linearised(values, per), per, ALPHA, bounds)


def difference_interval(differences: Array, alpha: float) -> Interval:
    """Return the mean of paired differences, with limits if the users differ."""
    return _inverted(differences, None, alpha, UNBOUNDED)


def bounded_interval(values: Array) -> Interval:
    """Return the mean of values from 0 to 1 with 95% limits, even if they are all the same.

    Unless users are plentiful, each limit is that of a t interval with one more user at its end of the range.
    """
    if ((values == 0) | (values == 1)).all():
        return shares.interval(int(values.sum()), len(values))
    if len(values) > 1 and are_plentiful(sample := Moments.of(values)):
        samples = [sample, sample]
    else:
        samples = [Moments.of(np.append(values, end)) for end in (0, 1)]
    low, high = (
        each.mean + float(special.stdtrit(each.df, share)) * each.error
        for each, share in zip(samples, (0.025, 0.975), strict=True)
    )
    return Interval(float(values.mean()), max(low, 0.0), min(high, 1.0))
