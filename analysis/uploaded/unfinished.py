"""The times of tasks that were given up or cut off, which must never count as fast."""

from collections.abc import Hashable, Sequence


def at_the_longest(
    times: Sequence[float | None], flags: Sequence[bool], tasks: Sequence[Hashable]
) -> list[float | None]:
    """Return the times, with each flagged one replaced by its task's longest in any condition.

    A table does not state its time limit. If anybody reached the limit, the longest time is that limit.
    """
    longest: dict[Hashable, float] = {}
    for task, time in zip(tasks, times, strict=True):
        if time is not None:
            longest[task] = max(time, longest.get(task, time))
    return [longest.get(task) if flag else time for task, time, flag in zip(tasks, times, flags, strict=True)]
