"""Published data sets with R's results, each held to its own tolerance."""

import json
import os
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd
import pytest

from analysis.stats import compare, reliability

REFERENCE_DATA = os.environ.get("STUDYPLATFORM_REFERENCE_DATA")
pytestmark = pytest.mark.skipif(
    not REFERENCE_DATA, reason="STUDYPLATFORM_REFERENCE_DATA does not name the folder of reference data"
)


class Oracle:
    def __init__(self, name):
        folder = Path(REFERENCE_DATA) / "oracles" / name
        self.data = pd.read_csv(folder / "data.csv")
        expected = json.loads((folder / "expected.json").read_text())
        self.params, self.values, self.tolerance = (
            expected[key] for key in ("params", "values", "tolerance")
        )

    def compare(self, role, kind="number"):
        return compare(self.data, kind=kind, **{role: {"condition": self.params["levels"]}})

    def check(self, prefix, **got):
        for name, value in got.items():
            key = f"{prefix}.{name}" if prefix else name
            rules = (rule for pattern, rule in self.tolerance["by_key"].items() if fnmatchcase(key, pattern))
            rule, expected = next(rules, self.tolerance["default"]), self.values[key]
            assert abs(value - expected) <= rule["abs"] + rule["rel"] * abs(expected), key

    def check_interval(self, prefix, estimate_name, interval):
        self.check(prefix, **{estimate_name: interval.estimate}, ci_low=interval.low, ci_high=interval.high)

    def check_t_test(self, prefix, effect):
        self.check(prefix, t=effect.test.statistic, df=effect.test.df1, p=effect.test.p)
        self.check_interval(prefix, "diff", effect.contrasts[0].interval)

    def check_f_test(self, prefix, test):
        self.check(prefix, F=test.statistic, df1=test.df1, df2=test.df2, p=test.p)

    def check_cells(self, result):
        for cell in result.cells:
            summary = cell.summary
            self.check(
                f"desc.{cell.levels['condition']}", n=summary.n, mean=summary.centre.estimate, sd=summary.sd
            )

    def check_pairs(self, effect):
        assert len(effect.contrasts) == 6
        for contrast in effect.contrasts:
            prefix = f"pairwise.{contrast.later}_vs_{contrast.earlier}"
            self.check(prefix, p=contrast.p, p_holm=contrast.p_holm)
            self.check_interval(prefix, "diff", contrast.interval)

    def check_mixed_model(self, effect):
        self.check_f_test("lmm.omnibus", effect.test)
        for contrast in effect.contrasts[: len(effect.levels) - 1]:
            self.check(f"lmm.coef.{contrast.later}", p=contrast.p)
            self.check_interval(f"lmm.coef.{contrast.later}", "estimate", contrast.interval)


@pytest.mark.parametrize("name", ["two_groups", "two_groups_small"])
def test_two_groups(name):
    oracle = Oracle(name)
    result = oracle.compare("between")
    oracle.check_cells(result)
    oracle.check_t_test("welch", result.effects[0])
    oracle.check_interval("hedges_g", "estimate", result.effects[0].effect_size)


def test_more_groups():
    oracle = Oracle("multi_groups")
    result = oracle.compare("between")
    oracle.check_cells(result)
    oracle.check_f_test("welch_anova", result.effects[0].test)
    oracle.check_pairs(result.effects[0])


def test_crossed_between_factors():
    oracle = Oracle("factorial_2x2")
    result = compare(
        oracle.data, kind="number", between=dict.fromkeys(["factor_a", "factor_b"], ("low", "high"))
    )
    for name, effect in zip(["factor_a", "factor_b", "interaction"], result.effects, strict=True):
        oracle.check(f"type3.{name}", F=effect.test.statistic, p=effect.test.p)
        oracle.check(f"type3.{name}", partial_eta2=effect.effect_size.estimate)
        oracle.check("", df_resid=effect.test.df2)


def test_paired():
    oracle = Oracle("paired")
    [effect] = oracle.compare("within").effects
    oracle.check_t_test("paired_t", effect)
    oracle.check("", n=effect.contrasts[0].n, d_z=effect.effect_size.estimate)


def test_repeated_measures():
    oracle = Oracle("within_3plus")
    [effect] = oracle.compare("within").effects
    oracle.check_f_test("rm_anova_gg", effect.test)
    oracle.check_pairs(effect)


@pytest.mark.parametrize(
    ("name", "role", "prefix"),
    [("repeated_trials", "within", "means_paired_t"), ("repeated_trials_between", "between", "means_welch")],
)
def test_trials_are_averaged_per_participant(name, role, prefix):
    oracle = Oracle(name)
    oracle.check_t_test(prefix, oracle.compare(role).effects[0])


def test_mixed_model_with_drop_out():
    oracle = Oracle("within_missing")
    result = oracle.compare("within")
    oracle.check("", n_participants=result.n, n_obs=sum(cell.summary.n for cell in result.cells))
    oracle.check_mixed_model(result.effects[0])


@pytest.mark.parametrize("name", ["within_singular", "within_3plus"])
def test_mixed_model_on_complete_data(name, monkeypatch):
    # Complete data would go to repeated measures, which leaves these oracles' mixed models out of reach.
    monkeypatch.setattr("analysis.stats._choice._is_simple", lambda sample: False)
    oracle = Oracle(name)
    oracle.check_mixed_model(oracle.compare("within").effects[0])


@pytest.mark.parametrize("name", ["binary_between", "binary_zero_cell"])
def test_two_proportions(name):
    oracle = Oracle(name)
    result = oracle.compare("between", "binary")
    for cell in result.cells:
        centre = cell.summary.centre
        prefix = f"wilson.{cell.levels['condition']}"
        oracle.check(prefix, k=sum(cell.values), n=cell.summary.n, ci_low=centre.low, ci_high=centre.high)
    [effect] = result.effects
    oracle.check("fisher", p=effect.test.p)
    oracle.check_interval("newcombe", "diff", effect.contrasts[0].interval)
    if name == "binary_zero_cell":
        assert effect.effect_size.name == "Cohen h"
    else:
        oracle.check_interval("odds_ratio_conditional", "estimate", effect.effect_size)


def test_paired_proportions():
    oracle = Oracle("binary_paired")
    result = oracle.compare("within", "binary")
    [effect] = result.effects
    oracle.check("", n=result.n, p_exact=effect.test.p)
    assert effect.effect_size.estimate == oracle.values["only_second"] / oracle.values["only_first"]


def test_reliability():
    oracle = Oracle("reliability")
    answers, reverse = oracle.data[oracle.params["items"]].copy(), oracle.params["reverse"]
    answers[reverse] = oracle.params["min"] + oracle.params["max"] - answers[reverse]
    result = reliability(answers)
    alpha = result.alpha
    oracle.check("", n_complete=result.n)
    oracle.check("listwise", alpha=alpha.estimate, alpha_feldt_low=alpha.low, alpha_feldt_high=alpha.high)
    oracle.check("listwise.item_rest", **result.item_rest)
