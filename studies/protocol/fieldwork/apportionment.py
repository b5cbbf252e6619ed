"""Whole numbers of places from shares."""

import math
from collections.abc import Mapping
from fractions import Fraction


def exact(number: float) -> Fraction:
    """The number as it was written, so that 7% of 100 is 7 and not a hair more."""
    return Fraction(str(number))


def apportion(places: int, shares: Mapping[str, Fraction]) -> dict[str, int]:
    """Sainte-Laguë's method. Unlike with largest remainders, more places never leave a group with fewer."""
    whole, half = sum(shares.values()), Fraction(1, 2)
    given = {key: math.floor(places * share / whole + half) for key, share in shares.items()}
    while (excess := sum(given.values()) - places) != 0:
        if excess < 0:
            given[max(given, key=lambda key: shares[key] / (given[key] + half))] += 1
        else:
            holders = [key for key in reversed(given) if given[key]]
            given[min(holders, key=lambda key: shares[key] / (given[key] - half))] -= 1
    return given
