"""Equivalence of two proportions by score tests. A t test on 0 and 1 finds it too often near 0% and 100%.

statsmodels has no paired score test, and its `confint_proportions_2indep(method="score")` raises ValueError
for counts as ordinary as 10 of 15 against 4 of 12.
"""

import math
from collections.abc import Callable

from scipy import optimize, special

from analysis.stats.data.scales import Floats
from analysis.stats.one_factor.proportions import gains_and_losses
from analysis.stats.results import Equivalence

_EDGE = 1e-9


def _paired(earlier: Floats, later: Floats) -> Callable[[float], float]:
    """Return Tango's variance of the difference, as a function of its true value."""
    n, (gains, losses) = len(earlier), gains_and_losses(earlier, later)

    def variance(delta: float) -> float:
        b = (2 * n - gains + losses) * delta - gains - losses
        loss = (math.sqrt(max(b * b + 8 * n * losses * delta * (1 - delta), 0)) - b) / (4 * n)
        return (2 * loss + delta * (1 - delta)) / n

    return variance


def _independent(earlier: Floats, later: Floats) -> Callable[[float], float]:
    """Return Miettinen and Nurminen's variance of the difference, as a function of its true value."""
    sizes, counts = (len(earlier), len(later)), (earlier.sum(), later.sum())

    def variance(delta: float) -> float:
        def deviance(first: float) -> float:
            terms = zip(sizes, counts, (first, first + delta), strict=True)
            return -sum(special.xlogy(k, p) + special.xlog1py(n - k, -p) for n, k, p in terms)

        bounds = max(0, -delta), min(1, 1 - delta)
        first = optimize.minimize_scalar(deviance, bounds=bounds, options={"xatol": 1e-12}).x
        spread = sum(p * (1 - p) / n for n, p in zip(sizes, (first, first + delta), strict=True))
        return float(spread * sum(sizes) / (sum(sizes) - 1))

    return variance


def score_equivalence(earlier: Floats, later: Floats, is_paired: bool, bound: float) -> Equivalence:
    variance = (_paired if is_paired else _independent)(earlier, later)
    estimate = float(later.mean() - earlier.mean())

    def z(delta: float) -> float:
        return (estimate - delta) / math.sqrt(max(variance(delta), 1e-300))

    def limit(side: int) -> float:
        end, wanted = side * (1 - _EDGE), -side * float(special.ndtri(0.95))
        if side * estimate > 1 - 2 * _EDGE:
            return float(side)
        start = min(max(estimate, _EDGE - 1), 1 - _EDGE)
        return float(optimize.brentq(lambda delta: z(delta) - wanted, start, end))

    lower, upper = float(special.ndtr(-z(-bound))), float(special.ndtr(z(bound)))
    return Equivalence(float(bound), estimate, limit(-1), limit(1), None, lower, upper, max(lower, upper))
