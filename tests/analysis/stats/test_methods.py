"""Small made-up samples. Expected values come from R 4.2.2, with the call beside each and sum contrasts."""

import itertools
import math
from dataclasses import astuple

import pandas as pd
import pytest
from scipy.stats import norm, sem, t, ttest_ind
from statsmodels.stats.proportion import proportion_confint

from analysis.stats import compare, describe, holm, reliability
from analysis.stats.inference.effect_sizes import eta_squared

ARMS = {"arm": ["a", "b"]}
THREE_ARMS = {"arm": ["a", "b", "c"]}
ROUNDS = {"round": ["1", "2", "3"]}
TWO_ROUNDS = {"round": ["1", "2"]}

MIXED = [
    "16 18 20, - 29 25, 10 - -, 21 24 20, 26 32 29, 20 21 23",
    "20 - -, 21 14 24, 21 16 21, 23 22 24",
    "24 32 -, 20 18 25, 19 18 21, 18 - 25, 14 18 22",
]
CLICKS = [
    "0 0 1, 0 0 1, - 0 0, 0 - 1, 0 0 0, 0 0 0, 1 1 1, 1 1 1, 1 1 1",
    "0 0 0, 1 1 0, 1 1 0, 1 1 -, 0 0 0, 0 1 1, 1 1 1",
]


def run(groups, kind="number", between=None, within=None):
    """One string a group: commas part people, spaces part their conditions, and "-" is missing."""
    between, within = between or {}, within or {}
    rows = [
        (f"{group}{person}", *group, *condition, math.nan if value == "-" else float(value))
        for group, text in zip(itertools.product(*between.values()), groups, strict=True)
        for person, values in enumerate(text.split(","))
        for condition, value in zip(itertools.product(*within.values()), values.split(), strict=True)
    ]
    table = pd.DataFrame(rows, columns=["participant", *between, *within, "value"])
    return compare(table, kind=kind, between=between, within=within)


def counted(successes, sizes):
    groups = [",".join("1" * k + "0" * (n - k)) for k, n in zip(successes, sizes, strict=True)]
    return run(groups, "binary", {"arm": list("abcde"[: len(sizes)])})


def close(*expected):
    return tuple(
        pytest.approx(value, rel=2e-5) if isinstance(value, float | int) else value for value in expected
    )


def numbers(test):
    return test.statistic, test.df1, test.df2, test.p


def limits_and_p(contrast):
    return *astuple(contrast.interval), contrast.p


def classical(result):
    """The tests and the coefficients of the classical model that stands beside the main test."""
    model = result.models[1]
    tests = [numbers(check.test) for check in result.checks if check.method == model.method]
    return tests, [(*astuple(each.interval), each.test.p) for each in model.coefficients]


def test_between_by_within_with_unequal_groups_and_missing_cells():
    result = run(MIXED, between=THREE_ARMS, within=ROUNDS)
    arm, round_, interaction = result.effects
    tests, coefficients = classical(result)
    # m <- lmerTest::lmer(y ~ arm * round + (1 | p)); anova(m)
    assert tests == [
        close(0.12775476, 2, 10.951916, 0.88136161),
        close(6.98675253, 2, 16.612362, 0.00628231),
        close(4.85188226, 4, 16.599866, 0.00885338),
    ]
    # pairs(emmeans(m, factor, lmer.df = "satterthwaite"), reverse = TRUE, adjust = "none", infer = TRUE)
    assert coefficients == [
        close(-1.22526336, -7.7946796, 5.3441529, 0.68955823),
        close(0.25752385, -5.8764119, 6.3914596, 0.92791014),
        close(0.69204074, -1.2687202, 2.6528017, 0.46636154),
        close(3.30958840, 1.3488275, 5.2703493, 0.00242478),
    ]
    # The robust test keeps the model's estimates.
    assert tuple(pair.interval.estimate for pair in arm.contrasts + round_.contrasts) == close(
        -1.22526336, 0.25752385, 1.48278722, 0.69204074, 3.30958840, 2.61754767
    )
    assert [contrast.n for contrast in arm.contrasts + round_.contrasts] == [10, 11, 9, 15, 15, 13]
    assert (interaction.factors, interaction.levels, interaction.contrasts) == (["arm", "round"], [], [])


def test_times_in_a_mixed_design_are_ratios():
    result = run(MIXED, "time", THREE_ARMS, ROUNDS)
    (tests, coefficients), pair = classical(result), result.effects[1].contrasts[1]
    # As above, with log(y)
    assert tests[1] == close(7.98131401, 2, 16.075824, 0.00391435)
    assert coefficients[3][:3] == close(0.15936512, 0.06582953, 0.25290070)
    assert (pair.scale, pair.interval.estimate) == close("ratio", math.exp(0.15936512))


def test_two_within_factors_get_a_random_effect_each():
    people = (
        "21 23 29 26 30 34, 37 38 39 38 36 32, 24 30 - 31 32 34, - 37 - 30 31 29, 25 27 37 28 27 -,"
        "33 35 31 32 38 30, 26 22 31 26 28 32, 39 40 47 28 33 39, 25 24 29 36 36 39"
    )
    tests, coefficients = classical(run([people], within=ARMS | ROUNDS))
    # anova(lmer(y ~ arm * round + (1 | p) + (1 | p:arm) + (1 | p:round), control = lmerControl("bobyqa")))
    assert tests == [
        close(0.076922872, 1, 7.9975521, 0.788545773),
        close(4.926036955, 2, 15.530101, 0.022044037),
        close(2.196705737, 2, 13.550266, 0.149169544),
    ]
    assert coefficients[0] == close(0.56958378, -4.1664315, 5.305599, 0.78854577)


def test_singular_fit():
    result = run(["3 8, 7 4, 5 6, 2 9, 6 -", "4 9, 8 5, 6 10, 5 7"], between=ARMS, within=TWO_ROUNDS)
    # anova(lmer(y ~ arm * round + (1 | p)))
    assert classical(result)[0] == [
        close(1.1407621850, 1, 13, 0.304924083),
        close(4.2502491576, 1, 13, 0.059829576),
        close(0.0055526553, 1, 13, 0.941734138),
    ]
    assert (result.models[1].variances["participant"], result.warnings) == (0, [])


def test_unbalanced_crossed_between_factors():
    cells = ["4,6,5,8", "7,9", "6,10,11", "5,3,6", "9,12,10,14,11", "15,12"]
    result = run(cells, between={"2nd list-type": ["x", "y"], **THREE_ARMS})
    # m <- lm(y ~ a * arm); car::Anova(m, type = 3)
    tests, coefficients = classical(result)
    assert tests == [
        close(5.5193995, 1, 13, 0.035269426),
        close(15.6058419, 2, 13, 0.00035046199),
        close(3.4396284, 2, 13, 0.063245678),
    ]
    arm = result.effects[1]
    # pairs(emmeans(m, "arm"), reverse = TRUE)
    assert coefficients[1] == close(4.3916667, 2.02283219, 6.7605011, 0.001497392)
    # ncp / (ncp + 16), from uniroot() on pf(F, 2, 13, ncp)
    assert astuple(eta_squared(*tests[1][:3]))[1:] == close(arm.effect_size.estimate, 0.27874787, 0.81382276)
    assert result.cells[1].levels == {"2nd list-type": "x", "arm": "b"}
    assert result.cells[1].values == [7, 9]
    assert arm.levels[2].values == [6, 10, 11, 15, 12]


def test_welch_anova():
    [effect] = run(["4,6,5,8", "7,9,15", "6,10,11,12,9"], between=THREE_ARMS).effects
    # oneway.test(y ~ arm); summary(lm(y ~ arm))$r.squared
    assert numbers(effect.test) == close(4.241532598, 2, 4.471786788, 0.092709874)
    assert effect.effect_size.estimate == pytest.approx(0.41786787)


def test_repeated_measures():
    [effect] = run(["3 5 9, 5 6 5, 4 4 8, 6 9 14, 2 5 6"], within=ROUNDS).effects
    # summary(car::Anova(lm(y ~ 1), idata = rounds, idesign = ~round, type = 3))
    assert numbers(effect.test) == close(8.7380952, 2 * 0.64456015, 8 * 0.64456015, 0.027144064)
    assert effect.effect_size.estimate == pytest.approx(48.933333 / (48.933333 + 22.4))


def test_times_of_two_groups():
    [effect] = run(["12.1,30.5,18,44.2,9.7,21", "25,61.3,33.8,40.1,19.9,80"], "time", ARMS).effects
    # t.test(log(b), log(a))
    assert numbers(effect.test) == close(2.119212850, 9.953585331, None, 0.060229393)
    assert astuple(effect.contrasts[0].interval) == close(1.951816272, 0.965780703, 3.944567073)


def test_paired_times():
    [effect] = run(["12.1 25, 30.5 61.3, 18 33.8, 44.2 40.1, 9.7 19.9, 21 80"], "time", within=ARMS).effects
    # t.test(log(b), log(a), paired = TRUE); the limits of d_z from uniroot() on pt(t, 5, ncp)
    assert limits_and_p(effect.contrasts[0]) == close(1.951816272, 1.208807420, 3.151524965, 0.015741302)
    assert astuple(effect.effect_size) == close("d_z", 1.46479386, 0.24596289, 2.62603377)


def from_wilson_limits(shares, errors, df):
    """Zou and Donner's interval of two independent shares, on statsmodels' Wilson limits."""
    alpha = 2 * norm.sf(t.ppf(0.975, df))
    sizes = [share * (1 - share) / error**2 for share, error in zip(shares, errors, strict=True)]
    (a, b), limits = (
        shares,
        [proportion_confint(p * n, n, alpha, "wilson") for p, n in zip(shares, sizes, strict=True)],
    )
    (a_low, a_high), (b_low, b_high) = limits
    return b - a, b - a - math.hypot(b - b_low, a_high - a), b - a + math.hypot(b_high - b, a - a_low)


def test_binary_mixed_design_uses_bias_reduced_gee():
    arm, round_, interaction = run(CLICKS, "binary", ARMS, ROUNDS).effects
    # m <- glm(y ~ arm * round, binomial); V <- clubSandwich::vcovCR(m, p, "CR3"); F = Wald / 2 * 13 / 14
    assert numbers(arm.test) == close(0.26980477, 14, None, 0.79124662)
    assert numbers(round_.test) == close(0.45631228, 2, 13, 0.64338786)
    assert numbers(interaction.test) == close(3.2487152, 2, 13, 0.071742883)
    # pairs(emmeans(m, "arm", vcov. = V, df = 14), reverse = TRUE), and the means after regrid()
    assert astuple(arm.effect_size) == close("odds ratio", 1.3228342, 0.14309022, 12.22928)
    shares, errors = (0.47222222, 0.53968254), (0.16517185, 0.16618970)
    assert astuple(arm.contrasts[0].interval) == close(*from_wilson_limits(shares, errors, 14))


def test_a_cell_at_100_percent_falls_back_to_a_linear_model():
    result = run(["0 1, 0 1, 1 1, 0 1, 1 1", "0 0, 1 0, 0 1, 1 1, 0 0, 0 1"], "binary", ARMS, TWO_ROUNDS)
    round_ = result.effects[1]
    # Welch's formula on v <- c((var(a1) + 5 * var(b2) / 9) / 5, var(b2 - b1) / 6) / 4
    assert numbers(round_.test) == close(1.769230769, 8.900280461, None, 0.111015940)
    assert round_.contrasts[0].interval.estimate == pytest.approx(0.383333333)
    assert "100%" in result.warnings[0]


def test_rates_with_a_group_at_100_percent_are_still_tested():
    result = run(["1,1,1,1", ".5,.75,1,.25", ".5,.25,0,.5,.25"], "binary", THREE_ARMS)
    [effect] = result.effects
    # m' P m / tr(PV) for P <- diag(3) - 1/3, where the first group's variance in V is the pooled one
    assert numbers(effect.test) == close(7.8359201774, 1.7954962748, 7.4888992526, 0.0159081774)
    errors = sem([0.5, 0.75, 1, 0.25]), sem([0.5, 0.25, 0, 0.5, 0.25])
    df = ttest_ind([0.5, 0.75, 1, 0.25], [0.5, 0.25, 0, 0.5, 0.25], equal_var=False).df
    # t.test(c, b): the constant group must not shrink the error between the others
    assert limits_and_p(effect.contrasts[2]) == close(
        *from_wilson_limits((0.625, 0.3), errors, df), 0.142658152
    )
    assert "same rate" in result.warnings[0]


@pytest.mark.parametrize(
    ("successes", "sizes", "p"),
    [([1, 5, 7], [8, 9, 8], 0.011603177), ([10, 9, 4, 12], [10, 10, 9, 12], 0.00087803811)],
)
def test_sparse_proportions_get_an_exact_test(successes, sizes, p):
    # fisher.test(cbind(successes, sizes - successes))
    assert counted(successes, sizes).effects[0].test.p == pytest.approx(p)


@pytest.mark.slow
def test_too_many_tables_for_the_exact_test_are_sampled():
    test = counted([1, 90, 100, 110, 85], [3, 200, 200, 200, 200]).effects[0].test
    assert "random tables" in test.method
    assert test.p == pytest.approx(0.0883971, abs=0.003)  # fisher.test(table, workspace = 2e8)


def test_well_filled_proportions_get_chi_square():
    # chisq.test(table)
    assert numbers(counted([12, 20, 25], [30, 34, 35]).effects[0].test) == close(
        6.5653883, 2, None, 0.037527018
    )


def test_mcnemar():
    people = ["1 1"] * 10 + ["0 1"] * 9 + ["1 0"] * 2 + ["0 0"] * 4
    [effect] = run([",".join(people)], "binary", within=ARMS).effects
    # binom.test(9, 11); Newcombe's formula on the limits of prop.test(correct = FALSE). His lower limit
    # of 0.021 would exclude zero beside p = .065, so it is 0.28 * (1 - qnorm(0.975) / qnorm(1 - p / 2)).
    assert limits_and_p(effect.contrasts[0]) == close(0.28, -0.017881274, 0.491472515, 0.065429688)
    assert astuple(effect.effect_size) == close("paired odds ratio", 4.5, 0.931412258, 42.799715935)


def test_cochran():
    complete = [person for person in ",".join(CLICKS).split(",") if "-" not in person]
    [effect] = run([",".join(complete)], "binary", within=ROUNDS).effects
    assert numbers(effect.test) == close(0.4, 2, None, 0.81873075)  # friedman.test(), which is Q on 0 and 1


@pytest.mark.parametrize(("kind", "values", "reduced"), [("time", [2, 8], 4), ("binary", [1, 0, 1, 1], 0.75)])
def test_trials_become_one_value_a_person(kind, values, reduced):
    result = compare(pd.DataFrame({"participant": "p", "value": values}), kind=kind)
    assert (result.n, result.overall.centre.estimate) == close(1, reduced)


def test_describe():
    values = [12.1, 30.5, 18, 44.2, 9.7, 21, math.nan]
    number, time = describe(values, "number"), describe(values, "time")
    # t.test(x), t.test(log(x)) and t.test(rates)
    assert (*astuple(number.centre), number.sd) == close(22.5833333, 9.0676099, 36.0990567, 12.8790398)
    assert (time.n, *astuple(time.centre), time.sd, time.median) == close(
        6, 19.775547, 10.930756, 35.777239, None, 19.5
    )
    assert astuple(describe([1, 1, 0.75, 1, 0.5], "binary").centre) == close(0.85, 0.57235549, 1)


def test_holm_keeps_the_order_and_never_falls():
    assert holm([0.04, 0.01, 0.6, 0.011, 0.7]) == pytest.approx([0.12, 0.05, 1, 0.05, 1])


def test_reliability():
    answers = pd.DataFrame({"q1": [3, 5, 4, 6, 2, 1], "q2": [5, 6, 4, 9, 5, None], "q3": [9, 5, 8, 14, 6, 2]})
    result = reliability(answers)
    # 1 - 1 / F of people in anova(lm(y ~ person + question)), qf(), and cor() with the rest
    assert (result.n, *astuple(result.alpha)) == close(5, 0.782945736, -0.096695365, 0.975828017)
    assert result.item_rest == pytest.approx({"q1": 0.654972005, "q2": 0.809330336, "q3": 0.684266395})
