import pytest

from studies.protocol import parsing
from studies.protocol.questions import LIBRARY
from surveys import scoring
from tests.support.designs import design


@pytest.mark.parametrize(
    ("answers", "expected"),
    [({"easy": 5, "hard": 1}, 5), ({"easy": 4, "hard": 5}, 2.5), ({"easy": None, "hard": 2}, 4), ({}, None)],
)
def test_a_score_is_the_mean_of_answered_questions_after_reversing(answers, expected):
    [score] = scoring.scores(parsing.parse(design()).questionnaires[1], answers)
    assert score.value == expected


@pytest.mark.parametrize("name", ["trust", "novelty", "serendipity"])
def test_library_entries_are_defined_scales_that_admit_they_are_unvalidated(name):
    entry = LIBRARY[name]
    [construct] = entry.constructs
    assert construct.definition
    assert "model-written and not yet validated" in construct.origin
    assert 3 <= len(entry.scale(name)) <= 5
    assert {question.reversed for question in entry.questions} == {True, False}
