"""The time on testers' rows. Only code in this process can replace it, never a request."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

_source: ContextVar[Callable[[], datetime]] = ContextVar("clock", default=lambda: datetime.now(UTC))


def now() -> datetime:
    return _source.get()()


@contextmanager
def injected(source: Callable[[], datetime]) -> Iterator[None]:
    """Read the time from `source`, in this thread alone."""
    token = _source.set(source)
    try:
        yield
    finally:
        _source.reset(token)
