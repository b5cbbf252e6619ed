"""Statements whose SQL is built once, for testers' pages. Nothing here calls `save` or sends a signal.

Two places use undocumented parts of Django, because the public ways cost a tester measurably more CPU on
SQLite. tests/core/test_prepared.py pins those parts.

- `_Select` uses the SQL compiler. A tester costs 88% more with the ORM in place of this module, and 20% more
  if `Manager.raw` runs the stored SQL.
- `_execute` uses SQLite's own connection. A tester costs 6% more through `connection.cursor()`.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Model, QuerySet

P = ParamSpec("P")

_PLACEHOLDERS: dict[type, Callable[[int], Any]] = {
    int: lambda position: 32_000 + position,
    str: lambda position: f"placeholder {position}",
    datetime: lambda position: datetime(1971 + position, 1, 1, tzinfo=UTC),
}
_MAX_PARAMETERS = 999  # the limit of SQLite before 3.32
# These fields hand a value of this type to the database as it is.
_UNCONVERTED: dict[type, type] = {
    models.BooleanField: bool,
    models.CharField: str,
    models.FloatField: float,
    models.PositiveIntegerField: int,
    models.PositiveSmallIntegerField: int,
    models.TextField: str,
    models.BigAutoField: int,
    models.ForeignKey: int,
}
_DATETIME: Any = models.DateTimeField()


class _Result(NamedTuple):
    rows: list[Any]
    row_count: int
    last_id: int
    """The id of the row that was inserted last. Only SQLite gives it."""


@lru_cache(maxsize=500)
def _with_question_marks(sql: str, count: int) -> str:
    return sql % (("?",) * count)


def _execute(connection: Any, sql: str, values: Sequence[Any]) -> _Result:
    is_sqlite = connection.vendor == "sqlite"
    if is_sqlite and connection.connection and not (connection.queries_logged or connection.execute_wrappers):
        connection.validate_no_broken_transaction()
        with connection.wrap_database_errors:
            cursor = connection.connection.execute(_with_question_marks(sql, len(values)), values)
            return _Result(cursor.fetchall(), cursor.rowcount, cursor.lastrowid)
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        rows = cursor.fetchall() if cursor.description else []
        return _Result(rows, cursor.rowcount, cursor.lastrowid if is_sqlite else 0)


class _Select:
    """A queryset's SQL, and the functions that convert its rows."""

    def __init__(self, build: Callable[..., QuerySet[Any, Any]], connection: Any) -> None:
        types = [parameter.annotation for parameter in inspect.signature(build).parameters.values()]
        placeholders = [_PLACEHOLDERS[kind](position) for position, kind in enumerate(types)]
        queryset: Any = build(*placeholders)
        compiler = queryset.query.get_compiler(connection=connection)
        self.sql, self.parameters = compiler.as_sql()
        adapted = [_adapt(connection, value) for value in placeholders]
        self.slots = {
            at: adapted.index(value) for at, value in enumerate(self.parameters) if value in adapted
        }
        """For each parameter that varies, the position of its argument."""
        if set(self.slots.values()) != set(range(len(adapted))):
            raise TypeError(f"{build.__name__} must pass each argument to its query as it is.")
        columns = [column for column, *_ in compiler.select]
        self.converters = [
            (position, convert, column)
            for position, (converters, column) in compiler.get_converters(columns).items()
            for convert in converters
        ]
        self.model = queryset.model if queryset.query.default_cols else None
        if self.model and (queryset.query.select_related or queryset.query.annotations):
            raise TypeError(f"{build.__name__} may select the fields of one model, or values.")
        self.field_names = [column.target.attname for column in columns] if self.model else []

    def run(self, connection: Any, arguments: Sequence[Any]) -> list[Any]:
        parameters = list(self.parameters)
        for position, argument in self.slots.items():
            parameters[position] = _adapt(connection, arguments[argument])
        rows = list(map(list, _execute(connection, self.sql, parameters).rows))
        for row in rows:
            for position, convert, column in self.converters:
                row[position] = convert(row[position], column, connection)
        if self.model:
            return [self.model.from_db(DEFAULT_DB_ALIAS, self.field_names, row) for row in rows]
        return list(map(tuple, rows))


def _adapt(connection: Any, value: Any) -> Any:
    return _DATETIME.get_db_prep_value(value, connection, prepared=True) if type(value) is datetime else value


def query(build: Callable[P, QuerySet[Any, Any]]) -> Callable[P, list[Any]]:
    """Decorate a function that builds a queryset, so that it returns the instances, or tuples of values.

    Its arguments are ints, texts and datetimes, passed by position, and its query always has the same shape.
    """
    select: _Select | None = None

    @wraps(build)
    def run(*arguments: Any, **_: Any) -> list[Any]:
        nonlocal select
        connection = connections[DEFAULT_DB_ALIAS]
        select = select or _Select(build, connection)
        return select.run(connection, arguments)

    return run


@cache
def _insert_sql(model: type[Model]) -> tuple[str, str, list[Any]]:
    """Return the start of an INSERT, one row's placeholders, and each field with its unconverted type."""
    fields: list[Any] = [f for f in model._meta.get_fields() if f.concrete and not f.auto_created]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    start = f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES '
    return start, f"({', '.join(['%s'] * len(fields))})", [(f, _UNCONVERTED.get(type(f))) for f in fields]


def _value_to_insert(connection: Any, row: Model, field: Any) -> Any:
    value = field.pre_save(row, True)
    if value is None and field.is_relation and (related := getattr(row, field.name, None)):
        if related.pk is None:
            raise ValueError(f"The {field.name} of this {type(row).__name__} has to be inserted first.")
        setattr(row, field.name, related)  # it had no id yet when it was assigned
        return related.pk
    return None if value is None else field.get_db_prep_save(value, connection)


def _insert_batches(connection: Any, rows: Sequence[Model], ending: str = "") -> list[_Result]:
    start, marks, fields = _insert_sql(type(rows[0]))
    size, results = _MAX_PARAMETERS // len(fields), []
    for first in range(0, len(rows), size):
        batch, values = rows[first : first + size], []
        for row in batch:
            attributes = vars(row)
            for field, plain_type in fields:
                value = attributes[field.attname]
                values += [value if type(value) is plain_type else _value_to_insert(connection, row, field)]
        results.append(_execute(connection, start + ", ".join([marks] * len(batch)) + ending, values))
    return results


def insert(*rows: Model) -> None:
    """Insert new rows of one model, and give them their ids. Several need a transaction around them."""
    if not rows:
        return
    connection, ids = connections[DEFAULT_DB_ALIAS], list[Any]()
    if not rows[0]._meta.pk.auto_created:
        _insert_batches(connection, rows)
        ids += [row.pk for row in rows]
    elif connection.vendor == "sqlite":
        # SQLite has RETURNING only from 3.35. It has one writer, so a statement's ids are consecutive.
        for result in _insert_batches(connection, rows):
            ids += range(result.last_id - result.row_count + 1, result.last_id + 1)
    else:
        for result in _insert_batches(connection, rows, " RETURNING id"):
            ids += sorted(pk for (pk,) in result.rows)
    for row, pk in zip(rows, ids, strict=True):
        row.pk, row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS


def insert_new(*rows: Model) -> int:
    """Insert the rows that repeat no unique value, and return how many they were."""
    if not rows:
        return 0
    results = _insert_batches(connections[DEFAULT_DB_ALIAS], rows, " ON CONFLICT DO NOTHING")
    return sum(result.row_count for result in results)


@cache
def _update_sql(
    model: type[Model], changed: tuple[str, ...], tested: tuple[str, ...]
) -> tuple[str, list[Any]]:
    fields: list[Any] = [model._meta.get_field(name) for name in (*changed, *tested)]
    parts = [f'"{field.column}" = %s' for field in fields]
    changes, tests = ", ".join(parts[: len(changed)]), " AND ".join(parts[len(changed) :])
    return f'UPDATE "{model._meta.db_table}" SET {changes} WHERE {tests}', fields


def update(model: type[Model], changes: Mapping[str, Any], **equal: Any) -> int:
    """Change the rows that have the `equal` values, and return their number. Give a relation by its id."""
    connection, (sql, fields) = (
        connections[DEFAULT_DB_ALIAS],
        _update_sql(model, tuple(changes), tuple(equal)),
    )
    values = [
        value if type(value) is _UNCONVERTED.get(type(field)) else field.get_db_prep_save(value, connection)
        for field, value in zip(fields, (*changes.values(), *equal.values()), strict=True)
    ]
    return _execute(connection, sql, values).row_count


def save(row: Model, *names: str) -> None:
    """Write these fields of a stored row."""
    update(type(row), {name: getattr(row, name) for name in names}, id=row.pk)
