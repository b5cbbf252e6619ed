"""Testers' requests, each in a thread as in the web server."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from core.database import sqlite_lock
from core.models import User

pytestmark = pytest.mark.sqlite_only


def in_a_thread(request):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(request).result(60)


def sign_up():
    with sqlite_lock.turn():
        User.objects.create(username=f"user{User.objects.count()}")
        return connections["default"]


def test_requests_share_a_connection_unless_one_is_waiting_with_it(transactional_db, monkeypatch):
    monkeypatch.setattr(sqlite_lock, "_idle", idle := [])
    own, first = connections["default"], in_a_thread(sign_up)
    assert in_a_thread(sign_up) is first
    with sqlite_lock.turn():
        with sqlite_lock.released():
            meanwhile = in_a_thread(sign_up)
        assert connections["default"] is first is not meanwhile
        assert User.objects.count() == 3
    assert connections["default"] is own
    for each in idle:
        each.close()
