"""Conditions and their counterbalanced orders."""

from collections import Counter
from itertools import pairwise

import pytest

from studies.protocol import conditions, parsing
from tests.support.designs import CONSENT, OPINION, PICK, block, design, factor


@pytest.mark.parametrize("count", range(2, 9))
def test_williams_orders_balance_positions_and_neighbours(count):
    rows, times = conditions.williams(count), 1 + count % 2
    positions = Counter(pair for row in rows for pair in enumerate(row))
    neighbours = Counter(pair for row in rows for pair in pairwise(row))
    assert len(rows) == times * count
    assert (len(positions), set(positions.values())) == (count * count, {times})
    assert (len(neighbours), set(neighbours.values())) == (count * (count - 1), {times})


def test_a_block_over_two_factors_repeats_for_every_combination():
    factors = [factor("a", "within", "1", "2"), factor("g", "between", "x"), factor("b", "within", "3", "4")]
    protocol = parsing.parse(design(factors=factors, steps=[CONSENT, block(["b", "a"], PICK), OPINION]))
    orders = {conditions.order_in_words(protocol, o): o for o in conditions.orders(protocol).values()}
    plan = conditions.full_plan(protocol, {"g": "x"}, orders["1/3 > 1/4 > 2/4 > 2/3"])
    assert len(orders) == 4
    assert [(page["step"], protocol.condition(page["levels"]), page["period"]) for page in plan] == [
        ("consent", "", None),
        ("pick", "1/x/3", 1),
        ("pick", "1/x/4", 2),
        ("pick", "2/x/4", 3),
        ("pick", "2/x/3", 4),
        ("opinion", "x", None),
    ]
