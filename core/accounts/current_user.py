"""Which researcher the current request or job is for, so that records can name them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_user_id: ContextVar[int | None] = ContextVar("actor", default=None)


def current() -> int | None:
    """Return the researcher's id, or None for a command, the scheduler or a tester."""
    return _user_id.get()


@contextmanager
def acting(user_id: int | None) -> Iterator[None]:
    token = _user_id.set(user_id)
    try:
        yield
    finally:
        _user_id.reset(token)
