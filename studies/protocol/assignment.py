"""Choosing a tester's condition and order from the places that are already taken."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction


def has_room(cell: str, taken: Counter[str], weights: Mapping[str, Fraction], target: int) -> bool:
    """Return whether one more tester here still lets every condition end within one of its share."""
    whole = sum(weights.values())
    shares = {key: target * weight / whole for key, weight in weights.items()}
    floors = {key: math.floor(share) for key, share in shares.items()}
    if taken[cell] < floors[cell]:
        return True
    spare = target - sum(max(floor, taken[key]) for key, floor in floors.items())
    return taken[cell] < shares[cell] and spare > 0


def emptiest(weights: Mapping[str, Fraction], tallies: Iterable[Counter[str]], ties: random.Random) -> str:
    """Return the key that is furthest behind its weight. Later tallies break ties, and then chance does."""
    counts = list(tallies)

    def fill(key: str) -> list[Fraction | float]:
        return [*((tally[key] + Fraction(1, 2)) / weights[key] for tally in counts), ties.random()]

    return min(weights, key=fill)


def emptiest_order(
    parts: Mapping[str, Sequence[str]], tallies: Sequence[Counter[str]], ties: random.Random
) -> str:
    """Return the least used order. Of equals, take the one whose parts are least used, to keep each even."""
    by_part = []
    for tally in tallies:
        uses = Counter[str]()
        for order, count in tally.items():
            uses.update(dict.fromkeys(parts.get(order, ()), count))
        by_part.append(
            Counter({order: sum(uses[part] for part in order_parts) for order, order_parts in parts.items()})
        )
    return emptiest(dict.fromkeys(parts, Fraction(1)), [tallies[0], *by_part], ties)
