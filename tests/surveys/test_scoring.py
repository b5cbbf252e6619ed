import csv
from statistics import fmean, median

import pytest

from analysis.data.dataset import Dataset
from core.errors import InputError
from studies.protocol import parsing
from studies.protocol.questions.questionnaires import LIBRARY, Questionnaire
from surveys import scoring
from tests.support.designs import OPINION, design, publish
from tests.support.visitor import Visitor


@pytest.mark.parametrize(
    ("answers", "expected"),
    [({"easy": 5, "hard": 1}, 5), ({"easy": 4, "hard": 5}, 2.5), ({"easy": None, "hard": 2}, 4), ({}, None)],
)
def test_a_score_is_the_mean_of_answered_questions_after_reversing(answers, expected):
    [score] = scoring.scores(parsing.parse(design()).questionnaires[1], answers)
    assert score.value == expected


def scored(answers, **page):
    questionnaire = Questionnaire.model_validate({"key": "q", **page})
    assert list(questionnaire.problems()) == []
    return {score.construct: score.value for score in scoring.scores(questionnaire.with_library(), answers)}


@pytest.mark.parametrize(
    ("answers", "total", "high"), [((5, 1, 2), 12, 1), ((4, None, 3), 10.5, 0), ((4, None, None), None, None)]
)
def test_a_sum_is_prorated_needs_its_fewest_answers_and_feeds_a_threshold(answers, total, high):
    questions = [
        {"key": key, "type": "likert", "points": 5, "construct": "c", "reversed": key == "y"} for key in "xyz"
    ]
    construct, derived = (
        {"key": "c", "method": "sum", "min_answered": 2},
        {"key": "high", "when": [{"question": "c", "min": 12}]},
    )
    found = scored(
        dict(zip("xyz", answers, strict=True)), questions=questions, constructs=[construct], derived=[derived]
    )
    assert found == {"c": total, "high": high}


@pytest.mark.parametrize(
    ("preset", "line", "answers", "expected"),
    [
        ("sus", "s", [5, 1, 4, 2, 3, 3, 5, 2, 1, 4], {"i": 2.5 * (4 + 4 + 3 + 3 + 2 + 2 + 4 + 3 + 0 + 1)}),
        ("sus", "s", [5] * 9 + [None], {"i": None}),
        ("umux_lite", "s", [7, 4], {"i": (6 + 3) / 12 * 100}),
        ("ueq_s", "a | b", [7, 7, 6, 6, 1, 2, 3, 4], {"i": 0.5, "i_pragmatic": 2.5, "i_hedonic": -1.5}),
        ("nasa_tlx", "q | a | b", [0, 100, 55, 20, 35, 90], {"i": 50}),
    ],
)
def test_the_presets_score_by_their_published_formulas(preset, line, answers, expected):
    given = {f"i_{number}": answer for number, answer in enumerate(answers, 1)}
    assert (
        scored(given, instruments=[{"key": "i", "preset": preset, "wording": [line] * len(answers)}])
        == expected
    )


def test_the_sus_preset_gives_a_real_survey_its_authors_mean(reference, films):
    header, *people = csv.reader((reference / "data/exports/google_forms_sus.csv").read_text().splitlines())
    labels = ["Strongly Disagree", "Disagree", "Neutral", "Agree", "Strongly Agree"]
    page = {
        "key": "opinion",
        "instruments": [{"key": "sus", "preset": "sus", "wording": header[1:], "labels": labels}],
    }
    study = publish(design(questionnaires=[page], steps=[OPINION], recommenders=[]))
    for _, *words in people:
        Visitor().submit(**{f"sus_{number}": labels.index(word) + 1 for number, word in enumerate(words, 1)})
    values = [row["value"] for row in Dataset(study, "live").scores()]
    assert (len(values), fmean(values), median(values)) == (10, 68.75, 70)


def test_an_instrument_with_the_wrong_lines_is_not_published(films):
    page = {"key": "opinion", "instruments": [{"key": "u", "preset": "ueq_s", "wording": ["dull"]}]}
    with pytest.raises(InputError, match=r"(?s)UEQ-S has 8 lines, not 1.*write 'dull' as NEGATIVE"):
        publish(design(questionnaires=[page], steps=[OPINION]))


def test_library_entries_are_defined_scales_that_admit_they_are_unvalidated():
    assert len(LIBRARY) == 12 + 9 + 1
    for name, entry in LIBRARY.items():
        assert "model-written and not yet validated" in entry.introduction
        assert [problem for _, part in entry.parts() for problem in part.problems()] == []
        for construct in entry.constructs:
            assert construct.definition
            assert "model-written and not yet validated" in construct.origin
            assert 3 <= len(entry.scale(name)) <= 5
            assert {question.reversed for question in entry.questions} == {True, False}
