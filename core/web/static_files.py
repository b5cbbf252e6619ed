from functools import lru_cache

from django.contrib.staticfiles.storage import StaticFilesStorage


class Storage(StaticFilesStorage):
    """Joining an address anew for each page was a measurable part of a tester's request."""

    url = lru_cache(maxsize=1_000)(StaticFilesStorage.url)
