import gc
import os
import random
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from django.conf import settings as django_settings
from django.core.cache import cache
from django.db import connection
from hypothesis import settings

from catalogues import builtin, fitting, storage
from catalogues.importing import reading
from core import clock
from studies import versions
from studyplatform.ops import mail_settings
from tests.support import services
from tests.support.installation import Installation
from tests.support.peers import MailServer, WebServer

gc.set_threshold(50_000)  # with pandas loaded, the default spends much of a short test collecting
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_report_header():
    return f"database: {connection.vendor}"


def pytest_collection_modifyitems(config, items):
    """On another database, only the tests that use it. Those with processes of their own choose their own."""
    if connection.vendor != "sqlite":
        uses = {"db", "transactional_db", "live_server"}
        kept = [
            item for item in items if uses & set(item.fixturenames) or item.get_closest_marker("django_db")
        ]
        kept = [item for item in kept if not item.get_closest_marker("sqlite_only")]
        config.hook.pytest_deselected(items=[item for item in items if item not in kept])
        items[:] = kept


def _refuse_skip(report):
    if report.skipped and os.environ.get("STUDYPLATFORM_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped here: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


@pytest.fixture(autouse=True)
def _forget_cached_rows_and_files():
    # Caches go by id, and a rolled-back test's ids are used again.
    for cached in (versions.load, storage.load, fitting._arrays):
        cached.cache_clear()
    cache.clear()
    shutil.rmtree(django_settings.MEDIA_ROOT, ignore_errors=True)


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("STUDYPLATFORM_REFERENCE_DATA")
    if not folder:
        pytest.skip("STUDYPLATFORM_REFERENCE_DATA does not name the folder of reference data")
    return Path(folder)


@pytest.fixture(scope="session")
def movielens(reference):
    return reading.read_path(reference / "data/ml-latest-small")


@pytest.fixture(scope="session")
def film_source():
    return builtin.read()


@pytest.fixture
def films(db, film_source):
    return storage.save("films", film_source)


class Time:
    now = datetime(2026, 3, 1, 12, tzinfo=UTC)

    def advance(self, **amount):
        self.now += timedelta(**amount)


@pytest.fixture
def time():
    """A clock that moves only when the test says so."""
    fixed = Time()
    with clock.injected(lambda: fixed.now):
        yield fixed


@pytest.fixture
def seeded_testers(monkeypatch):
    """Testers' own seeds, which break ties between conditions, come in a fixed sequence."""
    monkeypatch.setattr("secrets.randbits", random.Random(0).getrandbits)


@pytest.fixture
def empty_installation(tmp_path):
    """The real command, on an empty data directory."""
    made = Installation(tmp_path)
    yield made
    made.stop_all()


@pytest.fixture
def installation(empty_installation):
    return empty_installation


@pytest.fixture
def web_server():
    """A panel's server, on a port of its own."""
    with WebServer() as server:
        yield server


@pytest.fixture
def smtp(settings):
    with MailServer() as server:
        address = {"STUDYPLATFORM_EMAIL_URL": server.url, "STUDYPLATFORM_EMAIL_FROM": "Lab <lab@example.org>"}
        for name, value in {**mail_settings.read(address), "EMAIL_TIMEOUT": 1}.items():
            setattr(settings, name, value)
        yield server


@pytest.fixture
def postgresql_url():
    with services.postgresql() as url:
        yield url


@pytest.fixture
def redis_url():
    with services.redis() as url:
        yield url
