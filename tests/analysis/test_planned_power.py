"""The planner's formulas against `stats.compare` on simulated data.

`python -m tests.analysis.test_planned_power RUNS` prints the comparison for every case.
"""

import math
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm
from statsmodels.stats.power import TTestIndPower, TTestPower

from analysis import stats
from analysis.planning.budget import Assumptions

WITHIN = {"design": "within"}
CASES = {
    "2 groups of 6": (12, {}),
    "groups of 6 and 18": (24, {"weights": (1, 3)}),
    "4 groups of 6": (24, {"levels": 4}),
    "groups of 6, 12 and 24": (42, {"levels": 3, "weights": (1, 2, 4)}),
    "2 within, 8 people": (8, WITHIN),
    "5 within, 8 people": (8, {**WITHIN, "levels": 5}),
    "2 x 2, 6 a cell": (24, {"groups": 2}),
    "4 x 2, 6 a cell": (48, {"levels": 4, "groups": 2}),
    "3 x 2, weights 1:2:4": (56, {"levels": 3, "groups": 2, "weights": (1, 2, 4)}),
    "2 groups of 12, 2 covariates": (24, {"covariates": 2}),
    "5 within, groups of 6 and 18": (24, {**WITHIN, "levels": 5, "groups": 2, "group_weights": (1, 3)}),
    "4 within, order, 12 people": (12, {**WITHIN, "levels": 4, "adjusts_for_order": True}),
    "Likert, 2 groups of 12": (24, {"kind": "ordinal"}),
    "Likert, 3 within, 12 people": (12, {**WITHIN, "levels": 3, "kind": "ordinal"}),
    "cut-off times, 2 groups of 15": (30, {"kind": "cut_off"}),
    "cut-off times, 2 x 2, 12 a cell": (48, {"kind": "cut_off", "groups": 2}),
    "yes or no, 15 and 45": (60, {"baseline": 0.25, "weights": (1, 3)}),
    "yes or no, 3 groups of 25": (75, {"baseline": 0.25, "levels": 3}),
    "yes or no, 2 within, 30 people": (30, {**WITHIN, "baseline": 0.25}),
    "yes or no, 3 within, 30 people": (30, {**WITHIN, "baseline": 0.25, "levels": 3}),
    "yes or no, 2 x 2, 20 a cell": (80, {"baseline": 0.25, "groups": 2}),
    "yes or no, 2 within, 2 groups of 20": (40, {**WITHIN, "baseline": 0.25, "groups": 2}),
}
LIKERT_CUTS = np.array([-1.5, -0.5, 0.5, 1.5])


def planned(name):
    """The case's size, and its assumptions with the effect that should have 80% power."""
    testers, settings = CASES[name]
    assumed = Assumptions(effect=0.1, **settings)
    return testers, replace(assumed, effect=assumed.detectable(testers))


def likert_shift(d):
    """The shift of a normal value at which five-point answers differ by d of their standard deviation."""
    shifts, points = np.linspace(0, 3, 601), np.arange(5)
    chances = np.diff(norm.cdf(LIKERT_CUTS - shifts[:, None] / 2), prepend=0, append=1)
    means = chances @ points
    return np.interp(d, 2 * (means - 2) / np.sqrt(chances @ points**2 - means**2), shifts)


def simulated(assumed, testers, rng):
    """Compare one sample in which the first two levels differ by the effect, and the others lie midway."""
    k, counts = assumed.levels, np.rint(testers * np.array(assumed.shares)).astype(int)
    level, group = (np.repeat(each.ravel(), counts.ravel()) for each in np.indices(counts.shape))
    person = np.arange(testers)
    if assumed.is_within:
        person, group, level = np.repeat(person, k), np.repeat(group, k), np.tile(np.arange(k), testers)
    pattern = np.array([-0.5, 0.5, *[0] * (k - 2)])[level]
    d = assumed.effect * (1 if k == 2 else math.sqrt(k - 1 if assumed.is_within else 2 * k))
    if assumed.kind == "ordinal":
        # Answers on five points correlate at 0.5 if the values behind them correlate at about 0.55.
        d, shared = likert_shift(d), 0.55
    else:
        shared = 0.5
    noise = math.sqrt(shared) * rng.normal(size=testers)[person] + math.sqrt(1 - shared) * rng.normal(
        size=len(person)
    )
    table = pd.DataFrame({"participant": person, "f": level.astype(str), "g": group.astype(str)})
    table["value"], roles = d * pattern + noise, {"kind": "number"}
    if assumed.baseline:
        chances = assumed.baseline + assumed.effect * (pattern + 0.5)
        table["value"], roles = (rng.random(len(person)) < chances).astype(float), {"kind": "binary"}
    elif assumed.kind == "ordinal":
        table["value"], roles = 1.0 + np.digitize(table["value"], LIKERT_CUTS), {"kind": "ordinal"}
    elif assumed.kind == "cut_off":
        table["done"], table["value"] = (
            (table["value"] < 1).astype(float),
            np.exp(table["value"].clip(upper=1)),
        )
        roles = {"kind": "time", "event": "done"}
    if assumed.adjusts_for_order:
        table["period"], roles["period"] = (level + person) % k + 1.0, "period"
    covariates = {f"c{n}": rng.normal(size=testers)[person] for n in range(assumed.covariates)}
    factors = {
        "between": {"g": list(map(str, range(assumed.groups)))} if assumed.groups > 1 else {},
        "within": {},
    }
    factors[assumed.design]["f"] = list(map(str, range(k)))
    return stats.compare(
        table.assign(**covariates), **factors, **roles, covariates=list(covariates), checks=False
    )


def simulated_power(name, runs):
    (testers, assumed), rng = planned(name), np.random.default_rng(1)
    effects = (each for _ in range(runs) for each in simulated(assumed, testers, rng).effects)
    return sum(getattr(each.test, "p", 1) < 0.05 for each in effects if list(each.factors) == ["f"]) / runs


@pytest.mark.parametrize("name", CASES)
def test_the_planner_names_the_method_that_compare_uses(name):
    testers, assumed = planned(name)
    assert simulated(assumed, testers, np.random.default_rng(1)).method == assumed.method


@pytest.mark.slow
@pytest.mark.parametrize("name", ["groups of 6 and 18", "5 within, 8 people", "3 x 2, weights 1:2:4"])
def test_a_small_sample_has_the_planned_power(name):
    assert simulated_power(name, 500) == pytest.approx(0.8, abs=0.04)


def test_large_samples_have_the_power_of_the_classical_tests():
    unequal = Assumptions(effect=0.25, weights=(1, 3), tests=2).power_at(800)
    assert unequal == pytest.approx(TTestIndPower().power(0.25, 200, 0.025, ratio=3), abs=2e-3)
    assert Assumptions(effect=0.9, **WITHIN).power_at(8) == pytest.approx(TTestPower().power(0.9, 8, 0.05))


def test_a_pick_between_two_lists_has_the_power_of_a_sign_test():
    picks = np.arange(61)
    is_significant = 2 * binom.cdf(np.minimum(picks, 60 - picks), 60, 0.5) < 0.05
    exact = binom.pmf(picks, 60, 0.7)[is_significant].sum()
    # With 70% for one list, the difference is 0.4 and its standard deviation is the root of 0.84.
    assumed = Assumptions(effect=0.4 / math.sqrt(0.84), **WITHIN, kind="binary", correlation=-1)
    assert assumed.power_at(60) == pytest.approx(exact, abs=0.03)


if __name__ == "__main__":
    for case in sys.argv[2:] or CASES:
        print(
            f"| {case} | {planned(case)[1].method} | {simulated_power(case, int(sys.argv[1])):.1%} |",
            flush=True,
        )
