"""The problems that block publishing, and the advice that does not."""

import pytest

from core.schema.problems import describe
from studies.protocol import parsing
from studies.protocol.checks import draft_checks
from studies.protocol.references import Installation
from tests.support.designs import (
    CONSENT,
    OPINION,
    PICK,
    SCREENER,
    TASTES,
    block,
    design,
    factor,
    mixed_design,
    quota,
)

HERE = Installation({"films": lambda: [{"genres": ["Comedy"], "year": 1990}] * 4})
EASE = {"key": "ease", "type": "likert", "text": "Easy."}
WITHIN = factor("look", "within", "a", "b", size=[3, 5])


def problems(document, earlier=()):
    blocking = draft_checks.blocking(parsing.parse(document), HERE, [parsing.parse(each) for each in earlier])
    return [describe(problem, "", {}) for problem in blocking]


def with_question(**changes):
    document = design()
    document["questionnaires"][1]["questions"][0].update(changes)
    return document


def test_sound_designs_have_no_problems():
    assert problems(design()) == problems(mixed_design()) == []


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (design(catalogue="flims"), "catalogue: there is no catalogue called 'flims'; did you mean 'films'?"),
        (design(steps=[]), "steps: the study has no steps."),
        (design(steps=[CONSENT, PICK, PICK]), "steps[2].key: the key 'pick' is used twice."),
        (design(steps=[CONSENT, PICK, SCREENER]), "steps[1]: a study opens with"),
        (
            design(steps=[CONSENT, {**PICK, "recommender": ""}]),
            "steps[1].recommender: no recommender is chosen.",
        ),
        (design(steps=[CONSENT, {**PICK, "length": "$size"}]), "steps[1].length: no level sets $size"),
        (design(steps=[CONSENT, {**TASTES, "min_items": 9}]), "the catalogue has only 4 items"),
        (design(factors=[WITHIN]), "'look' is a within factor, but no block repeats for it"),
        (
            design(factors=[WITHIN], steps=[CONSENT, {**PICK, "length": "$size"}, block("look", OPINION)]),
            "$size has a value only in a block that repeats for 'look'",
        ),
        (
            design(
                factors=[factor("f", "between", "a", n=["lots"])], steps=[CONSENT, {**PICK, "length": "$n"}]
            ),
            "steps[1].length: when $n is 'lots': 'lots' is not a whole number.",
        ),
        (
            design(
                factors=[factor("f", "between", "a", r=["x"])], steps=[CONSENT, {**PICK, "recommender": "$r"}]
            ),
            "when $r is 'x': there is no recommender called 'x'",
        ),
        (
            design(factors=[factor("f", "between", "a", t=["Hi"])], steps=[{**CONSENT, "text": "$t"}]),
            "steps[0].text: this step comes before a tester has a condition.",
        ),
        (
            design(steps=[CONSENT, {**PICK, "correct": [{"attribute": "genres", "contains": "Comdy"}]}]),
            "no item in the catalogue meets this answer key",
        ),
        (
            design(recruitment={"quotas": [quota("q", 1, gender="women")]}),
            "no option 'women'; did you mean 'woman'?",
        ),
        (design(recruitment={"quotas": [quota("q", 1, easy=(1, 2))]}), "no screener question called 'easy'"),
        (design(recruitment={"quotas": [quota("q", 1, age=(40, 30))]}), "min (40) is above max (30)"),
        (design(analysis={"primary": ["pick.correct"]}), "there is no outcome called 'pick.correct'"),
        (design(analysis={"primary": ["age"]}), "there is no outcome called 'age'"),
        (
            design(
                recommenders=[{"key": "zz_crowd", "type": "rerank", "base": "zz_crowd", "goal": "novelty"}]
            ),
            "ends up building on itself",
        ),
        (design(factors=[factor(f"f{n}", "between", *"abcd") for n in range(5)]), "1,024 conditions"),
        (with_question(points=7), "must have the same number of points"),
        (with_question(construct="eas"), "did you mean 'ease'?"),
        (with_question(labels=["a", "b", "c"]), "give 5 labels"),
        (with_question(key="age"), "the key 'age' also appears with type 'number'"),
    ],
)
def test_a_broken_design_parses_but_cannot_be_published(document, expected):
    [message] = problems(document)
    assert expected in message


def test_a_key_keeps_its_meaning_across_versions_but_its_wording_may_change():
    assert problems(with_question(text="Simple."), [design()]) == []
    [message] = problems(with_question(reversed=True), [design()])
    assert "the key 'easy' was published with reversed False" in message
    [message] = problems(with_question(labels=["Strongly agree", "Strongly disagree"]), [design()])
    assert "was published with 'Strongly agree' at point 5" in message
    [message] = problems(
        design(questionnaires=[{"key": "q", "questions": [EASE]}], steps=[CONSENT]), [design()]
    )
    assert "the key 'ease' was published with type 'construct'" in message


def test_advice_names_a_single_level_and_conditions_that_resolve_to_the_same_pages():
    factors = [factor("size", "between", "a", "b", "c", length=["5", "8", "05"]), factor("f", "between", "x")]
    document = design(factors=factors, steps=[CONSENT, {**PICK, "length": "$length"}])
    single, same = (problem.message for problem in draft_checks.advice(parsing.parse(document)))
    assert "'f' has only one level" in single
    assert "the conditions “a” and “c” look the same" in same


def test_advice_covers_a_factor_that_changes_nothing_and_a_recommender_without_ratings():
    document = design(
        factors=[factor("f", "between", "a", "b")], steps=[CONSENT, {**PICK, "recommender": "zz_near"}]
    )
    same, cold = (problem.message for problem in draft_checks.advice(parsing.parse(document)))
    assert "look the same" in same
    assert "'zz_near' needs ratings" in cold


def test_advice_covers_a_variable_inside_a_text_and_an_outcome_that_no_factor_reaches():
    pick = {**PICK, "length": "$size", "prompt": "You have $size films and $5."}
    steps = [CONSENT, block("look", pick), OPINION]
    document = design(factors=[WITHIN], steps=steps, analysis={"primary": ["ease", "pick.seconds"]})
    literal, untested = (problem.message for problem in draft_checks.advice(parsing.parse(document)))
    assert "testers will see $size" in literal
    assert "'ease' is measured outside every block" in untested


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ({"covariates": ["agee"]}, "'agee'"),
        (
            {
                "contrasts": [
                    {"key": "c", "outcome": "ease", "factor": "algorithm", "weights": {"zz_a": -1, "x": 1}}
                ]
            },
            "no level 'x'",
        ),
        (
            {"equivalence": [{"outcome": "pick.completed", "factor": "algorithm", "bound": 5}]},
            "a share such as",
        ),
        (
            {"mediation": [{"key": "m", "factor": "algorithm", "through": ["ease"], "outcome": "ease"}]},
            "different measures",
        ),
        (
            {"mediation": [{"key": "m", "factor": "explanation", "through": ["age"], "outcome": "ease"}]},
            "'age'",
        ),
        ({"weight_to_quotas": True}, "no quotas"),
    ],
)
def test_an_analysis_plan_must_fit_the_design(plan, expected):
    [problem] = problems(mixed_design(analysis=plan))
    assert expected in problem


@pytest.mark.parametrize("kind", ["between", "within"])
@pytest.mark.parametrize("variable", ["source", "other"])
def test_two_factors_with_one_key_are_reported(kind, variable):
    document = mixed_design()
    document["factors"].append(factor("algorithm", kind, "x", "y", **{variable: ["zz_crowd", "zz_near"]}))
    assert any("the key 'algorithm' is used twice" in problem for problem in problems(document))
