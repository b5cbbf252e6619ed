"""The default test that pools no variances, against SciPy and sums by hand.

R repeats its general case in `tests/analysis/bundle/test_bundle.py`.
"""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats
from statsmodels.formula.api import logit, ols

from analysis import stats
from analysis.stats.data.reading import Roles, read_sample
from analysis.stats.regression import robust

TWO, ROUNDS = {"arm": ["a", "b"]}, {"round": ["0", "1", "2"]}


def table_of(values, arms):
    """A long table of people × rounds, in which each person has one arm."""
    values = np.asarray(values, dtype=float).reshape(len(arms), -1)
    person, round_ = np.indices(values.shape).reshape(2, -1)
    return pd.DataFrame(
        {"participant": person, "arm": np.array(list(arms))[person], "round": round_, "value": values.ravel()}
    )


def unequal(rounds=1, seed=0):
    """Eight widely spread people beside twenty narrow ones."""
    values = np.random.default_rng(seed).standard_normal((28, rounds)) * np.repeat([3, 1], [8, 20])[:, None]
    return values, table_of(values, "a" * 8 + "b" * 20)


def robust_test(table, between={}, within={}):  # noqa: B006
    [finding] = robust.of_means(read_sample(table, "number", between, within, Roles())[0]).terms.values()
    return finding.test


def test_with_one_factor_it_is_welch_s_the_paired_or_the_greenhouse_geisser_test():
    values, table = unequal(3)
    welch = scipy_stats.ttest_ind(values[:8].mean(axis=1), values[8:].mean(axis=1), equal_var=False)
    test = robust_test(table, TWO)
    assert (test.statistic, test.df2, test.p) == pytest.approx((welch.statistic**2, welch.df, welch.pvalue))
    paired = scipy_stats.ttest_rel(values[:, 0], values[:, 1])
    assert robust_test(table, within={"round": ["0", "1"]}).p == pytest.approx(paired.pvalue)
    [effect] = stats.compare(table, kind="number", within=ROUNDS).effects
    assert "Greenhouse" in effect.test.method
    assert robust_test(table, within=ROUNDS).p == pytest.approx(effect.test.p)


def test_effect_sizes_are_those_of_the_classical_analysis():
    values, table = unequal(3)
    result = stats.compare(table, kind="number", between=TWO, within=ROUNDS)
    arm, round_, _ = result.effects
    first, second = values[:8].mean(axis=1), values[8:].mean(axis=1)
    student = scipy_stats.ttest_ind(second, first).statistic
    correction = math.gamma(13) / math.gamma(12.5) / math.sqrt(13)
    assert arm.effect_size.estimate == pytest.approx(student**2 / (student**2 + 26))
    assert arm.contrasts[0].effect_size.estimate == pytest.approx(
        correction * student * math.sqrt(1 / 8 + 1 / 20)
    )
    gains = values[:, 2] - values[:, 0]
    sd = math.sqrt((7 * gains[:8].var(ddof=1) + 19 * gains[8:].var(ddof=1)) / 26)
    assert round_.contrasts[1].effect_size.estimate == pytest.approx(
        (gains[:8].mean() + gains[8:].mean()) / 2 / sd
    )
    # With complete data and people who differ, the mixed model's F is that of the classical split plot.
    table["value"] += table["participant"]
    result = stats.compare(table, kind="number", between=TWO, within=ROUNDS)
    f = result.checks[1].test.statistic
    assert result.effects[1].effect_size.estimate == pytest.approx(2 * f / (2 * f + 52), rel=1e-4)


def test_one_likert_question_gives_the_chance_of_a_higher_answer():
    first, second = [1, 2, 2, 3, 5, 5], [2, 3, 3, 4, 4, 4, 5, 5]
    result = stats.compare(
        table_of(first + second, "a" * 6 + "b" * 8), kind="ordinal", between=TWO, equivalence={"arm": 2}
    )
    [pair], ranks = result.effects[0].contrasts, scipy_stats.rankdata(first + second)
    chance = np.mean([(b > a) + (b == a) / 2 for a in first for b in second])
    assert (pair.scale, pair.effect_size.estimate) == ("mean rank", pytest.approx(chance))
    assert pair.p == pytest.approx(scipy_stats.ttest_ind(ranks[:6], ranks[6:], equal_var=False).pvalue)
    assert pair.equivalence.estimate == pytest.approx(3.75 - 3)


def test_somebody_alone_in_a_covariate_s_category_is_as_if_absent():
    table = unequal()[1].assign(job=["rare"] + ["art", "law", "law"] * 9)
    with_them, without = (
        stats.compare(rows, kind="number", between=TWO, covariates=["job"]).effects[0].test
        for rows in (table, table[1:])
    )
    assert (with_them.statistic, with_them.df2) == pytest.approx((without.statistic, without.df2))


def test_a_covariate_s_test_does_not_depend_on_the_names_of_its_categories():
    table = unequal()[1]
    first, second = (
        stats.compare(
            table.assign(job=np.resize(list(names), 28)), kind="number", between=TWO, covariates=["job"]
        )
        .adjustments[0]
        .test
        for names in ("xyzz", "zyxx")
    )
    assert (first.statistic, first.p) == pytest.approx((second.statistic, second.p))


def test_a_cell_of_one_person_has_no_robust_test_but_the_classical_one():
    table = unequal()[1].assign(site=["x"] + ["y"] * 7 + ["x", "y"] * 10)
    result = stats.compare(table, kind="number", between=TWO | {"site": ["x", "y"]})
    assert "one person alone" in result.effects[0].test.reason
    assert result.checks[0].test.df2 == 24


def test_a_constant_group_is_named():
    result = stats.compare(table_of([5, 5, 5, 3, 4, 5], "aaabbb"), kind="ordinal", between=TWO)
    assert result.warnings == ["Everyone in a has the same value, so that group adds no error."]


def test_giving_up_in_repeated_tasks_counts_as_the_slowest():
    times = [[40, 50], [45, 5], [30, 80], [35, 4]]
    table = table_of(times, "aaaa").assign(done=[1, 1, 1, 0, 1, 1, 1, 0])
    result = stats.compare(table, kind="time", within={"round": ["0", "1"]}, event="done")
    assert result.cells[1].values == pytest.approx([50, 80, 80, 80])
    assert result.effects[0].contrasts[0].interval.estimate > 1


def test_with_shared_items_the_larger_p_is_reported():
    winners = set()
    for seed in range(4):
        _, table = unequal(6, seed)
        effects = np.random.default_rng(seed).normal(0, 2 * (seed % 2), (2, 6))
        table["value"] += effects[table["arm"].eq("b").astype(int), table["round"]]
        result = stats.compare(table, kind="number", between=TWO, item="round")
        [effect], (model, people) = result.effects, result.checks[:2]
        welch = scipy_stats.ttest_ind(
            *(rows.groupby("participant")["value"].mean() for _, rows in table.groupby("arm")),
            equal_var=False,
        )
        assert people.test.p == pytest.approx(welch.pvalue)
        assert [effect.test.p, effect.contrasts[0].p] == pytest.approx([max(model.test.p, welch.pvalue)] * 2)
        assert_agrees(effect.contrasts[0])
        winners.add(model.test.p > welch.pvalue)
    assert winners == {True, False}


def assert_agrees(pair):
    no_effect = 1 if "ratio" in pair.scale else 0
    assert (pair.interval.low <= no_effect <= pair.interval.high) == (pair.p >= 0.05), pair


def test_an_interval_of_two_proportions_agrees_with_its_exact_test():
    for sizes in ((2, 9), (6, 7)):
        for first, second in itertools.product(*(range(size + 1) for size in sizes)):
            values = [*(np.arange(sizes[0]) < first), *(np.arange(sizes[1]) < second)]
            table = table_of(values, "a" * sizes[0] + "b" * sizes[1])
            for pair in stats.compare(table, kind="binary", between=TWO, checks=False).effects[0].contrasts:
                assert_agrees(pair)


@pytest.mark.parametrize("kind", ["number", "ordinal", "binary", "time"])
def test_intervals_agree_with_their_tests_in_small_studies(kind):
    rng, seen = np.random.default_rng(5), set()
    for _ in range(25):
        rounds = 1 if kind == "time" else rng.integers(1, 3)
        values = rng.standard_normal((18, rounds)) * np.repeat([2, 1], [6, 12])[:, None]
        values[6:] += 1.6
        values = {"ordinal": values.round(), "binary": values > 0.8, "time": np.exp(values.clip(max=2))}.get(
            kind, values
        )
        table = table_of(values, "a" * 6 + "b" * 12).assign(done=np.ravel(values) < math.exp(2))
        result = stats.compare(
            table,
            kind=kind,
            between=TWO,
            within={"round": ["0", "1"]},
            event="done" if kind == "time" else None,
            checks=False,
        )
        for pair in result.effects[0].contrasts:
            assert_agrees(pair)
            seen.add(pair.p < 0.05)
            if kind == "number":
                assert (pair.effect_size.low <= 0 <= pair.effect_size.high) == (pair.p >= 0.05)
    assert seen == {True, False}


def test_a_mediation_s_total_effect_is_welch_s_test():
    values, table = unequal()
    felt = np.random.default_rng(1).standard_normal(28)
    [result] = stats.mediate(table.assign(felt=felt), between=TWO, mediators=["felt"], resamples=100)
    for path, is_pooled in ((result.total, False), (result.classical[0], True)):
        assert path.test.p == pytest.approx(
            scipy_stats.ttest_ind(values[:8, 0], values[8:, 0], equal_var=is_pooled).pvalue
        )


def test_a_small_group_that_happens_to_be_near_100_percent_is_no_finding():
    """Welch's test alone finds it, because such a group also seems to vary little."""
    rates = [1] * 11 + [0.75] + [1] * 22 + [0.75] * 9 + [0.5] * 4 + [0.25]
    [effect] = stats.compare(table_of(rates, "a" * 12 + "b" * 36), kind="binary", between=TWO).effects
    welch, pooled = (
        scipy_stats.ttest_ind(rates[:12], rates[12:], equal_var=each).pvalue for each in (False, True)
    )
    assert welch < 0.01 < 0.04 < effect.test.p == pytest.approx(pooled)


def test_an_adjusted_difference_in_proportions_is_that_of_everybody():
    rng = np.random.default_rng(2)
    age = rng.standard_normal(200)
    table = table_of(
        2 * age + np.repeat([0, 1], 100) + rng.logistic(size=200) > 0, "a" * 100 + "b" * 100
    ).assign(age=age)
    [pair] = stats.compare(table, kind="binary", between=TWO, covariates=["age"]).effects[0].contrasts
    model = logit("value ~ arm + age", table).fit(disp=False)
    first, second = (model.predict(table.assign(arm=arm)).mean() for arm in "ab")
    assert pair.interval.estimate == pytest.approx(second - first)


def test_a_group_at_100_percent_does_not_cost_the_others_their_covariate():
    """Within each kind of person, a and b succeed equally often. Only b has more experts."""
    strata = [
        ("a", 0, 8, 40),
        ("a", 1, 9, 10),
        ("b", 0, 2, 10),
        ("b", 1, 36, 40),
        ("c", 0, 5, 5),
        ("c", 1, 5, 5),
    ]
    rows = [(arm, expert, at < wins) for arm, expert, wins, n in strata for at in range(n)]
    table = (
        pd.DataFrame(rows, columns=["arm", "expert", "value"])
        .astype({"value": float})
        .reset_index(names="participant")
    )
    [effect] = stats.compare(
        table, kind="binary", between={"arm": list("abc")}, covariates=["expert"]
    ).effects
    model = ols("value ~ arm + expert", table).fit()
    pair = effect.contrasts[0]
    assert pair.interval.estimate == pytest.approx(model.params["arm[T.b]"])
    assert pair.p >= model.pvalues["arm[T.b]"] - 1e-9 > 0.3
    assert_agrees(pair)
    assert effect.levels[0].adjusted == pytest.approx(model.predict(table.assign(arm="a")).mean())


def test_dropout_of_low_scorers_is_no_effect_even_if_the_waves_spread_out():
    """With two waves, the maximum-likelihood mean of the second comes from its regression on the first."""
    first, noise = np.random.default_rng(3).standard_normal((2, 200))
    stays = (first > 0) | (np.arange(200) % 2 == 0)
    second = np.where(stays, 3 * first + noise, np.nan)
    table = table_of(np.column_stack([first, second]), "a" * 200)
    [effect] = stats.compare(table, kind="number", within={"round": ["0", "1"]}, waves="round").effects
    line = scipy_stats.linregress(first[stays], second[stays])
    expected = line.intercept + (line.slope - 1) * first.mean()
    assert effect.contrasts[0].interval.estimate == pytest.approx(expected, abs=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("repeat", [0, 1])
def test_a_wave_that_is_constant_or_repeats_another_does_not_stop_the_test(repeat):
    values, _ = unequal(3)
    values[:, 0], values[::4, 2] = repeat * values[:, 1], np.nan
    result = stats.compare(
        table_of(values, "ab" * 14), kind="number", between=TWO, within=ROUNDS, waves="round", checks=False
    )
    assert all(0 < effect.test.p < 1 for effect in result.effects)
