"""Statements whose SQL is built once, for testers' pages.

The ORM takes many times longer to build a statement than the database takes to run it. Fields still
convert whatever needs it. Nothing here calls `save` or sends a signal.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.sqlite3.base import SQLiteCursorWrapper
from django.db.models import Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.query import ModelIterable

P = ParamSpec("P")

_STAND_INS: dict[type, Callable[[int], Any]] = {
    int: lambda place: 32_000 + place,
    str: lambda place: f"stand-in {place}",
    datetime: lambda place: datetime(1971 + place, 1, 1, tzinfo=UTC),
}
_MOST_PARAMETERS = 999  # the limit of SQLite before 3.32
# These fields hand a value of this type to the database as it is.
_PLAIN: dict[type, type] = {
    models.BooleanField: bool,
    models.CharField: str,
    models.FloatField: float,
    models.PositiveIntegerField: int,
    models.PositiveSmallIntegerField: int,
    models.TextField: str,
    models.ForeignKey: int,
}


class _Query(NamedTuple):
    sql: str
    parameters: Sequence[Any]
    slots: dict[int, int]
    """For each parameter that varies, its argument."""
    converters: list[tuple[int, list[Any], Any]]
    make: Callable[[list[Any]], Any]


class _Result(NamedTuple):
    rows: list[Any]
    changed: int
    last_id: int
    """The id of the row that was inserted last. Only SQLite gives it."""


def _adapted(connection: Any, value: Any) -> Any:
    return connection.ops.adapt_datetimefield_value(value) if isinstance(value, datetime) else value


@lru_cache(maxsize=500)
def _for_sqlite(sql: str) -> str:
    return SQLiteCursorWrapper.convert_query(None, sql)  # type: ignore[attr-defined]


def _execute(connection: Any, sql: str, values: Sequence[Any]) -> _Result:
    is_watched = connection.queries_logged or connection.execute_wrappers
    if connection.vendor == "sqlite" and connection.connection and not is_watched:
        # Django's cursor would rewrite the statement's marks each time.
        connection.validate_no_broken_transaction()
        with connection.wrap_database_errors:
            cursor = connection.connection.execute(_for_sqlite(sql), values)
            return _Result(cursor.fetchall(), cursor.rowcount, cursor.lastrowid)
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        rows = cursor.fetchall() if cursor.description else []
        return _Result(rows, cursor.rowcount, cursor.lastrowid if connection.vendor == "sqlite" else 0)


def _compiled(build: Callable[..., QuerySet[Any, Any]], connection: Any) -> _Query:
    kinds = [each.annotation for each in inspect.signature(build).parameters.values()]
    stand_ins = [_STAND_INS[kind](place) for place, kind in enumerate(kinds)]
    found: Any = build(*stand_ins)
    compiler = found.query.get_compiler(connection=connection)
    (sql, parameters), marks = compiler.as_sql(), [_adapted(connection, each) for each in stand_ins]
    slots = {place: marks.index(value) for place, value in enumerate(parameters) if value in marks}
    if set(slots.values()) != set(range(len(marks))):
        raise TypeError(f"{build.__name__} must pass each argument to its query as it is.")
    columns = [column for column, *_ in compiler.select]
    converters = [(place, *each) for place, each in compiler.get_converters(columns).items()]
    if found._iterable_class is not ModelIterable:
        return _Query(sql, parameters, slots, converters, tuple)
    if found.query.select_related or found.query.annotation_select:
        raise TypeError(f"{build.__name__} may select the fields of one model, or values.")
    names = [column.target.attname for column in columns]

    def instance(row: list[Any]) -> Model:
        # As unpickling does. A field that was not selected is deferred.
        made = found.model.__new__(found.model)
        vars(made).update(zip(names, row, strict=True), _state=(state := ModelState()))
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        return made

    return _Query(sql, parameters, slots, converters, instance)


def query(build: Callable[P, QuerySet[Any, Any]]) -> Callable[P, list[Any]]:
    """For a function of ints, texts and times, given by position, that always returns a query of one shape.

    It then gives that query's instances, or tuples for `values_list`.
    """
    made: list[_Query] = []

    @wraps(build)
    def run(*arguments: Any, **_: Any) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        if not made:
            made.append(_compiled(build, connection))
        own, parameters = made[0], list(made[0].parameters)
        for place, argument in own.slots.items():
            parameters[place] = _adapted(connection, arguments[argument])
        rows = list(map(list, _execute(connection, own.sql, parameters).rows))
        for row in rows:
            for place, converters, column in own.converters:
                for convert in converters:
                    row[place] = convert(row[place], column, connection)
        return list(map(own.make, rows))

    return run


def _name(name: str) -> str:
    return connections[DEFAULT_DB_ALIAS].ops.quote_name(name)


@cache
def _insertion(model: type[Model]) -> tuple[str, str, list[Any]]:
    options: Any = model._meta
    fields = [field for field in options.concrete_fields if field is not options.auto_field]
    columns = ", ".join(_name(field.column) for field in fields)
    start = f"INSERT INTO {_name(options.db_table)} ({columns}) VALUES "
    return start, f"({', '.join(['%s'] * len(fields))})", fields


def _insert_batches(connection: Any, rows: Sequence[Model], ending: str = "") -> list[_Result]:
    start, marks, fields = _insertion(type(rows[0]))
    step, results = _MOST_PARAMETERS // len(fields), []
    for batch in (rows[first : first + step] for first in range(0, len(rows), step)):
        values = []
        for row in batch:
            row._prepare_related_fields_for_save("insert")  # type: ignore[attr-defined]
            given = vars(row)
            values += [
                value
                if type(value := given.get(field.attname)) is _PLAIN.get(type(field))
                else field.get_db_prep_save(field.pre_save(row, True), connection)
                for field in fields
            ]
        results.append(_execute(connection, start + ", ".join([marks] * len(batch)) + ending, values))
    return results


def insert(*rows: Model) -> None:
    """Insert new rows of one model, which get their ids. Several need a transaction around them."""
    if not rows:
        return
    connection, automatic, ids = connections[DEFAULT_DB_ALIAS], rows[0]._meta.auto_field, list[Any]()
    if automatic is None:
        _insert_batches(connection, rows)
        ids += [row.pk for row in rows]
    elif connection.vendor == "sqlite":
        # SQLite has RETURNING only from 3.35. It has one writer, so a statement's ids are consecutive.
        for result in _insert_batches(connection, rows):
            ids += range(result.last_id - result.changed + 1, result.last_id + 1)
    else:
        for result in _insert_batches(connection, rows, f" RETURNING {_name(automatic.attname)}"):
            ids += sorted(key for (key,) in result.rows)
    for row, key in zip(rows, ids, strict=True):
        row.pk, row._state.adding, row._state.db = key, False, DEFAULT_DB_ALIAS


def insert_new(*rows: Model) -> int:
    """Insert the rows that repeat no unique value, and return how many they were."""
    if not rows:
        return 0
    results = _insert_batches(connections[DEFAULT_DB_ALIAS], rows, " ON CONFLICT DO NOTHING")
    return sum(result.changed for result in results)


@cache
def _change(model: type[Model], changed: tuple[str, ...], tested: tuple[str, ...]) -> tuple[str, list[Any]]:
    fields: list[Any] = [model._meta.get_field(name) for name in (*changed, *tested)]
    parts = [f"{_name(field.column)} = %s" for field in fields]
    changes, tests = ", ".join(parts[: len(changed)]), " AND ".join(parts[len(changed) :])
    return f"UPDATE {_name(model._meta.db_table)} SET {changes} WHERE {tests}", fields


def update(model: type[Model], changes: Mapping[str, Any], **equal: Any) -> int:
    """How many rows had those values, and were changed. A relation is given by its id."""
    connection, (sql, fields) = connections[DEFAULT_DB_ALIAS], _change(model, tuple(changes), tuple(equal))
    values = zip(fields, (*changes.values(), *equal.values()), strict=True)
    stored = [field.get_db_prep_save(value, connection) for field, value in values]
    return _execute(connection, sql, stored).changed


def save(row: Model, *names: str) -> None:
    """Write these fields of a stored row."""
    update(type(row), {name: getattr(row, name) for name in names}, id=row.pk)
