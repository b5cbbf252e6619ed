"""Tests of one share and of two, which stay honest where events are rare.

statsmodels' `confint_proportions_2indep(method="score")` raises ValueError for ordinary counts, and has no
test of a guardrail, which mixes a ratio with a difference.
"""

import math
from dataclasses import dataclass

from scipy import optimize, special
from statsmodels.stats.proportion import proportion_confint

from analysis.inversion.limits import ALPHA, CERTAIN_Z
from analysis.stats import Interval

_FEWEST = 5
_EDGE = 1e-13


def interval(events: int, users: int) -> Interval:
    """Return a share with Wilson's limits, or with Clopper and Pearson's exact ones if a count is small."""
    method = "wilson" if min(events, users - events) >= _FEWEST else "beta"
    return Interval(events / users, *map(float, proportion_confint(events, users, ALPHA, method)))


@dataclass(frozen=True)
class TwoShares:
    """The score test, which for equal shares is Pearson's chi-square.

    If a count is small, it is the likelihood-ratio test with Yates's correction instead.
    """

    arm_events: float
    arm_users: int
    control_events: float
    control_users: int

    @property
    def is_sparse(self) -> bool:
        """Whether any count is below five, as observed or as expected of equal shares."""
        events, users = self.arm_events + self.control_events, self.arm_users + self.control_users
        expected = min(events, users - events) * min(self.arm_users, self.control_users) / users
        return min(expected, *self._counts()) < _FEWEST

    @property
    def error(self) -> float:
        """About the standard error of the difference, and never zero."""
        share = (self.arm_events + self.control_events + 1) / (self.arm_users + self.control_users + 2)
        return math.sqrt(share * (1 - share) * (1 / self.arm_users + 1 / self.control_users))

    def _counts(self) -> tuple[float, float, float, float]:
        return (
            self.arm_events,
            self.arm_users - self.arm_events,
            self.control_events,
            self.control_users - self.control_events,
        )

    def _gap(self, factor: float, difference: float) -> float:
        return (
            self.arm_events / self.arm_users - factor * self.control_events / self.control_users - difference
        )

    def _likeliest(self, factor: float, difference: float) -> tuple[float, float] | None:
        """Return the likeliest shares of arm and control under the hypothesis, or None if it allows none."""
        hits, misses, control_hits, control_misses = self._counts()
        factor = max(factor, _EDGE)
        low = max(_EDGE, (_EDGE - difference) / factor)
        high = min(1 - _EDGE, (1 - _EDGE - difference) / factor)
        if low >= high:
            return None

        def slope(control: float) -> float:
            arm = factor * control + difference
            of_arm = hits / arm - misses / (1 - arm)
            return factor * of_arm + control_hits / control - control_misses / (1 - control)

        if slope(low) <= 0:
            control = low
        elif slope(high) >= 0:
            control = high
        else:
            control = optimize.brentq(slope, low, high, xtol=_EDGE / 100)
        return factor * control + difference, control

    def z(self, factor: float, difference: float) -> float:
        """Test that the arm's share is `factor` times the control's, plus `difference`."""
        gap = self._gap(factor, difference)
        if self.is_sparse:
            return self._corrected_z(factor, difference, math.copysign(1, gap))
        if not (likeliest := self._likeliest(factor, difference)):
            return math.copysign(CERTAIN_Z, gap)
        arm, control = likeliest
        variance = arm * (1 - arm) / self.arm_users + factor**2 * control * (1 - control) / self.control_users
        return gap / math.sqrt(variance)

    def _corrected_z(self, factor: float, difference: float, sign: float) -> float:
        """Return the root of the likelihood-ratio statistic, with each count half a user nearer the claim."""
        moved = TwoShares(
            min(max(self.arm_events - sign / 2, 0), self.arm_users),
            self.arm_users,
            min(max(self.control_events + sign / 2, 0), self.control_users),
            self.control_users,
        )
        if sign * moved._gap(factor, difference) <= 0:
            return 0
        if not (likeliest := moved._likeliest(factor, difference)):
            return sign * CERTAIN_Z
        sizes = (self.arm_users, self.control_users)
        expected = [
            users * part for users, share in zip(sizes, likeliest, strict=True) for part in (share, 1 - share)
        ]
        return sign * math.sqrt(max(0, 2 * float(special.rel_entr(moved._counts(), expected).sum())))
