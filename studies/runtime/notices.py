"""Pages for a visitor who is not known as a tester, in the language that they seem to want."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core import translation
from core.database import prepared
from studies import versions
from studies.entry.refusal import RefusalError
from studies.models import Study
from studies.runtime import languages


@prepared.query
def _published(slug: str) -> QuerySet[Study]:
    return Study.objects.defer("draft").filter(slug=slug, version__isnull=False)


def published_study(slug: str) -> Study | None:
    return next(iter(_published(slug)), None)


def use_visitors_language(request: HttpRequest, study: Study) -> versions.PublishedVersion:
    """Switch to the language that the request asks for, and return the study's newest version in it."""
    version = versions.load(study.version_id)
    version = version.in_language(languages.choose(request, version.protocol))
    translation.activate(version.translator)
    return version


@contextmanager
def in_visitors_language(request: HttpRequest, slug: str) -> Iterator[None]:
    with translation.override():
        if study := published_study(slug):
            use_visitors_language(request, study)
        yield


def render_refusal(request: HttpRequest, refusal: RefusalError) -> HttpResponse:
    return render(request, "studies/notice.html", {"notice": refusal}, status=refusal.status)
