"""Which questions count as facts about the tester wherever they are asked."""

import pytest

from studies.protocol.questions.demographics import is_demographic


@pytest.mark.parametrize(
    ("key", "text", "is_rating", "expected"),
    [
        ("q1", "How old are you?", False, True),
        ("education", "How far did your education go?", False, True),
        ("education", "The explanations taught you something.", True, False),
        ("age", "How old is this film?", False, False),
        ("q2", "Did the list suit your age?", False, False),
    ],
)
def test_a_key_alone_does_not_make_a_demographic(key, text, is_rating, expected):
    assert is_demographic(key, text, is_rating) == expected
