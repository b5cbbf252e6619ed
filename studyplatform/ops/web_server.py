"""Loads the application in each process of the web server.

On macOS and Windows, and on Linux from Python 3.14, these processes start afresh instead of being forked.
They import this module before Django is set up, so whatever uses models is imported inside a function.
"""

import gc
from contextlib import suppress

import django
from django.db import connections
from django.urls import reverse

from studyplatform.ops.gateway import Gateway

_WARM_STUDIES = 4


def load(threads: int, target: str) -> Gateway:
    """Return the application. granian's own loader would put the working directory on the path."""
    django.setup()
    from core.background import health
    from studyplatform.wsgi import application

    _warm_up()
    health.keep_beating(health.WEB)
    gc.freeze()  # what is loaded by now lives for ever, and the collector need not walk it again
    gc.set_threshold(20_000)  # A spawned process does not inherit the command's threshold.
    return Gateway(application, threads)


def _warm_up() -> None:
    """Load the views and the newest studies' models, so that the first testers do not wait for them."""
    from studies import versions
    from studies.models import Study

    reverse("take-part", args=["any"])
    newest = Study.objects.filter(status=Study.Status.OPEN, draft_of=None).order_by("-version")
    with suppress(Exception):  # a faulty study must fail on its own pages, and not stop the server
        for version in map(versions.load, newest.values_list("version", flat=True)[:_WARM_STUDIES]):
            for key in version.protocol.recommenders_by_key():
                version.recommender(key)
    connections.close_all()
