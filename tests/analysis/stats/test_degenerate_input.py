"""Thin, constant or faulty data give a reason, never an exception, a warning from NumPy or a NaN."""

import itertools
import json
import math
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from analysis import stats
from analysis.stats import Interval, NotEstimable, Summary, Test, compare, describe, holm, reliability

pytestmark = pytest.mark.filterwarnings("error")

ARMS = {"arm": ["a", "b"]}
THREE_ARMS = {"arm": ["a", "b", "c"]}


def groups(**values):
    rows = [(f"{arm}{i}", arm, value) for arm, group in values.items() for i, value in enumerate(group)]
    return pd.DataFrame(rows, columns=["participant", "arm", "value"])


def repeated(*people):
    rows = [(i, arm, value) for i, row in enumerate(people) for arm, value in zip("abc", row, strict=False)]
    return pd.DataFrame(rows, columns=["participant", "arm", "value"])


def assert_plain(result):
    """json would let NumPy's float through, as a subclass of float."""
    pending = [asdict(result)]
    json.dumps(pending, allow_nan=False)
    while pending:
        value = pending.pop()
        assert type(value) in (dict, list, str, int, float, bool, type(None))
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value


@pytest.mark.parametrize(
    ("table", "kind", "role", "reason"),
    [
        (groups(), "number", "between", "fewer than two levels of arm"),
        (groups(a=[1, 2]), "time", "between", "fewer than two levels of arm"),
        (groups(a=[1, 2], b=[3]), "number", "between", "only one person has a value for b"),
        (groups(a=[0.1] * 3, b=[0.7] * 3), "number", "between", "do not vary"),
        (groups(a=[1, 1], b=[1, 1]), "binary", "between", "same outcome"),
        (repeated((0.1, 0.2), (0.2, 0.3), (0.7, 0.8)), "number", "within", "same for everyone"),
        (repeated((1, 2), (2, 3), (7, 8), (4, None)), "number", "within", "same for everyone"),
        (repeated((1, 3), (2, None), (4, None)), "number", "within", "one person alone"),
        (repeated((1, 1), (0, 0)), "binary", "within", "nobody's outcome differed"),
    ],
)
def test_an_effect_that_cannot_be_estimated_says_why(table, kind, role, reason):
    result = compare(table, kind=kind, **{role: ARMS})
    [effect] = result.effects
    assert reason in effect.test.reason
    assert (effect.effect_size, effect.contrasts, len(effect.levels)) == (None, [], 2)
    assert sum(cell.summary.n for cell in result.cells) == table["value"].count()


def test_no_factors_gives_only_the_overall_summary():
    result = compare(groups(a=[1, 2, 6]), kind="number")
    assert (result.overall, result.cells, result.effects) == (describe([1, 2, 6], "number"), [], [])


def test_an_empty_level_is_left_out_of_the_tests():
    table = groups(a=[1, 2, 4], c=[3, 5, 9])
    result = compare(table, kind="number", between=THREE_ARMS)
    [effect], [expected] = result.effects, compare(table, kind="number", between={"arm": ["a", "c"]}).effects
    assert (effect.test, effect.contrasts) == (expected.test, expected.contrasts)
    assert [cell.summary.n for cell in effect.levels] == [3, 0, 3]
    assert "level b of arm" in result.warnings[0]


def test_a_factor_with_one_level_left_does_not_stop_the_others():
    table = groups(a=[1, 2, 4], b=[3, 5, 9]).assign(wave="2")
    arm, wave, both = compare(table, kind="number", between=ARMS, within={"wave": ["1", "2"]}).effects
    assert arm.test.method == "Welch t test"
    assert wave.test == both.test == NotEstimable("fewer than two levels of wave have data")


@pytest.mark.parametrize("kind", ["number", "binary"])
def test_an_empty_cell_leaves_the_descriptives(kind):
    table = groups(a=[1, 0, 1, 0], b=[0, 1]).assign(site=list("xxyyxx"))
    result = compare(table, kind=kind, between=ARMS | {"site": ["x", "y"]})
    assert {effect.test for effect in result.effects} == {NotEstimable("nobody has a value for b with y")}
    assert [cell.summary.n for cell in result.cells] == [2, 2, 2, 0]


def test_a_pair_without_variance_still_counts_in_holms_family():
    result = compare(groups(a=[5, 5, 5], b=[4, 4, 4], c=[1, 2, 1, 2]), kind="number", between=THREE_ARMS)
    [effect] = result.effects
    assert isinstance(effect.test, NotEstimable)
    assert [(contrast.earlier, contrast.later) for contrast in effect.contrasts] == [("a", "c"), ("b", "c")]
    assert effect.contrasts[0].p_holm == pytest.approx(3 * effect.contrasts[0].p)
    assert "a and b" in result.warnings[0]


def test_faulty_rows_are_left_out_with_a_warning():
    table = groups(a=[1, 2, 0, math.inf, None, 7], b=[3, 5, 8, 9], z=[4])
    table.loc[table["value"].isin([7, 9]), "participant"] = "in both"
    result = compare(table, kind="time", between=ARMS)
    assert result.n == 5
    assert result.warnings == [
        "2 values were left out: not a finite time above zero.",
        "1 value was left out: not in any condition of the design.",
        "2 values were left out: the participant is in several groups.",
    ]


@pytest.mark.parametrize("dtype", [bool, object, "boolean", "Int64"])
def test_any_numeric_column_will_do(dtype):
    table = groups(a=[True, False, False], b=[True, True, False]).astype({"value": dtype, "arm": "category"})
    result = compare(table, kind="binary", between=ARMS)
    assert [cell.values for cell in result.cells] == [[1, 0, 0], [1, 1, 0]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "count"}, "kind must be"),
        ({"kind": "number", "between": {"site": ["x"]}}, "no column 'site'"),
        ({"kind": "number", "between": ARMS, "within": ARMS}, "two roles"),
        ({"kind": "number", "between": {"arm": ["a", "a"]}}, "twice"),
    ],
)
def test_a_wrong_call_raises(arguments, message):
    with pytest.raises(ValueError, match=message):
        compare(groups(a=[1]), **arguments)


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e7)])
def test_the_robust_test_does_not_depend_on_the_unit(unit, offset):
    table = repeated((3, 5, 9), (5, 6, None), (4, 4, 8), (6, 9, 14), (None, 5, 6))
    moved = table.assign(value=table["value"] * unit + offset)
    first, second = (
        compare(each, kind="number", within=THREE_ARMS).effects[0].test for each in (table, moved)
    )
    assert (second.statistic, second.df2) == pytest.approx((first.statistic, first.df2), rel=1e-5)


def test_items_that_explain_every_value_give_no_mixed_model():
    """Six values fit three groups and four items exactly, so no variance is left to test against."""
    table = groups(a=[3, 0], b=[3, 2], c=[3, 1]).assign(item=[0, 3, 2, 4, 2, 3])
    assert "did not converge" in stats.mixed_model(table, between=THREE_ARMS, item="item").reason
    result = compare(table, kind="number", between=THREE_ARMS, item="item")
    assert (result.method, "cannot be fitted" in result.warnings[0]) == ("Welch ANOVA", True)


def test_a_search_that_runs_into_a_singular_matrix_gives_a_reason():
    cells = itertools.product([1, 2], "ab", "xy")
    table = pd.DataFrame(cells, columns=["participant", "arm", "site"])
    table = table.assign(item=[1, 0, 5, 2, 1, 5, 0, 1], value=[0] * 7 + [1])
    result = stats.mixed_model(table, within=ARMS | {"site": ["x", "y"]}, item="item", slopes=False)
    assert "did not converge" in result.reason


@pytest.mark.parametrize("n", [200, 1000])
def test_kappa_has_no_interval_if_one_rater_never_varies(n):
    """It is then zero whatever the other does."""
    result = stats.cohen_kappa(pd.DataFrame({"first": 0, "second": [1] + [0] * (n - 1)}))
    assert result.kappa == Interval(pytest.approx(0, abs=1e-9), None, None)


def test_describe_with_little_data():
    assert describe([], "time") == Summary(0, None, None, None)
    assert describe([3], "number") == Summary(1, Interval(3, None, None), None, 3)
    assert describe([3, 3], "number") == Summary(2, Interval(3, None, None), 0, 3)
    assert describe([1, 1, 1], "binary").centre.high == 1


def test_holm_takes_nothing_but_p_values():
    assert holm([]) == []
    with pytest.raises(ValueError, match="between 0 and 1"):
        holm([0.1, math.nan])


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ({}, "two questions"),
        ({"q1": [1, 2, 3]}, "two questions"),
        ({"q1": [1, 2, 3], "q2": [1, None, 2]}, "three people"),
        ({"q1": [1, 2, 3], "q2": [3, 2, 1]}, "same total"),
    ],
)
def test_reliability_that_cannot_be_estimated(answers, reason):
    assert reason in reliability(pd.DataFrame(answers)).reason


def test_a_constant_question_has_no_item_rest_correlation():
    result = reliability(pd.DataFrame({"q1": [1, 2, 4], "q2": [2, 2, 5], "q3": [3, 3, 3]}))
    assert result.item_rest["q3"] is None
    assert_plain(result)


@st.composite
def studies(draw):
    """Few distinct values, so that ties, constant cells and perfect fits are common."""
    kind = draw(st.sampled_from(["number", "binary", "time", "ordinal"]))
    level_counts = st.lists(st.sampled_from([2, 3, 2, 1]), max_size=2)
    between = {f"between {i}": list("abc"[:count]) for i, count in enumerate(draw(level_counts))}
    within = {f"{i}-within": list("abc"[:count]) for i, count in enumerate(draw(level_counts))}
    usual = st.floats(0, 1) if kind == "binary" else st.floats(0, 100)
    pool = [0.0, 1.0, *draw(st.lists(usual | st.floats(), max_size=4))]
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    missing, trials = draw(st.sampled_from([0, 0.1, 0.6])), draw(st.integers(1, 2))
    rows = [
        (f"{group}{person}", *group, *condition, rng.choice(pool))
        for group in itertools.product(*between.values())
        for person in range(draw(st.sampled_from([3, 2, 5, 1, 4, 0])))
        for condition in itertools.product(*within.values())
        for _ in range(trials)
        if rng.random() >= missing
    ]
    table = pd.DataFrame(rows, columns=["participant", *between, *within, "value"])
    columns = {"item": [1, 2, 3, 4], "period": [1, 2, 3], "weight": [1, 2, 0], "age": [20, 31, 45, np.nan]}
    columns |= {"event": [1, 1, 0]} if kind == "time" else {}
    design = {"kind": kind, "between": between, "within": within}
    for name in draw(st.lists(st.sampled_from(sorted(columns)), unique=True, max_size=2)):
        table[name] = rng.choice(columns[name], len(table))
        design |= {"covariates": [name]} if name == "age" else {name: name}
    for factor, levels in list((between | within).items())[:1]:
        weights = [stats.Weights("ends", factor, {levels[0]: -1, levels[-1]: 1})] * (len(levels) > 1)
        design |= {
            "contrasts": weights,
            "equivalence": {factor: 0.5},
            "waves": factor if factor in within else None,
        }
    return table, design


@seed(1)
@settings(max_examples=150, deadline=None, database=None, phases=[Phase.generate])
@given(studies())
def test_any_small_table_gives_plain_and_coherent_output(study):
    table, design = study
    result = compare(table, **design)
    assert_plain(result)
    factors = [*design["between"], *design["within"]]
    assert [effect.factors for effect in result.effects[: len(factors)]] == [[factor] for factor in factors]
    for effect in result.effects:
        if isinstance(effect.test, Test):
            assert 0 <= effect.test.p <= 1
        for contrast in effect.contrasts:
            assert 0 <= contrast.p <= contrast.p_holm <= 1
            for bounded in (contrast.interval, contrast.effect_size):
                assert (
                    not bounded
                    or bounded.low is bounded.high is None
                    or bounded.low <= bounded.estimate <= bounded.high
                )


@seed(1)
@settings(max_examples=15, deadline=None, database=None, phases=[Phase.generate])
@given(st.integers(0, 14), st.lists(st.floats(), max_size=2), st.integers(0, 2**16))
def test_any_answers_give_plain_output(people, odd, number):
    values = np.random.default_rng(number).choice([1, 2, 5] * 4 + odd, (people, 4))
    answers = pd.DataFrame(values, columns=["value", "q2", "q3", "q4"])
    table = answers.assign(participant=np.arange(people), arm=np.resize(["a", "b"], people))
    twice = table.assign(participant=table["participant"] // 2)
    for result in (
        reliability(answers),
        stats.factor_analysis(answers, {"one": ["value", "q2"], "two": ["q3", "q4"]}),
        stats.mediate(table, between=ARMS, mediators=["q2"], covariates=["q3"], resamples=100),
        stats.mediate(twice, within=ARMS, mediators=["q2"], resamples=100),
        stats.correlate(table, "q2", "q3"),
        stats.correlate(twice, "q2", "q3", within=True),
        stats.independence(table["q2"], table["arm"]),
        stats.cohen_kappa(answers[["q2", "q3"]]),
        stats.mixed_model(twice, within=ARMS, item="q2"),
    ):
        for each in result if isinstance(result, list) else [result]:
            assert_plain(each)


def test_a_contrast_never_takes_times_that_were_cut_off_for_finished():
    """Nobody in b finishes, so its hazard ratio is zero, and the limit of 60 says nothing of its mean."""
    table = groups(a=[10, 14, 20, 31], b=[60, 60, 60, 60]).assign(finished=[1] * 4 + [0] * 4)
    contrast = stats.Weights("b against a", "arm", {"a": -1, "b": 1})
    result = compare(table, kind="time", between=ARMS, event="finished", contrasts=[contrast])
    assert result.method == result.effects[0].test.method == "Log-rank test"
    assert result.planned[0].test == NotEstimable("the Cox model cannot be fitted")
