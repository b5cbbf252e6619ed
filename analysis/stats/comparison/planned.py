"""Planned contrasts and equivalence tests, from the estimates of a fitted model.

statsmodels' `ttost_ind` and `ttost_paired` take two plain samples, not the marginal means of a model.
"""

import math
from collections.abc import Mapping

from scipy import special

from analysis.stats.data.sample import Factors, Sample
from analysis.stats.data.scales import LARGEST_EXPONENT, Floats, as_reported
from analysis.stats.inference.findings import Difference, Fit, Pair
from analysis.stats.inference.hypotheses import level_weights
from analysis.stats.regression.wald import difference_of, weighted_sum
from analysis.stats.results import Equivalence, Interval, Kind, NotEstimable, Planned, Weights

_NO_VARIANCE = NotEstimable("the values have too little variance")


def check_contrast(contrast: Weights, factors: Factors) -> None:
    if contrast.factor not in factors:
        raise ValueError(f"the contrast {contrast.name!r} names {contrast.factor!r}, which is no factor")
    for level in contrast.weights.keys() - factors[contrast.factor]:
        raise ValueError(
            f"the contrast {contrast.name!r} names {level!r}, which is no level of {contrast.factor!r}"
        )
    size = sum(map(abs, contrast.weights.values()))
    if not (0 < size < math.inf and abs(sum(contrast.weights.values())) <= 0.005 * size):
        raise ValueError(
            f"the weights of the contrast {contrast.name!r} must add up to zero, and not all be zero"
        )


def planned_contrast(
    sample: Sample,
    fit: Fit | NotEstimable,
    contrast: Weights,
    kind: Kind,
    exact_pairs: Mapping[Pair, Difference],
) -> Planned:
    """Estimate and test a contrast. One of two levels takes its test from `exact_pairs`, if it is there."""
    used = {level: weight for level, weight in contrast.weights.items() if weight}
    levels = sample.factors.get(contrast.factor)
    if not levels:
        return Planned(contrast, 0, NotEstimable(f"fewer than two levels of {contrast.factor} have data"))
    if absent := [level for level in used if level not in levels]:
        return Planned(contrast, 0, NotEstimable(f"nobody has a value for {absent[0]}"))
    n = sample.people_at(contrast.factor, list(used))
    # Each side is rescaled to 1, so thirds can be typed as 0.33, and no size or ratio depends on the typing.
    typed = [used.get(level, 0.0) for level in levels]
    positive, negative = sum(w for w in used.values() if w > 0), -sum(w for w in used.values() if w < 0)
    weights, multiple = [w / (positive if w > 0 else negative) for w in typed], max(positive, negative)
    first, *others, last = (place for place, weight in enumerate(weights) if weight)
    if not others and (exact := exact_pairs.get((first, last))):
        interval = _multiplied(exact.interval, multiple * weights[last])
        size = exact.effect_size if weights[last] > 0 else None
        return Planned(contrast, n, exact.test, "difference", interval, size)
    if isinstance(fit, NotEstimable):
        return Planned(contrast, n, fit)
    difference = difference_of(fit, contrast.factor, level_weights(sample.factors, contrast.factor, weights))
    if difference is None:
        return Planned(contrast, n, _NO_VARIANCE)
    scale, interval = as_reported(difference.interval, fit.scale, "number" if kind == "binary" else kind)
    if "ratio" not in scale:
        interval = _multiplied(interval, multiple)
    return Planned(contrast, n, difference.test, scale, interval, difference.effect_size)


def _multiplied(interval: Interval, factor: float) -> Interval:
    if interval.low is None or interval.high is None:
        return Interval(factor * interval.estimate, None, None)
    return Interval(factor * interval.estimate, *sorted((factor * interval.low, factor * interval.high)))


def check_bound(bound: float, kind: Kind) -> None:
    if not 0 < bound < math.inf or (kind == "time" and bound == 1) or (kind == "binary" and bound >= 1):
        wanted = {"time": "a ratio such as 1.25", "binary": "between 0 and 1"}.get(kind, "above zero")
        raise ValueError(f"the equivalence bound must be {wanted}, not {bound:g}")


def tost(fit: Fit | NotEstimable, weights: Floats, bound: float, kind: Kind) -> Equivalence | NotEstimable:
    """Test by two one-sided t tests that a contrast lies within the bound, which for times is a ratio."""
    if isinstance(fit, NotEstimable):
        return fit
    if not (total := weighted_sum(fit, weights)):
        return _NO_VARIANCE
    estimate, error, df = total
    limit = abs(math.log(bound)) if kind == "time" else bound
    margin = float(special.stdtrit(df, 0.95)) * error
    if not math.isfinite(margin) or (kind == "time" and abs(estimate) + margin > LARGEST_EXPONENT):
        return NotEstimable("there are too few people")
    to_unit = math.exp if kind == "time" else float
    lower, upper = (float(special.stdtr(df, (sign * estimate - limit) / error)) for sign in (-1, 1))
    limits = to_unit(estimate), to_unit(estimate - margin), to_unit(estimate + margin)
    result = Equivalence(to_unit(limit), *limits, float(df), lower, upper, max(lower, upper))
    rival = fit.rival and tost(fit.rival, weights, bound, kind)
    return rival if isinstance(rival, Equivalence) and rival.p > result.p else result
