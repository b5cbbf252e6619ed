import numpy as np
import pytest
import statsmodels.api as sm
from scipy import integrate, stats

from analysis.online import inference, results
from analysis.online.columns import Column, FromEvents
from analysis.online.inference import Comparison
from experiments.design import Design
from experiments.observations import Events
from tests.support.traffic import DAY, START, daily_signals, simulated_events


def design(users=2_000, **more):
    return Design.model_validate(
        {"title": "t", "arms": [{"key": "a"}, {"key": "b"}], "planned_users": users, **more}
    )


def test_a_small_log_worked_by_hand():
    rows = [
        # Person, kind, arm, day, value.
        # 1 buys before, on day 0, and on day 3; 2 comes late; 3 sees both arms.
        *[
            (1, 3, -1, -2, 50),
            (1, 3, -1, -40, 7),
            (1, 0, 0, 0, 0),
            (1, 1, -1, 0, 0),
            (1, 3, -1, 0.5, 10),
            (1, 2, -1, 0.5, 0),
        ],
        *[(1, 0, 0, 1.99, 0), (1, 3, -1, 3, 20), (1, 3, -1, 4.5, -5), (1, 1, -1, 9, 0)],
        *[(2, 1, -1, 3.9, 0), (2, 0, 1, 4, 0), (3, 0, 0, 0, 0), (3, 0, 1, 1, 0), (4, 1, -1, 1, 0)],
    ]
    person, kind, arm, day, value = map(np.array, zip(*rows[::-1], strict=True))
    lifetime = {
        "horizon_days": 6,
        "observed_days": 4,
        "monthly_retention": 0.5**30,
        "margin": 0.5,
        "yearly_discount": 0,
    }
    users = FromEvents(
        Events(person, kind, arm.astype(np.int8), (day * DAY).astype(int), value * 1.0),
        design(lifetime=lifetime),
        5 * DAY,
    )
    assert (users.arms.tolist(), users.in_two_arms, users.outside) == ([0, 1, -1, -1], 1, 1)
    expected = {
        "click_through": [1, 0],
        "conversion": [1, 0],
        "revenue": [25, 0],
        "retention_1": [1, np.nan],
        "retention_2": [0, np.nan],
        # Half of: 30 measured, and 10 a day that halves on each of two more days.
        "lifetime_value": [0.5 * (30 + 10 * (0.5 + 0.25)), np.nan],
    }
    for metric, values in expected.items():
        assert users.column(metric).values[:2] == pytest.approx(values, nan_ok=True), metric
    assert (users.column("click_through").per[:2].tolist(), users.column("revenue").earlier[0]) == (
        [2, 1],
        50,
    )
    assert users.column("revenue", until=DAY).values[:2] == pytest.approx([10, np.nan], nan_ok=True)


def test_click_through_has_the_cluster_robust_error():
    rng = np.random.default_rng(0)
    arms, shown = np.arange(3_000) % 2, rng.geometric(0.2, 3_000)
    clicks = rng.binomial(shown, rng.beta(1, 6, 3_000))
    ours = Comparison(Column(clicks * 1.0, per=shown * 1.0), arms, ["a", "b"], 3_000).difference("b")
    users = np.arange(3_000).repeat(shown)
    each = np.concatenate([np.arange(count) < hits for count, hits in zip(shown, clicks, strict=True)])
    model = sm.OLS(each * 1.0, sm.add_constant(arms[users]))
    theirs = model.fit(cov_type="cluster", cov_kwds={"groups": users})
    assert ours.interval.estimate == pytest.approx(theirs.params[1])
    assert ours.statistic == pytest.approx(theirs.tvalues[1], rel=1e-3)
    assert theirs.bse[1] > 1.3 * model.fit().bse[1]


def test_means_are_welchs_and_earlier_data_is_a_covariate():
    rng = np.random.default_rng(1)
    arms, earlier = (np.arange(4_000) % 4 == 0) * 1, rng.normal(size=4_000)
    values = 5 + 0.8 * earlier + 0.1 * arms + rng.normal(size=4_000) * 0.6
    plain, reduced = (
        Comparison(Column(values, earlier=covariate), arms, ["a", "b"], 4_000).difference("b")
        for covariate in (None, earlier)
    )
    welch = stats.ttest_ind(values[arms == 1], values[arms == 0], equal_var=False)
    assert [plain.p, plain.interval.low, plain.interval.high] == pytest.approx(
        [welch.pvalue, *welch.confidence_interval()]
    )
    ancova = sm.OLS(values, sm.add_constant(np.column_stack([arms, earlier]))).fit(cov_type="HC2")
    assert reduced.interval.estimate == pytest.approx(ancova.params[1])
    assert reduced.statistic == pytest.approx(ancova.tvalues[1], rel=2e-3)
    assert (plain.variance_removed, reduced.variance_removed) == (None, pytest.approx(0.64, abs=0.03))


@pytest.mark.parametrize("share", [0.05, 1, 4])
def test_the_sequential_limit_is_where_the_mixture_of_likelihood_ratios_reaches_twenty(share):
    z, prior = inference.sequential_factor(share, 0.05), stats.norm(0, (8.2 * share) ** 0.5)
    mixed = integrate.quad(
        lambda mean: stats.norm.pdf(z, mean) / stats.norm.pdf(z) * prior.pdf(mean), -20, 20
    )[0]
    assert (mixed, inference.sequential_p(z, share)) == pytest.approx((20, 0.05))


@pytest.mark.slow
def test_daily_looks_at_no_difference_seldom_signal_one():
    metrics = ("click_through", "conversion", "revenue", "retention_1")
    signals = [
        daily_signals(simulated_events(seed, 1_500, 10), design(1_500), 10, metrics) for seed in range(150)
    ]
    sequential, naive = np.mean([[each[metric] for metric in metrics] for each in signals], axis=0).T
    assert sequential.max() <= 0.05
    assert naive.min() > 0.1


@pytest.mark.slow
def test_a_planted_lift_is_found_within_its_interval():
    covered, signalled = [], []
    for seed in range(40):
        users = FromEvents(simulated_events(seed, 6_000, 10, lift=0.3), design(6_000), START + 10 * DAY)
        difference = results.compare(users, design(6_000), "click_through").difference("b")
        # The chance of a click is one in eight.
        assert difference.sequential.low < 0.3 / 8 < difference.sequential.high
        assert difference.variance_removed > 0.05
        covered.append(difference.lift.low < 0.3 < difference.lift.high)
        signalled.append(results.side(difference.sequential) == 1)
    assert np.mean(covered) >= 0.875
    assert np.mean(signalled) > 0.8


def test_too_few_users_or_no_variation_give_no_interval():
    arms = np.arange(400) % 2
    few = Comparison(Column((np.arange(400) < 6) * 1.0, True), arms, ["a", "b"], 400).difference("b")
    assert (few.sequential.low, few.sequential_p) == (None, None)
    flat = Comparison(Column(np.zeros(400)), arms, ["a", "b", "c"], 400)
    assert (flat.difference("b").p, flat.difference("b").lift, flat.difference("c"), flat.arms[2].value) == (
        None,
    ) * 4
