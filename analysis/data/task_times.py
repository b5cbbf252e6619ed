"""The time that counts for an attempt which was given up or timed out, so that quitting never looks fast."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

TIMES_TO_FINISH = ("seconds", "active_seconds")


def _worst_time(attempts: Sequence[Mapping[str, Any]], name: str) -> float | None:
    """Return the task's limit, or without one its slowest finish in any condition.

    If conditions differ in their limits, the longest counts, or a short limit would look fast. If nobody
    finished, the longest attempt counts.
    """
    timed = [row for row in attempts if row[name] is not None]
    finishes = [row[name] for row in timed if row["completed"]]
    limits = [row["time_limit_seconds"] for row in timed if row["time_limit_seconds"]]
    return max(finishes + limits or [row[name] for row in timed], default=None)


def _scored(row: Mapping[str, Any], name: str, worst: float | None) -> float | None:
    if row[name] is None or row["completed"] is None:
        return None
    return row[name] if row["completed"] or worst is None else worst


def scores(attempts: Sequence[Mapping[str, Any]], name: str) -> list[float | None]:
    """Return the time that counts for each of one task's attempts."""
    worst = _worst_time(attempts, name)
    return [_scored(row, name, worst) for row in attempts]


def with_scores(tasks: Iterable[dict[str, Any]], analysed: Collection[str]) -> Iterator[dict[str, Any]]:
    """Yield rows of the table of tasks with the times that count. The `analysed` testers set the worst."""
    by_step = defaultdict[str, list[dict[str, Any]]](list)
    for row in tasks:
        by_step[row["step"]].append(row)
    for rows in by_step.values():
        attempts = [row for row in rows if row["completed"] is not None]
        counted = [row for row in attempts if row["participant"] in analysed] or attempts
        worst = {name: _worst_time(counted, name) for name in TIMES_TO_FINISH}
        for row in rows:
            yield row | {name: _scored(row, name, worst[name]) for name in TIMES_TO_FINISH}
