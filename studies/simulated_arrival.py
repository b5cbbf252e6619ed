"""Marks requests as a simulated tester's. Only code in this process can, never a request."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_seed: ContextVar[int | None] = ContextVar("simulated_seed", default=None)


def seed() -> int | None:
    """The simulated participant's seed; None for a person."""
    return _seed.get()


@contextmanager
def seeded(value: int) -> Iterator[None]:
    token = _seed.set(value)
    try:
        yield
    finally:
        _seed.reset(token)
