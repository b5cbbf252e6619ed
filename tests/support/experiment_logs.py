"""Uploading a past experiment's log from a text."""

from core.background.jobs import no_progress
from core.tables.uploads import Upload
from experiments import uploading


def upload(text, slug="shop", **settings):
    return uploading.create(
        slug, Upload(text.encode(), "log.csv"), uploading.Reading(**settings), None, no_progress
    )
