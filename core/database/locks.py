"""Locks that hold between processes."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from filelock import FileLock


@contextmanager
def exclusive(name: str) -> Iterator[None]:
    """Hold a lock around long work that commits as it goes.

    The lock ends with its process, and on PostgreSQL it spans hosts.
    """
    if connection.vendor != "postgresql":
        with FileLock(settings.DATA_DIR / f"{name}.lock"):
            yield
        return
    number = [zlib.crc32(name.encode())]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", number)
    try:
        yield
    finally:
        with suppress(Error), connection.cursor() as cursor:  # a lost connection has let go already
            cursor.execute("SELECT pg_advisory_unlock(%s)", number)
