"""The intervals of a leaderboard agree with its tests, and claim no more than a few users show."""

import numpy as np
import pytest
from scipy import stats

from analysis.inversion import means
from analysis.offline.plan import Plan
from analysis.offline.results import leaderboard
from analysis.offline.results.measured import Findings, Measured


def ranked(columns):
    measured = [
        Measured(f"r{place}", per_user={"ndcg@10": values, "map": values})
        for place, values in enumerate(columns)
    ]
    return leaderboard.results(
        "t", Findings(Plan(), "", list(map(str, range(len(columns[0])))), measured, [])
    )


def test_a_pairs_interval_leaves_out_zero_exactly_when_its_p_is_below_the_level():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(40):
        shape = rng.integers(2, 6), rng.choice([2, 5, 12, 40, 200])
        has_hit = rng.random(shape) < rng.choice([0, 0.1, 0.3, 0.5, 1], (shape[0], 1))
        for pair in ranked(np.where(has_hit, rng.choice([0.3, 1], shape), 0)).pairs:
            for interval, p in ((pair.difference, pair.p), (pair.corrected, pair.p_holm)):
                if interval.low is not None:
                    assert (not interval.low <= 0 <= interval.high) == (p < 0.05)
            outcomes.add((pair.p < 0.05, pair.p_holm < 0.05))
    assert outcomes == {(True, True), (True, False), (False, False)}


def test_twelve_users_without_a_hit_leave_room_for_some():
    figure = ranked([np.zeros(12)]).leaderboard[0].metrics["ndcg@10"]
    assert (figure.low, figure.high) == pytest.approx((0, stats.binomtest(0, 12).proportion_ci().high))


def test_few_users_count_one_more_at_each_end_of_the_range():
    values = np.array([0.2, 0.3, 0.35, 0.5, 0.6])
    figure = means.bounded_interval(values)
    low, high = (stats.ttest_1samp([*values, end], 0).confidence_interval() for end in (0, 1))
    assert (figure.low, figure.high) == pytest.approx((low.low, high.high))


def test_plenty_of_users_get_the_plain_t_interval_and_test():
    first, second = np.random.default_rng(1).beta(2, 4, (2, 300))
    results = ranked([first + 0.05, second])
    figure = results.leaderboard[1].metrics["ndcg@10"]
    assert (figure.low, figure.high) == pytest.approx(
        tuple(stats.ttest_1samp(second, 0).confidence_interval())
    )
    assert results.pairs[0].p == pytest.approx(stats.ttest_rel(first + 0.05, second).pvalue)
