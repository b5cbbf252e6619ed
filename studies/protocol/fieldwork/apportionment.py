"""Divides a whole number of places by shares."""

import math
from collections.abc import Mapping
from fractions import Fraction


def exact(number: float) -> Fraction:
    """Return the number as it was written, so that 7% of 100 is exactly 7."""
    return Fraction(str(number))


def apportion(places: int, shares: Mapping[str, Fraction]) -> dict[str, int]:
    """Divide the places by Sainte-Laguë's method.

    Unlike with largest remainders, more places in all never leave a group with fewer.
    """
    total, half = sum(shares.values()), Fraction(1, 2)
    counts = {key: math.floor(places * share / total + half) for key, share in shares.items()}
    while (excess := sum(counts.values()) - places) != 0:
        if excess < 0:
            counts[max(counts, key=lambda key: shares[key] / (counts[key] + half))] += 1
        else:
            holders = [key for key in reversed(counts) if counts[key]]
            counts[min(holders, key=lambda key: shares[key] / (counts[key] - half))] -= 1
    return counts
