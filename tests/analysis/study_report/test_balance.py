"""What a factor cannot have affected is tested for balance, and is none of its outcomes."""

import pytest
from scipy import stats

from studies.models import Participant
from studies.protocol import exposure, parsing
from tests.support.designs import CONSENT, OPINION, PICK, block, design, factor, publish
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films")

FRAME = {"key": "frame", "type": "text", "text": "$words"}
FRAMING = factor("framing", "between", "a", "b", words=["One.", "Two."])
BEFORE = {**OPINION, "key": "before"}
ABOUT = {"key": "about", "type": "survey", "questionnaire": "about"}


def to_come(steps, *factors, **sections):
    protocol = parsing.parse(design(steps=[CONSENT, *steps], factors=list(factors), **sections))
    return {
        step: keys for step, keys in exposure.factors_to_come(protocol).items() if keys and step != "consent"
    }


def test_when_each_factor_can_first_act():
    why = factor("why", "within", "off", "on", reasons=[False, True])
    explained = {**PICK, "explain": "$reasons"}
    assert to_come([BEFORE, FRAME, OPINION], FRAMING) == {"before": ["framing"]}
    assert to_come([BEFORE, OPINION], factor("outside", "between", "a", "b")) == {}
    assert to_come([block("why", BEFORE, explained, FRAME)], FRAMING, why) == {"before": ["why"]}
    by_rule = {**PICK, "show_if": [{"factor": "framing", "one_of": ["a"]}]}
    assert to_come([BEFORE, by_rule, OPINION, FRAME], FRAMING) == {"before": ["framing"]}
    assert to_come([PICK, FRAME], FRAMING) == {"pick": ["framing"]}
    assert to_come([PICK, FRAME], FRAMING, recommenders=[{"key": "zz_crowd", "type": "fixed"}]) == {}


@pytest.mark.parametrize("steps", [[ABOUT, BEFORE, FRAME, OPINION], [BEFORE, FRAME, OPINION, ABOUT]])
def test_age_is_no_outcome_wherever_it_is_asked(report, steps):
    study = publish(design(steps=[CONSENT, *steps], factors=[FRAMING], recommenders=[]))
    ages = {"a": [], "b": []}
    for number in range(8):
        visitor, group = Visitor().submit(), Participant.objects.latest("pk").levels["framing"]
        ages[group].append(20 + number + 30 * (group == "b"))
        visitor.finish(age=ages[group][-1], easy=1 + number % 5, gender="man" if group == "a" else "woman")
    page, results = report(study)
    tested = [name for name, each in results["outcomes"].items() if each["comparison"]["effects"]]
    assert (tested, results["choices"]) == (["opinion.ease"], [])
    balance = {each["name"]: each["test"]["p"] for each in results["balance"]}
    assert balance.keys() == {"about.age", "about.gender", "before.ease"}
    assert balance["about.age"] == pytest.approx(stats.ttest_ind(*ages.values(), equal_var=False).pvalue)
    assert balance["about.gender"] == pytest.approx(2 / 70)
    assert [trait["measure"]["name"] for trait in results["traits"]] == ["age"]
    assert "Age by" not in page.text


def test_a_question_is_background_if_marked_and_an_outcome_if_the_plan_tests_it(results_of):
    questions = [
        {"key": "films", "type": "number", "text": "Films a year", "background": True},
        {"key": "age", "type": "number", "text": "How old does the list make you feel?"},
        {"key": "q3", "type": "number", "text": "How old are you?"},
    ]
    sections = {
        "questionnaires": [{"key": "about", "questions": questions}],
        "analysis": {"primary": ["age"]},
    }
    study = publish(design(steps=[CONSENT, FRAME, ABOUT], factors=[FRAMING], recommenders=[], **sections))
    for number in range(4):
        Visitor().finish(films=number, age=number, q3=number)
    results = results_of(study)
    assert list(results["outcomes"]) == ["about.age"]
    assert [each["name"] for each in results["balance"]] == ["about.films", "about.q3"]


@pytest.mark.parametrize(
    ("kind", "more", "is_warned"),
    [("popular", {}, True), ("random", {}, False), ("rerank", {"base": "chance", "goal": "novelty"}, True)],
)
def test_simulated_ratings_are_warned_of_only_if_lists_rest_on_them(results_of, kind, more, is_warned):
    unused = [{"key": "chance", "type": "random"}, {"key": "spare", "type": "popular"}]
    study = publish(
        design(steps=[CONSENT, PICK], recommenders=[{"key": "zz_crowd", "type": kind, **more}, *unused])
    )
    Visitor().finish()
    assert any("simulated ratings" in each for each in results_of(study)["cautions"]) == is_warned
