"""Simulated tables with R's results. from_r/make.R made both, and has the call behind each value."""

import json
import math
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t

from analysis import stats

FOLDER = Path(__file__).with_name("from_r")
PEOPLE, TRIALS = (pd.read_csv(FOLDER / f"simulated_{name}.csv") for name in ("people", "trials"))
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
TWO, THREE, ROUNDS = {"arm": ["a", "b"]}, {"arm": ["a", "b", "c"]}, {"round": ["1", "2", "3"]}
AGAINST_A = stats.Weights("rest", "arm", {"a": -1, "b": 0.5, "c": 0.5})


def from_r(name, rel=1e-6, **more):
    return pytest.approx(EXPECTED[name], rel=rel, **more)


def of_people(column, kind="number", between=THREE, **more):
    table = PEOPLE[PEOPLE["arm"].isin(between["arm"])]
    return stats.compare(table.assign(value=table[column]), kind=kind, between=between, **more)


def estimates(model):
    return [c.interval.estimate for c in model.coefficients] + [c.se for c in model.coefficients]


def test_covariates_with_a_contrast_and_an_equivalence_test():
    result = of_people("score", covariates=["age", "job"], contrasts=[AGAINST_A], equivalence={"arm": 1.2})
    [effect], [planned] = result.effects, result.planned
    classical, age = result.checks[0].test, result.models[1].coefficients[2].test
    assert [classical.statistic, age.statistic**2, classical.df2] == from_r("ancova")
    assert [planned.interval.estimate, planned.test.statistic] == from_r("ancova contrast")
    pair = effect.contrasts[0]
    error = (pair.equivalence.high90 - pair.interval.estimate) / t.ppf(0.95, pair.test.df1)
    assert [pair.equivalence.estimate, error] == from_r("ancova equivalence")
    assert result.reason.endswith("adjusted for age and job.")


def test_a_covariate_does_not_inflate_the_effect_size():
    table = PEOPLE.assign(
        value=PEOPLE["score"], near=PEOPLE["score"] - (PEOPLE["arm"] == "b") + PEOPLE["u1"] / 9
    )
    adjusted = stats.compare(table, kind="number", between=TWO, covariates=["near"]).effects[0].contrasts[0]
    sd = PEOPLE["score"][PEOPLE["arm"] != "c"].std()
    assert adjusted.effect_size.estimate == pytest.approx(adjusted.interval.estimate / sd, rel=0.15)


def test_a_period_that_the_condition_determines_is_left_out_with_a_warning():
    table = TRIALS.assign(value=TRIALS["score"], period=TRIALS["round"])
    result = stats.compare(table, kind="number", within=ROUNDS, period="period", checks=False)
    assert (result.adjustments, "not adjusted" in result.warnings[0]) == ([], True)


def test_a_contrast_of_groups_keeps_their_own_variances():
    [planned] = of_people("score", contrasts=[AGAINST_A]).planned
    assert [planned.test.statistic, planned.test.df1] == from_r("welch contrast")


def test_equivalence_of_two_groups_and_of_times():
    result = of_people("score", between=TWO, equivalence={"arm": 1}).effects[0].contrasts[0].equivalence
    assert [result.low90, result.high90] == from_r("tost")
    times = PEOPLE.assign(value=np.exp(PEOPLE["score"]))
    ratio = (
        stats.compare(times, kind="time", between=TWO, equivalence={"arm": math.e}).effects[0].contrasts[0]
    )
    assert [math.log(ratio.equivalence.low90), ratio.equivalence.p] == pytest.approx([result.low90, result.p])


def test_checks_beside_the_main_test():
    crossed = of_people("score", between=THREE | {"site": ["x", "y"]})
    assert [check.test.statistic for check in crossed.checks[3:]] == from_r("hc3")
    ranks = next(
        check.test for check in of_people("score", between=TWO).checks if check.test.statistic_name == "U"
    )
    assert [ranks.statistic, ranks.p] == from_r("mann-whitney")
    ranks = of_people("likert", "ordinal").checks[-1].test
    assert [ranks.statistic, ranks.p] == from_r("kruskal-wallis")
    means = (
        TRIALS.groupby(["participant", "round"], as_index=False)["score"]
        .mean()
        .rename(columns={"score": "value"})
    )
    both = means[means["round"] < 3].groupby("participant").filter(lambda rows: len(rows) == 2)
    asymptotic, exact = stats.compare(both, kind="number", within={"round": ["1", "2"]}).checks
    assert [asymptotic.test.statistic, exact.test.p] == from_r("wilcoxon")


def test_weights():
    assert estimates(of_people("score", between=TWO, weight="weight").models[0]) == from_r("weighted")


def test_yes_or_no_with_a_covariate():
    assert estimates(of_people("yes", "binary", TWO, covariates=["age"]).models[0]) == from_r("logistic")


def test_proportional_odds():
    result = of_people("likert", "ordinal", covariates=["age"])
    model, likelihood_ratio = result.models[1], result.checks[1]
    assert [*estimates(model), model.figures["log likelihood"], likelihood_ratio.test.statistic] == from_r(
        "ordinal"
    )


def test_answers_that_do_not_overlap_still_have_ranks_but_no_odds():
    table = pd.DataFrame({"participant": range(6), "arm": list("aaabbb"), "value": [1, 2, 1, 4, 5, 5]})
    result = stats.compare(table, kind="ordinal", between=TWO)
    assert result.effects[0].effect_size.estimate == pytest.approx(1)
    assert "do not overlap" in result.checks[0].test.reason


def test_times_that_were_cut_off():
    result = of_people("time", "time", event="done")
    [effect] = result.effects
    assert [effect.test.statistic, effect.contrasts[0].test.statistic] == from_r("log-rank")
    assert [time for c in result.survival for time in (c.median, c.median_low, c.median_high)] == EXPECTED[
        "medians"
    ]
    assert estimates(of_people("time", "time", event="done", covariates=["age"]).models[0]) == from_r("cox")


@pytest.mark.slow
def test_people_and_items_crossed_with_slopes_a_period_and_a_covariate():
    table = TRIALS.assign(value=TRIALS["score"])
    result = stats.compare(
        table, kind="number", within=ROUNDS, item="item", period="period", covariates=["age"]
    )
    model, _ = result.models
    figures = [x for c in model.coefficients[:3] for x in (c.interval.estimate, c.se, c.test.df1)]
    assert [
        *figures,
        model.variances["item"],
        model.variances["item × round"],
        model.variances["residual"],
    ] == from_r("crossed", 1e-4)
    assert [result.adjustments[1].test.statistic] == from_r("period", 1e-4)


def test_waves_get_a_trend_for_each_person():
    table = TRIALS.assign(value=TRIALS["score"])
    result = stats.compare(table, kind="number", between=THREE, within=ROUNDS, waves="round")
    assert [x for check in result.checks[:3] for x in (check.test.statistic, check.test.df2)] == from_r(
        "waves", 1e-4
    )


def test_gee():
    table = TRIALS.assign(value=TRIALS["yes"])
    assert estimates(stats.gee(table, within=ROUNDS).model) == from_r("gee")
    plain = stats.gee(table, within=ROUNDS, exchangeable=True, bias_reduced=False)
    assert estimates(plain.model) == from_r("exchangeable")


def test_mediation_between_people_is_seeded():
    def run(seed):
        table = PEOPLE.assign(value=PEOPLE["score"])
        return stats.mediate(
            table, between=THREE, mediators=["felt", "other"], covariates=["age"], seed=seed
        )[1]

    result = run(1)
    felt, other = result.indirect
    assert [path.interval.estimate for path in (felt.a, felt.b, other.b, result.direct)] == from_r(
        "mediation"
    )
    assert [felt.effect.low, felt.effect.high] == from_r("bootstrap", abs=0.04)
    parts = result.direct.interval.estimate + felt.effect.estimate + other.effect.estimate
    assert result.total.interval.estimate == pytest.approx(parts)
    assert run(1) == result != run(2)


def test_mediation_within_people():
    result = stats.mediate(TRIALS.assign(value=TRIALS["score"]), within=ROUNDS, mediators=["felt"])[0]
    paths = result.indirect[0].a, result.indirect[0].b, result.direct
    assert [path.interval.estimate for path in paths] == from_r("within mediation")


def test_factor_analysis():
    result = stats.factor_analysis(PEOPLE, {name: [f"{name}{i}" for i in (1, 2, 3)] for name in "uv"})
    loadings, fit, [pair] = [each for f in result.factors for each in f.loadings], result.fit, result.pairs
    assert [
        *(each.estimate for each in loadings),
        *(each.se for each in loadings if each.se),
        *(each.standardised for each in loadings),
        *(pair.correlation, fit.test.statistic, fit.cfi, fit.tli, fit.rmsea, fit.rmsea_high, fit.srmr),
    ] == from_r("cfa", 1e-4)
    sizes = PEOPLE[["u1", "u2", "u3", "v1", "v2", "v3"]].corr().abs().to_numpy()
    within = (sizes[:3, :3].sum() - 3) / 6 * (sizes[3:, 3:].sum() - 3) / 6
    assert (pair.htmt, pair.is_distinct) == (pytest.approx(sizes[:3, 3:].mean() / within**0.5), True)


def test_one_construct_split_in_two_is_not_distinct():
    answers = PEOPLE.assign(u4=PEOPLE["u1"] + PEOPLE["u2"] + PEOPLE["u3"] + 3 * PEOPLE["other"])
    result = stats.factor_analysis(answers, {"one": ["u1", "u2"], "two": ["u3", "u4"]})
    assert (result.pairs[0].is_distinct, "one and two" in result.warnings[-1]) == (False, True)


def test_omega_and_a_wrongly_keyed_question():
    result = stats.reliability(PEOPLE[["u1", "u2", "u3", "v1"]])
    assert [result.omega, result.standardised_alpha, *result.alpha_if_dropped.values()] == from_r(
        "reliability", 1e-5
    )
    assert result.warnings == []
    [warning] = stats.reliability(PEOPLE[["u1", "u2", "u3"]].assign(u2=-PEOPLE["u2"])).warnings
    assert "u2 looks wrongly keyed" in warning


def test_associations():
    result = stats.correlate(PEOPLE, "felt", "score")
    assert [*astuple(result.size)[1:], result.test.p] == from_r("correlation")
    within = stats.correlate(TRIALS, "felt", "score", within=True).test
    assert [within.statistic] == from_r("within correlation")
    assert [stats.independence(PEOPLE["site"], PEOPLE["yes"]).test.p] == from_r("independence")
    assert [stats.independence(PEOPLE["arm"], PEOPLE["job"]).test.p] == from_r(
        "sparse independence", abs=0.015
    )


def test_agreement():
    result = stats.cohen_kappa(
        PEOPLE[["likert"]].assign(other=np.digitize(PEOPLE["score"], [0, 1, 2, 3]) + 1)
    )
    assert [result.kappa.estimate, result.se, result.quadratic] == from_r("kappa")
    # The lone 2 does not count. Of six values one pair differs: 1 - (2 / 6) / (2 × 3 × 3 / 30).
    ratings = pd.DataFrame({"first": [1, 1, 2, 2], "second": [1, 2, 2, None]})
    assert stats.krippendorff_alpha(ratings) == pytest.approx(4 / 9)


def test_raking_reaches_overlapping_shares_or_says_why_not():
    members = pd.DataFrame({"young": PEOPLE["age"] < 40, "x": PEOPLE["site"] == "x", "nobody": False})
    weights = np.array(stats.rake(members, {"young": 0.7, "x": 0.3}))
    assert [
        weights.mean(),
        (weights * members["young"]).mean(),
        (weights * members["x"]).mean(),
    ] == pytest.approx([1, 0.7, 0.3])
    assert "nobody" in stats.rake(members, {"nobody": 0.1}).reason
    assert "at once" in stats.rake(members.assign(y=~members["x"]), {"x": 0.6, "y": 0.6}).reason


def test_power():
    assert [
        stats.power("t", 0.45, 40),
        stats.sample_size("paired", 0.4, 0.9),
        stats.detectable_effect("anova", 20, levels=5),
        stats.power("proportions", 0.2, 80, baseline=0.3),
    ] == from_r("power", 2e-4)


def test_the_power_of_fisher_s_test_is_close_to_its_exact_value():
    from scipy.stats import binom, hypergeom

    first, second = np.indices((61, 61))
    p = 2 * np.minimum(
        hypergeom.cdf(first, 120, first + second, 60), hypergeom.sf(first - 1, 120, first + second, 60)
    )
    exact = (binom.pmf(first, 60, 0.3) * binom.pmf(second, 60, 0.55) * (p < 0.05)).sum()
    assert stats.power("fisher", 0.25, 60, baseline=0.3) == pytest.approx(exact, abs=0.02)


def yes_or_no(first, second, is_paired):
    people = [*range(len(first)), *(at + 99 * (not is_paired) for at in range(len(second)))]
    table = pd.DataFrame(
        {"participant": people, "arm": ["a"] * len(first) + ["b"] * len(second), "value": first + second}
    )
    gain = stats.Weights("loss", "arm", {"a": 1, "b": -1})
    role = {"within" if is_paired else "between": TWO}
    return stats.compare(table, kind="binary", equivalence={"arm": 0.3}, contrasts=[gain], **role)


def test_yes_or_no_gets_score_tests_of_equivalence_and_exact_contrasts():
    groups = yes_or_no([1] * 4 + [0] * 8, [1] * 10 + [0] * 5, False)
    pairs = yes_or_no([1] + [0] * 19, [0] + [1] * 5 + [0] * 14, True)
    result = [each.effects[0].contrasts[0].equivalence for each in (groups, pairs)]
    assert [x for each in result for x in (each.low90, each.high90)] == from_r("score intervals", abs=2e-4)
    # Five of six changes are gains, which a fair coin beats in 14 of 64 cases.
    assert (pairs.planned[0].test.p, pairs.planned[0].interval.estimate) == pytest.approx((14 / 64, -0.2))


def test_times_that_were_cut_off_are_never_called_equivalent():
    [pair] = of_people("time", "time", TWO, event="done", equivalence={"arm": 9}).effects[0].contrasts
    assert "cut off" in pair.equivalence.reason


def test_a_contrast_s_size_does_not_depend_on_how_its_weights_are_scaled():
    whole = stats.Weights("rest", "arm", {"a": -2, "b": 1, "c": 1})
    halves, doubled = of_people("score", contrasts=[AGAINST_A, whole]).planned
    assert (doubled.effect_size, doubled.interval.low) == (halves.effect_size, 2 * halves.interval.low)
