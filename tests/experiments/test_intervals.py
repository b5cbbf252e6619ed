"""An interval and the test beside it agree, at any size."""

import numpy as np
import pytest
from scipy import optimize, stats

from analysis.inversion.limits import holm_steps
from analysis.online.columns import Column
from analysis.online.inference import Comparison
from analysis.online.results import side
from tests.support.experiment_logs import upload


def compared(control, arm, is_binary=False):
    column = Column(np.array([*control, *arm], dtype=float), is_binary)
    arms = np.arange(2).repeat([len(control), len(arm)])
    return Comparison(column, arms, ["a", "b"], len(arms)).difference("b")


def shares(events, users):
    return np.arange(users) < events


def random_comparison(rng):
    sizes = rng.choice([2, 3, 5, 12, 40, 150, 600], rng.integers(2, 5))
    arms = np.arange(len(sizes)).repeat(sizes)
    count, level = len(arms), rng.choice([0, 0.5, 1, 1, 1.3, 2], len(sizes))[arms]
    habit, shown = rng.exponential(1, count), rng.geometric(0.2, count) * 1.0
    earlier = habit if rng.random() < 0.4 else None
    happened = rng.random(count) < level * habit * rng.choice([0.01, 0.27, 5])
    column = [
        Column(happened * 1.0, True, None, earlier),
        Column(np.where(happened, rng.lognormal(0, 2, count), 0), earlier=earlier),
        Column(rng.normal(level + habit - 2, rng.choice([0.1, 3], len(sizes))[arms]), earlier=earlier),
        Column(rng.binomial(shown.astype(int), 0.2 * level) * 1.0, False, shown, earlier),
        Column(level * 0.1, earlier=earlier),
    ][rng.integers(5)]
    keys = list("abcd")[: len(sizes)]
    return Comparison(column, arms, keys, int(count * rng.choice([1, 10, 10_000]))), keys


@pytest.mark.slow
def test_an_interval_leaves_out_zero_exactly_when_its_p_is_below_the_level():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(400):
        comparison, keys = random_comparison(rng)
        for key in keys[1:]:
            each = comparison.difference(key)
            assert (each.p is None) == (each.interval.low is None)
            pairs = {
                "one look": (each.interval, each.p),
                "lift": (each.lift, each.p),
                "sequential": (each.sequential, each.sequential_p),
                "guardrail": (comparison.headroom(key, -1, 0, 1, False), each.p),
            }
            for name, (interval, p) in pairs.items():
                if interval and interval.low is not None:
                    assert interval.low <= interval.estimate <= interval.high
                    assert bool(side(interval)) == (p < 0.05), (name, each)
                    outcomes.add((name, p < 0.05))
    assert len(outcomes) == 8


def test_no_conversion_of_two_users_rules_out_next_to_nothing():
    difference = compared(shares(270, 1_000), shares(0, 2), is_binary=True)
    # Clopper and Pearson's limit for 0 of 2 is 1 - sqrt(.025), and the control is all but known.
    highest = 1 - 0.025**0.5
    assert difference.interval.low < -0.27
    assert highest - 0.27 < difference.interval.high < highest - 0.24
    assert difference.lift.low == -1
    assert highest / 0.27 < 1 + difference.lift.high < highest / 0.25
    assert difference.p > 0.5


def test_ordinary_shares_get_the_score_interval_and_pearsons_p():
    difference = compared(shares(48, 80), shares(56, 70), is_binary=True)

    def z(value):
        def deviance(share):
            return -stats.binom.logpmf(48, 80, share) - stats.binom.logpmf(56, 70, share + value)

        share = optimize.minimize_scalar(deviance, bounds=(0.01, 0.99 - value)).x
        return (0.2 - value) / (
            stats.bernoulli.var(share) / 80 + stats.bernoulli.var(share + value) / 70
        ) ** 0.5

    assert [z(difference.interval.low), z(difference.interval.high)] == pytest.approx([1.96, -1.96], abs=1e-3)
    assert difference.p == pytest.approx(
        stats.chi2_contingency([[48, 32], [56, 14]], correction=False).pvalue
    )


def test_small_counts_get_the_corrected_likelihood_ratio_test():
    expected = stats.chi2_contingency([[1, 11], [5, 995]], lambda_="log-likelihood").pvalue
    assert compared(shares(5, 1_000), shares(1, 12), is_binary=True).p == pytest.approx(expected)
    assert expected > 0.05


def test_a_small_arm_that_has_bought_nothing_is_no_finding():
    control = np.where(np.arange(1_000) % 10, 0, np.random.default_rng(0).lognormal(3, 1, 1_000))
    difference = compared(control, np.zeros(12))
    # Twelve users buy nothing 28% of the time, yet Welch's test is sure.
    assert stats.ttest_ind_from_stats(0, 0, 12, control.mean(), control.std(), 1_000, False).pvalue < 1e-6
    assert difference.p > 0.28
    assert difference.interval.low < -control.mean() < 0 < difference.interval.high


def test_two_arms_that_do_not_vary_differ_only_with_enough_users():
    assert compared([0] * 2, [3] * 2).p > 0.05
    assert compared([0] * 200, [3] * 200).p < 0.001


def test_holms_levels_stop_at_the_first_test_that_stands():
    steps = holm_steps([0.04, 0.001, 0.03, 0.012])
    assert np.array(steps) == pytest.approx(
        np.array([(0.06, 0.025), (0.004, 0.0125), (0.06, 0.025), (0.036, 0.05 / 3)])
    )


@pytest.mark.slow
def test_a_finding_shows_the_interval_of_its_corrected_p(api, results):
    counts = {"a": 100, "b": 127, "c": 101, "d": 150}
    rows = (f"{arm}{n},{arm},{int(n < events)}\n" for arm, events in counts.items() for n in range(500))
    upload("user,arm,converted\n" + "".join(rows))
    b, c, d = results()["metrics"]["conversion"]["differences"]
    assert b["p"] < 0.05 < b["corrected_p"]
    assert b["corrected"]["low"] < 0 < b["interval"]["low"]
    assert (c["corrected_p"] > 0.05, c["corrected"]["low"] < 0) == (True, True)
    assert (d["corrected_p"] < 0.05, d["corrected"]["low"] > 0) == (True, True)
    limits = f"[{100 * b['corrected']['low']:.2f}, {100 * b['corrected']['high']:.2f}]"
    assert f"5.40 points {limits}, corrected p = .083" in results(name="report.html").replace("−", "-")
