"""Testers' requests take turns within a web process on SQLite.

Every call into SQLite lets go of Python's interpreter lock. Threads then swap some sixty times a request,
which cost more than the request itself, and SQLite has one writer at a time in any case.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper

_turn = threading.Lock()
_has_turn = ContextVar("has the turn", default=False)
_idle: list[BaseDatabaseWrapper] = []


@contextmanager
def _latest_connection() -> Iterator[None]:
    """Use the last request's connection, since SQLite empties one's cache when another has written."""
    if _idle:
        borrowed = _idle.pop()
    else:
        borrowed = connections.create_connection(DEFAULT_DB_ALIAS)
        borrowed.inc_thread_sharing()
    original, connections[DEFAULT_DB_ALIAS] = connections[DEFAULT_DB_ALIAS], borrowed
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = original
        _idle.append(borrowed)


@contextmanager
def turn() -> Iterator[None]:
    """Wait for the turn, and hold it for one request."""
    # Inside a transaction it could hold the write lock that the turn's holder waits for.
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with _turn, _latest_connection():
        token = _has_turn.set(True)
        try:
            yield
        finally:
            _has_turn.reset(token)


@contextmanager
def released() -> Iterator[None]:
    """Let other requests run during something slow, such as a call to another server or a plug-in."""
    if not _has_turn.get() or connection.in_atomic_block:
        yield
        return
    token = _has_turn.set(False)
    _turn.release()
    try:
        yield
    finally:
        _turn.acquire()
        _has_turn.reset(token)
