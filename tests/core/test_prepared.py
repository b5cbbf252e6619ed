"""Prepared statements against the ORM's own."""

from datetime import datetime

import pytest
from django.db import IntegrityError, transaction
from django.forms.models import model_to_dict

from core.database import prepared
from studies.models import Participant, Transition, Visit
from surveys.models import Answer
from tests.support.designs import recruiting
from tests.support.visitor import Visitor


@pytest.fixture
def person(films, time):
    recruiting()
    Visitor().finish(comment="'); DROP TABLE %s 100% é")
    return Participant.objects.get()


def test_a_query_gives_what_the_orm_gives(person, time):
    def visits(person: int, step: str, since: datetime):
        return (
            Visit.objects.filter(participant=person, shown_at__gte=since, outcome="completed")
            .exclude(step=step)
            .order_by("pk")
        )

    def answers(person: int):
        return (
            Answer.objects.filter(visit__participant=person)
            .order_by("pk")
            .values_list("value", "visit__shown_at", "visit__is_practice")
        )

    quick = prepared.query(visits)
    for arguments, count in (
        ((person.pk, "consent", time.now), 2),
        ((person.pk, "", time.now), 3),
        ((0, "", time.now), 0),
    ):
        assert list(map(model_to_dict, quick(*arguments))) == list(map(model_to_dict, visits(*arguments)))
        assert len(quick(*arguments)) == count
    assert prepared.query(answers)(person.pk) == list(answers(person.pk))
    assert "'); DROP TABLE %s 100% é" in [value for value, *_ in answers(person.pk)]


def test_a_query_that_changes_its_argument_is_refused(db):
    def later(position: int):
        return Visit.objects.filter(position=position + 1)

    with pytest.raises(TypeError, match="as it is"):
        prepared.query(later)(1)


def test_rows_get_their_own_ids_across_batches(person, time, monkeypatch):
    monkeypatch.setattr(prepared, "_MOST_PARAMETERS", 20)
    rows = [
        Transition(participant=person, source="active", target="active", reason=str(n), at=time.now)
        for n in range(11)
    ]
    prepared.insert(*rows)
    assert [model_to_dict(Transition.objects.get(pk=row.pk)) for row in rows] == list(
        map(model_to_dict, rows)
    )
    assert [prepared.update(Transition, {"reason": "new"}, id=rows[0].pk, reason="0") for _ in range(2)] == [
        1,
        0,
    ]
    twin = Visit(participant=person, position=0, step="consent", shown_at=time.now)
    assert prepared.insert_new(twin) == 0
    with pytest.raises(IntegrityError), transaction.atomic():
        prepared.insert(twin)
