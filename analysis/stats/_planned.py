"""Planned contrasts and equivalence tests, from the estimates of a fitted model."""

import math
from collections.abc import Mapping

from scipy import special

from . import _fits
from ._findings import Difference, Fit, Pair
from ._hypotheses import level_weights
from ._results import Equivalence, Interval, Kind, NotEstimable, Planned, Weights
from ._sample import Factors, Sample
from ._scales import LARGEST_EXPONENT, Floats, reported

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


def planned(
    sample: Sample,
    fit: Fit | NotEstimable,
    contrast: Weights,
    kind: Kind,
    exact_pairs: Mapping[Pair, Difference],
) -> Planned:
    """A contrast of two levels takes its test from `exact_pairs`, if they have it."""
    used = {level: weight for level, weight in contrast.weights.items() if weight}
    levels = sample.factors.get(contrast.factor, [])
    if absent := [level for level in used if level not in levels]:
        reason = (
            f"nobody has a value for {absent[0]}"
            if levels
            else f"fewer than two levels of {contrast.factor} have data"
        )
        return Planned(contrast, 0, NotEstimable(reason))
    n = sample.people_at(contrast.factor, list(used))
    # Each side is rescaled to 1, so thirds can be typed as 0.33, and no size or ratio depends on the typing.
    sides = {sign: sum(abs(w) for w in used.values() if (w > 0) == sign) for sign in (True, False)}
    unit, times = [w / sides[w > 0] for w in (used.get(level, 0.0) for level in levels)], max(sides.values())
    ends = tuple(place for place, weight in enumerate(unit) if weight)
    if exact := exact_pairs.get((ends[0], ends[1])) if len(ends) == 2 else None:
        size = exact.effect_size if unit[ends[1]] > 0 else None
        return Planned(
            contrast, n, exact.test, "difference", _times(exact.interval, times * unit[ends[1]]), size
        )
    if isinstance(fit, NotEstimable):
        return Planned(contrast, n, fit)
    found = _fits.difference(fit, contrast.factor, level_weights(sample.factors, contrast.factor, unit))
    if found is None:
        return Planned(contrast, n, _NO_VARIANCE)
    scale, interval = reported(found.interval, fit.scale, "number" if kind == "binary" else kind)
    return Planned(
        contrast,
        n,
        found.test,
        scale,
        _times(interval, times) if scale == "difference" else interval,
        found.effect_size,
    )


def _times(interval: Interval, factor: float) -> Interval:
    if interval.low is None or interval.high is None:
        return Interval(factor * interval.estimate, None, None)
    return Interval(factor * interval.estimate, *sorted((factor * interval.low, factor * interval.high)))


def check_bound(bound: float, kind: Kind) -> None:
    if not 0 < bound < math.inf or (kind == "time" and bound == 1) or (kind == "binary" and bound >= 1):
        wanted = {"time": "a ratio such as 1.25", "binary": "between 0 and 1"}.get(kind, "above zero")
        raise ValueError(f"the equivalence bound must be {wanted}, not {bound:g}")


def equivalence(
    fit: Fit | NotEstimable, weights: Floats, bound: float, kind: Kind
) -> Equivalence | NotEstimable:
    if isinstance(fit, NotEstimable):
        return fit
    if not (found := _fits.weighted(fit, weights)):
        return _NO_VARIANCE
    (estimate, error, df), limit = found, abs(math.log(bound)) if kind == "time" else bound
    margin = float(special.stdtrit(df, 0.95)) * error
    if not math.isfinite(margin) or (kind == "time" and abs(estimate) + margin > LARGEST_EXPONENT):
        return NotEstimable("there are too few people")
    back = math.exp if kind == "time" else float
    lower, upper = (float(special.stdtr(df, (sign * estimate - limit) / error)) for sign in (-1, 1))
    limits = back(estimate), back(estimate - margin), back(estimate + margin)
    return Equivalence(back(limit), *limits, float(df), lower, upper, max(lower, upper))
