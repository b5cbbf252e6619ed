"""Limits on how often something may be asked, counted in each web process."""

import time

from django.core.cache import cache


def seconds_to_wait(name: str, per_minute: int) -> int:
    """Count one more request in this minute. 0 if it may go ahead."""
    minute, second = divmod(int(time.time()), 60)
    key = f"rate:{name}:{minute}"
    try:
        count = 1 if cache.add(key, 1, 120) else cache.incr(key)
    except ValueError:  # it was pushed out just now
        count = 1
    return 60 - second if count > per_minute else 0
