"""Marks requests as a simulated tester's. Only code in this process can, never a request."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypedDict


class Arrival(TypedDict):
    """The fields that a simulated participant starts with."""

    seed: int
    planted: list[str]


_arrival: ContextVar[Arrival | None] = ContextVar("simulated_arrival", default=None)


def current() -> Arrival | None:
    """Return the simulated tester behind this request, or None for a person."""
    return _arrival.get()


@contextmanager
def marking(arrival: Arrival) -> Iterator[None]:
    token = _arrival.set(arrival)
    try:
        yield
    finally:
        _arrival.reset(token)
