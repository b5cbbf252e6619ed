"""Prepared statements against the ORM's own."""

import sqlite3
from datetime import datetime

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.models import F
from django.forms.models import model_to_dict
from django.test.utils import CaptureQueriesContext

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
    monkeypatch.setattr(prepared, "_MAX_PARAMETERS", 20)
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


def test_a_row_takes_the_id_of_one_that_was_inserted_after_it_was_assigned(person, time):
    visit = Visit(participant=person, position=99, step="late", shown_at=time.now)
    answer = Answer.objects.filter(visit__participant=person).first()
    answer.pk, answer.visit = None, visit
    with pytest.raises(ValueError, match="visit of this Answer has to be inserted first"):
        prepared.insert(answer)
    prepared.insert(visit)
    prepared.insert(answer)
    assert Answer.objects.get(visit__step="late") == answer
    assert answer.visit is visit


def test_the_undocumented_parts_of_djangos_compiler_are_as_we_assume(db):
    def compiled(queryset):
        compiler = queryset.query.get_compiler(connection=connection)
        return compiler, *compiler.as_sql()

    compiler, sql, parameters = compiled(Visit.objects.filter(position=7).only("details"))
    assert (sql.count("%s"), list(parameters)) == (1, [7])
    columns = [column for column, *_ in compiler.select]
    assert [column.target.attname for column in columns] == ["id", "details"]
    [convert], column = compiler.get_converters(columns)[1]
    assert convert('{"a": 1}', column, connection) == {"a": 1}
    assert Visit.objects.defer("details").query.default_cols
    assert not Visit.objects.values_list("pk").query.default_cols

    def with_participant(position: int):
        return Visit.objects.filter(position=position).select_related("participant")

    def with_annotation(position: int):
        return Visit.objects.filter(position=position).annotate(copy=F("step"))

    for build in (with_participant, with_annotation):
        with pytest.raises(TypeError, match="fields of one model"):
            prepared.query(build)(1)


@pytest.mark.sqlite_only
def test_the_undocumented_parts_of_djangos_connection_are_as_we_assume(db):
    def change():
        return prepared.update(Visit, {"step": "100%"}, id=0)

    assert isinstance(connection.connection, sqlite3.Connection)
    assert (connection.queries_logged, connection.execute_wrappers) == (False, [])
    with pytest.raises(IntegrityError), connection.wrap_database_errors:
        raise sqlite3.IntegrityError
    seen = []
    with connection.execute_wrapper(lambda execute, sql, *more: seen.append(sql) or execute(sql, *more)):
        change()
    with CaptureQueriesContext(connection) as logged:
        change()
    assert (len(seen), len(logged)) == (1, 1)
    with transaction.atomic():
        transaction.set_rollback(True)
        with pytest.raises(transaction.TransactionManagementError):
            change()
