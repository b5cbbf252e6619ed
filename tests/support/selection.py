"""Which tests run, in what order, and in how many processes."""

import os

import pytest
from django.db import connection

# A test that uses one of these starts other processes or servers.
_PROCESS_FIXTURES = {"browser", "empty_installation", "live_server", "postgresql_url", "redis_url"}
_DATABASE_FIXTURES = {"db", "transactional_db", "live_server"}
_MOST_WORKERS = 8


def is_slow(item):
    """Return whether a test is marked as slow, or uses a fixture that makes it so."""
    return bool(item.get_closest_marker("slow") or _PROCESS_FIXTURES.intersection(item.fixturenames))


def is_wanted(item):
    """Return whether a test belongs to this run.

    A run on PostgreSQL has only the tests that use the test database. A command that a test starts has a
    database of its own.
    """
    if item.config.getoption("quick") and is_slow(item):
        return False
    if connection.vendor == "sqlite":
        return True
    uses_database = _DATABASE_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("django_db")
    return bool(uses_database) and not item.get_closest_marker("sqlite_only")


def put_long_files_first(items):
    """Begin with the files that have slow tests, so that no worker is left alone with one at the end."""
    long_files = {item.path for item in items if is_slow(item)}
    items.sort(key=lambda item: item.path not in long_files)


def worker_count(config):
    """Return how many processes share the tests. It is 0 if files are named or output is to be shown."""
    if config.args_source == pytest.Config.ArgsSource.ARGS or config.getoption("capture") == "no":
        return 0
    cores = os.cpu_count() or 1
    # Slow tests spend part of their time waiting, which leaves room for one more worker.
    return min(cores if config.getoption("quick") else cores + 1, _MOST_WORKERS)
