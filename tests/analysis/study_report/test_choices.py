"""The tests of choices and rankings, as statistics and in a study's report."""

from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats import NotEstimable
from analysis.stats.comparison.categorical import compare_choices, compare_options
from studies.models import Participant
from studies.protocol import parsing
from studies.protocol.references import Installation, References
from studyplatform.simulation.run import simulate
from tests.support.designs import CONSENT, block, design, factor, publish
from tests.support.visitor import Visitor

OPTIONS = ["a", "b", "c"]
GROUPS = {"group": ["x", "y"]}


def between(x, y):
    groups = ["x"] * len(x) + ["y"] * len(y)
    return pd.DataFrame({"participant": range(len(groups)), "group": groups, "value": [*x, *y]})


def p_of(table, kind="category", **roles):
    return compare_choices(table, kind=kind, options=OPTIONS, **roles).effects[0].test.p


def test_a_full_table_gets_pearson_s_test():
    table = between("a" * 30 + "b" * 20 + "c" * 10, "a" * 15 + "b" * 25 + "c" * 20)
    expected = stats.chi2_contingency([[30, 20, 10], [15, 25, 20]]).pvalue
    assert p_of(table, between=GROUPS) == pytest.approx(expected)


def test_a_sparse_table_gets_an_exact_test():
    tables = [each for each in product(range(5), range(4), range(4)) if sum(each) == 5]
    chances = stats.multivariate_hypergeom.pmf(tables, [4, 3, 3], 5)
    expected = chances[chances <= chances[tables.index((4, 1, 0))] * 1.0001].sum()
    assert p_of(between("aaaab", "bbccc"), between=GROUPS) == pytest.approx(expected)


def test_two_options_within_people_get_mcnemar_s_exact_test():
    table = between("aaaaaaaab", "bbbbbbbaa").assign(participant=[*range(9)] * 2)
    assert p_of(table, within=GROUPS) == pytest.approx(stats.binomtest(7, 8).pvalue)


def test_rankings_between_groups_agree_with_listing_every_split():
    rankings = [list(each) for each in ("abc", "abc", "acb", "bac", "cba", "bca", "cab", "cba", "bac")]
    places = np.array([[each.index(option) for option in OPTIONS] for each in rankings])

    def statistic(first):
        x, y = places[list(first)], np.delete(places, first, axis=0)
        return ((x.mean(0) - y.mean(0)) ** 2).sum() / (x.var(0, ddof=1) / 4 + y.var(0, ddof=1) / 5).sum()

    exact = np.mean([statistic(each) >= statistic(range(4)) - 1e-9 for each in combinations(range(9), 4)])
    assert p_of(between(rankings[:4], rankings[4:]), "ranking", between=GROUPS) == pytest.approx(
        exact, rel=0.2
    )


def test_options_against_each_other_agree_with_friedman_s_exact_test():
    rankings = [list(each) for each in ("abc", "abc", "acb", "bac")]
    totals = np.array(list(product(permutations(range(3)), repeat=4))).sum(axis=1)
    exact = ((totals**2).sum(axis=1) >= 1 + 4**2 + 7**2).mean()
    test = compare_options(between(rankings, []), kind="ranking", options=OPTIONS)
    assert test.p == pytest.approx(exact, rel=0.2)


def test_repeating_each_person_s_answer_adds_no_evidence():
    table = between("aaab", "bbcc")
    many = pd.concat([table] * 20, ignore_index=True)
    assert p_of(many, between=GROUPS) == p_of(pd.concat([table] * 2), between=GROUPS) > 0.05


def test_each_term_of_a_mixed_design_finds_only_its_own_effect():
    rows = [
        (person, group, level, "c" if person % 5 == 0 else "ab"[(group == "x") == (level == "1")])
        for person, group in enumerate("x" * 10 + "y" * 10)
        for level in "12"
    ]
    table = pd.DataFrame(rows, columns=["participant", "group", "level", "value"])
    result = compare_choices(table, kind="category", options=OPTIONS, between=GROUPS, within={"level": "12"})
    assert [effect.test.p < 0.01 for effect in result.effects] == [False, False, True]


@pytest.mark.parametrize(("x", "y"), [("aaa", "aaa"), ("abc", ""), ("", ""), ([None], [None])])
def test_answers_that_cannot_be_compared_are_not_estimable(x, y):
    result = compare_choices(between(x, y), kind="category", options=OPTIONS, between=GROUPS)
    assert isinstance(result.effects[0].test, NotEstimable)


ASK = {"key": "ask", "type": "survey", "questionnaire": "ask"}
QUESTIONS = [
    {"key": key, "type": kind, "text": text, "options": [{"key": k, "text": k.upper()} for k in OPTIONS]}
    for key, kind, text in (
        ("best", "choice", "Best"),
        ("used", "multiple", "Used"),
        ("order", "ranking", "Order"),
    )
]


def asking(steps, factors, primary, questions=QUESTIONS):
    questionnaires = [{"key": "ask", "questions": questions}]
    sections = {"questionnaires": questionnaires, "analysis": {"primary": primary}, "recommenders": []}
    return design(steps=[CONSENT, *steps], factors=factors, **sections)


@pytest.mark.usefixtures("films")
def test_a_primary_choice_is_a_finding_and_joins_holm_s_family(report):
    document = asking([ASK], [factor("group", "between", "x", "y")], ["best", "used"], QUESTIONS[:2])
    offered = References(parsing.parse(document), Installation()).offered("outcome", ())
    assert list(offered) == ["best", "used"]
    study = publish(document)
    for number in range(12):
        visitor, group = Visitor().submit(), Participant.objects.latest("pk").levels["group"]
        visitor.submit(best="a" if group == "x" else "b", used=OPTIONS[: 1 + number // 2 % 3])
    page, results = report(study)
    best, used = results["choices"]
    assert (results["holm_family_size"], used["p_holm"]) == (2, {"group": 1})
    assert best["p_holm"]["group"] == pytest.approx(2 * stats.fisher_exact([[6, 0], [0, 6]]).pvalue)
    assert (
        "“B” was chosen more often with “y” than with “x”: 100.0 points" in page.select_one(".finding").text
    )
    assert not any("No tester has had a version" in each for each in results["cautions"])


@pytest.mark.usefixtures("films")
def test_a_choice_is_tested_within_testers_and_over_waves(report):
    steps = [
        block("w", ASK),
        {"key": "later", "type": "wave"},
        {**block("w", {**ASK, "key": "again"}), "key": "more"},
    ]
    study = publish(asking(steps, [factor("w", "within", "x", "y")], ["waves.best"], QUESTIONS[:1]))
    simulate(study, 8)
    page, results = report(study, "simulated")
    terms = {c["name"]: [e["factors"] for e in c["comparison"]["effects"]] for c in results["choices"]}
    over_waves = [["w"], ["wave number"], ["w", "wave number"]]
    assert terms == {"waves.best": over_waves, "ask.best": [["w"]], "again.best": [["w"]]}
    assert (results["holm_family_size"], bool(page.find(id="waves.best"))) == (2, True)


@pytest.mark.usefixtures("films")
def test_a_last_question_on_the_favourite_tests_its_options(report):
    study = publish(asking([ASK], [], ["best"], QUESTIONS[:1]))
    for _ in range(7):
        Visitor().submit().submit(best="c")
    page, results = report(study)
    assert results["choices"][0]["p_holm"]["answer option"] == pytest.approx(3 / 3**7, abs=0.001)
    assert "“C” was chosen more often than “A”" in page.select_one(".finding").text
