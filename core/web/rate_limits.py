"""Limits on how often something may be asked, counted in each web process."""

import time

from django.core.cache import cache


def seconds_to_wait(name: str, most: int, seconds: int = 60) -> int:
    """Count a request, and return 0 if it is within the limit, or else the seconds until the next period."""
    period, passed = divmod(int(time.time()), seconds)
    key = f"rate:{name}:{period}"
    try:
        count = 1 if cache.add(key, 1, 2 * seconds) else cache.incr(key)
    except ValueError:  # it was pushed out just now
        count = 1
    return seconds - passed if count > most else 0
