"""What a choice task records."""

import pytest

from studies.models import Judgement, Visit
from tests.support.designs import CONSENT, PICK, design, publish
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films", "time")

COMEDY = [{"attribute": "genres", "contains": "comedy"}]


def start(**settings):
    publish(design(steps=[CONSENT, {**PICK, "length": 20, **settings}]))
    return Visitor().submit()


def task():
    visit = Visit.objects.get(step="pick")
    return visit.outcome, visit.correct, visit.solvable


def item_that(visitor, is_comedy):
    cards = visitor.page.select(".choice")
    return next(
        card.input["value"] for card in cards if ("Comedy" in card.select_one(".hint").text) == is_comedy
    )


@pytest.mark.parametrize("is_comedy", [True, False])
def test_a_choice_is_marked_against_the_answer_key(is_comedy):
    visitor = start(correct=COMEDY)
    item = item_that(visitor, is_comedy)
    visitor.submit(item=item)
    assert task() == ("completed", is_comedy, True)
    assert Judgement.objects.get().impression.item.key == item


def test_without_an_answer_key_correctness_is_undefined():
    start().submit()
    assert task() == ("completed", None, None)


def test_a_list_with_no_right_item_is_marked_unsolvable(films):
    least_known = films.items.order_by("rater_count").first()
    start(correct=[{"attribute": "id", "one_of": [least_known.key]}]).submit()
    assert task() == ("completed", False, False)


def test_giving_up_is_a_failure_even_with_a_right_item_selected():
    visitor = start(correct=COMEDY, allow_give_up=True)
    assert visitor.submit("give_up", item=item_that(visitor, True)).outcome == "completed"
    assert task() == ("gave_up", False, True)
    assert not Judgement.objects.exists()


def test_a_reload_does_not_restart_the_limit_and_the_server_enforces_it(time):
    visitor = start(correct=COMEDY, time_limit_seconds=60)
    time.advance(seconds=50)
    assert "10 s left" in visitor.reload().text
    item = item_that(visitor, True)
    time.advance(seconds=10.5)
    assert "ran out" in visitor.submit(item=item).text
    assert task() == ("timed_out", False, True)
    assert Visit.objects.get(step="pick").details == {"selected_item": item}
    assert not Judgement.objects.exists()


def test_a_task_reopened_after_its_limit_can_only_be_left(time):
    visitor = start(time_limit_seconds=60)
    time.advance(minutes=5)
    assert visitor.reload().items == []
    assert visitor.submit().outcome == "completed"
    assert task() == ("timed_out", None, None)


def test_a_used_up_catalogue_is_no_dead_end():
    publish(design(steps=[CONSENT, *({**PICK, "key": f"p{n}", "length": 100} for n in range(3)), PICK]))
    assert Visitor().finish().outcome == "completed"
    assert task() == ("no_items", None, None)
