import pytest

from surveys.models import Answer
from tests.support.designs import CONSENT, OPINION, design, publish
from tests.support.visitor import Visitor

OPTIONS = [{"key": "007", "text": "Bond"}, {"key": "no", "text": "No"}]


def ask(**question):
    page = {"key": "opinion", "questions": [{"key": "q", "text": "Well?", **question}]}
    publish(design(questionnaires=[page], steps=[CONSENT, OPINION]))
    return Visitor().submit()


@pytest.mark.parametrize(
    ("question", "sent", "stored"),
    [
        ({"type": "likert", "points": 11}, "11", 11),
        ({"type": "choice", "options": OPTIONS}, "007", "007"),
        ({"type": "number"}, "0", 0),
        ({"type": "number"}, "-2.50", -2.5),
        ({"type": "number"}, " 2,5", 2.5),
        ({"type": "number"}, "0,125", 0.125),
        ({"type": "text"}, "12", "12"),
        ({"type": "text"}, "null", "null"),
        ({"type": "text", "max_length": 5}, "é\r\n日本😀", "é\n日本😀"),
    ],
)
def test_an_answer_is_stored_raw(films, question, sent, stored):
    ask(**question).submit(q=sent)
    answer = Answer.objects.get()
    assert (answer.value, type(answer.value), answer.missing_reason) == (stored, type(stored), "")


@pytest.mark.parametrize(
    "question", [{"type": t} for t in ("likert", "number", "text")] + [{"type": "choice", "options": OPTIONS}]
)
@pytest.mark.parametrize("required", [True, False])
def test_no_answer_is_refused_or_stored_as_skipped(films, question, required):
    visitor = ask(**question, required=required).submit(q="")
    assert visitor.status == (422 if required else 302)
    assert list(Answer.objects.values_list("value", "missing_reason")) == (
        [] if required else [(None, "skipped")]
    )


@pytest.mark.parametrize(
    ("whole", "sent", "message"),
    [
        (True, "1.5", "Enter a whole number"),
        (False, "ten", "Enter a number"),
        (False, "1,000", "Leave out the comma"),
        (False, "9" * 400, "Enter a number"),
    ],
)
def test_a_doubtful_number_is_refused_even_where_optional(films, whole, sent, message):
    assert message in ask(type="number", whole=whole, required=False).submit(q=sent).text


def test_a_question_s_key_cannot_pass_for_a_part_of_the_form(films):
    assert not ask(type="text", key="errors").page.select(".errors")
