"""From factors to the cells, orders and plans that testers are given."""

import hashlib
import json
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from operator import itemgetter
from typing import NotRequired, TypedDict

from studies.protocol.document import Factor, Protocol
from studies.protocol.fieldwork.apportionment import exact

Levels = dict[str, str]
"""A level's key for each factor."""

Rotation = tuple[str, int]
"""A field of a visit and the number of its values. Steps that have the same one turn together."""


@dataclass(frozen=True)
class Order:
    """One way through the within conditions and the rotating wordings and sides."""

    sequences: dict[tuple[str, ...], list[Levels]]
    """For each set of within factors that a block repeats for, the sequence of their levels."""
    offsets: dict[Rotation, int]
    """Where each rotation starts."""

    def parts(self) -> list[str]:
        """Return a name for each sequence and starting point, since each is balanced by itself."""
        sequences = (json.dumps(sequence, sort_keys=True) for sequence in self.sequences.values())
        return sorted(
            [*sequences, *(f"{field} {at} of {size}" for (field, size), at in self.offsets.items())]
        )


class PlannedStep(TypedDict):
    """One page in a tester's stored plan."""

    step: str
    levels: Levels
    period: int | None
    wave: int
    variant: NotRequired[str]
    sides: NotRequired[str]


def cell_id(levels: Levels) -> str:
    """Return a short id for a between condition, whatever the order in which the factors are listed."""
    return _digest(json.dumps(levels, sort_keys=True))


def order_id(order: Order) -> str:
    return _digest("".join(order.parts()))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def cross(factors: Iterable[Factor]) -> list[Levels]:
    """Return every combination of the factors' levels."""
    pairs = ([(factor.key, level.key) for level in factor.levels] for factor in factors)
    return [dict(combination) for combination in product(*pairs)]


def williams(count: int) -> list[list[int]]:
    """Return orders in which each condition takes each position, and follows each other, equally often.

    An even count needs `count` orders. An odd count needs their mirror images too.
    """
    first = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(count)]
    rows = [[(entry + shift) % count for entry in first] for shift in range(count)]
    return rows + [row[::-1] for row in rows] if count % 2 and count > 1 else rows


def cells(protocol: Protocol) -> dict[str, Levels]:
    """Return the between conditions by id. A study with no between factor has one, with no levels."""
    return {cell_id(levels): levels for levels in cross(protocol.factors_of("between"))}


def weights(protocol: Protocol) -> dict[str, Fraction]:
    """Return each between condition's weight by id, which is the product of its levels' weights."""
    between = protocol.factors_of("between")
    return {
        cell: math.prod((exact(f.level(levels[f.key]).weight) for f in between), start=Fraction(1))
        for cell, levels in cells(protocol).items()
    }


def repeated_sets(protocol: Protocol) -> dict[tuple[str, ...], list[Levels]]:
    """Return each set of within factors that a block repeats for, with its conditions."""
    sets = dict.fromkeys(placed.within for placed in protocol.placed_steps() if placed.within)
    return {keys: cross(factor for factor in protocol.factors if factor.key in keys) for keys in sets}


def square(protocol: Protocol, keys: tuple[str, ...]) -> list[list[int]]:
    """Return the orders of a set of within factors. Without mirror images they are a plain Latin square."""
    factors = [factor for factor in protocol.factors if factor.key in keys]
    rows = williams(count := math.prod(len(factor.levels) for factor in factors))
    return rows[:count] if all(factor.orders == "latin" for factor in factors) else rows


def rotations(protocol: Protocol) -> list[Rotation]:
    """Return the rotations that the study's steps use, each once."""
    by_step = (placed.step.rotations() for placed in protocol.placed_steps())
    return list(
        dict.fromkeys((field, len(values)) for of_step in by_step for field, values in of_step.items())
    )


def orders(protocol: Protocol) -> dict[str, Order]:
    """Return every order by id. Blocks that repeat for the same factors share one sequence."""
    sets = repeated_sets(protocol)
    squares = [[[levels[i] for i in row] for row in square(protocol, keys)] for keys, levels in sets.items()]
    rotating = rotations(protocol)
    combinations = (
        Order(dict(zip(sets, rows, strict=True)), dict(zip(rotating, offsets, strict=True)))
        for rows in product(*squares)
        for offsets in product(*(range(size) for _, size in rotating))
    )
    return {order_id(order): order for order in combinations}


def order_in_words(protocol: Protocol, order: Order) -> str:
    return "; ".join(" > ".join(map(protocol.condition, sequence)) for sequence in order.sequences.values())


def opening_plan(protocol: Protocol) -> list[PlannedStep]:
    """Return the pages that a tester sees before they have a place and a condition."""
    return [{"step": step.key, "levels": {}, "period": None, "wave": 1} for step in protocol.opening_steps()]


def full_plan(protocol: Protocol, between: Mapping[str, str], order: Order) -> list[PlannedStep]:
    """Return every page of one tester, in order."""
    plan = opening_plan(protocol)
    wave, breaks = 1, {step.key for step in protocol.waves()}
    for section in list(protocol.sections())[len(plan) :]:
        wave += section[0].step.key in breaks
        repeats = order.sequences.get(section[0].within)
        for period, within in enumerate(repeats or [{}], start=1):
            levels = {**between, **within}
            for step in (each.step for each in section if each.step.is_shown(protocol.values(levels))):
                page = PlannedStep(
                    step=step.key, levels=levels, period=period if repeats else None, wave=wave
                )
                for field, values in step.rotations().items():
                    turn = order.offsets[field, len(values)] + period - 1
                    page[field] = values[turn % len(values)]  # type: ignore[literal-required]
                plan.append(page)
    return plan


def pages(plan: Sequence[PlannedStep], wave: int) -> range:
    """Return the positions of a wave's pages in a plan."""
    return range(
        bisect_left(plan, wave, key=itemgetter("wave")), bisect_right(plan, wave, key=itemgetter("wave"))
    )
