"""The storage of static files."""

from functools import lru_cache

from django.contrib.staticfiles.storage import StaticFilesStorage


class Storage(StaticFilesStorage):
    """Caches each file's address, since joining it anew was a measurable part of a tester's request."""

    url = lru_cache(maxsize=1_000)(StaticFilesStorage.url)
