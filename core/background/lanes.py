"""Lanes keep slow background work from holding up quick work. Each is a Celery queue with its own workers."""

from enum import StrEnum


class Lane(StrEnum):
    PERIODIC = "periodic"
    """Tasks that the scheduler sends by the clock, and no jobs."""
    SHORT = "short"
    """Jobs that somebody watches until they end, such as publishing."""
    LONG = "long"
    """Reports, exports and every other kind of job that is not assigned to a lane."""
    BULK = "bulk"
    """Jobs that come many at a time, such as the parts of an offline evaluation."""


_assigned: dict[str, Lane] = {}


def assign(lane: Lane, *job_kinds: str) -> None:
    _assigned.update(dict.fromkeys(job_kinds, lane))


def of(job_kind: str) -> Lane:
    return _assigned.get(job_kind, Lane.LONG)
