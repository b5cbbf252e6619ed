"""Which tests run, in what order, and in how many processes."""

import os
from collections import Counter

import pytest
from django.db import connection
from hypothesis import is_hypothesis_test

_PROCESS_FIXTURES = {"browser", "empty_installation", "postgresql_url", "redis_url"}
_SERVER_FIXTURES = {"live_server", "smtp", "web_server"}
_COSTLY_FIXTURES = {"movielens", "report", "transactional_db"}
_DATABASE_FIXTURES = {"db", "transactional_db", "live_server"}
_MOST_WORKERS = 8


def is_slow(item):
    """Return whether a test is marked as slow, generates examples, or needs something slow."""
    if is_hypothesis_test(item.obj):
        return True
    if any(mark.kwargs.get("transaction") for mark in item.iter_markers("django_db")):
        return True
    slow_fixtures = _PROCESS_FIXTURES | _SERVER_FIXTURES | _COSTLY_FIXTURES
    return bool(item.get_closest_marker("slow") or slow_fixtures.intersection(item.fixturenames))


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
    """Order the files so that no worker is left alone with a long one at the end.

    Those that start processes take longest. Then come those with the most slow tests.
    """
    starts_processes = {item.path for item in items if _PROCESS_FIXTURES.intersection(item.fixturenames)}
    slow_tests = Counter(item.path for item in items if is_slow(item))
    items.sort(key=lambda item: (item.path not in starts_processes, -slow_tests[item.path]))


def worker_count(config):
    """Return how many processes share the tests. It is 0 if files are named or output is to be shown."""
    if config.args_source == pytest.Config.ArgsSource.ARGS or config.getoption("capture") == "no":
        return 0
    cores = os.cpu_count() or 1
    # Slow tests spend part of their time waiting, which leaves room for one more worker.
    return min(cores if config.getoption("quick") else cores + 1, _MOST_WORKERS)
