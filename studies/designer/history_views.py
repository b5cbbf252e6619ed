"""Views for the draft's history, for undoing changes and for comparing versions."""

from itertools import pairwise
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from core.errors import InputError
from core.models import User
from studies.designer import changes
from studies.models import Study
from studies.protocol import parsing
from studies.versioning import drafts
from studies.workspace import editors_page, posted_revision, render_tab, study_page

_PAGE_SIZE = 20


@study_page
def history(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    page = Paginator(study.revisions.select_related("by"), _PAGE_SIZE).get_page(request.GET.get("page"))
    shown = [*page, *study.revisions.filter(number=page[-1].number - 1)] if len(page) else []
    protocols = [parsing.parse(each.document) for each in shown]
    differences = [changes.between(old, new) for new, old in pairwise(protocols)]
    rows = zip(page, [*differences, None], strict=False)
    return render_tab(request, study, "design", "history", page=page, rows=rows, kept=drafts.KEPT_REVISIONS)


@editors_page
@require_POST
def restore(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    """Undo, or go back to a revision or a published version. Each is a new revision, so nothing is lost."""
    kind, _, number = request.POST.get("to", "undo").partition("-")
    before, revision = study.draft_protocol(), posted_revision(request)
    if kind != "undo" and not (number.isascii() and number.isdecimal() and len(number) < 10):
        raise Http404
    try:
        if kind == "undo":
            drafts.undo(study, revision)
        elif kind == "version":
            version = get_object_or_404(study.versions, number=number)
            drafts.save_draft(study, version.protocol.model_dump(), revision)
        else:
            drafts.save_draft(study, get_object_or_404(study.revisions, number=number).document, revision)
    except InputError as error:
        messages.error(request, str(error))
    else:
        message = "The earlier draft is back."
        if places := changes.places_of(changes.between(before, study.draft_protocol())):
            message += f" This changed: {', '.join(places[:4])}{' and more' if len(places) > 4 else ''}."
        messages.success(request, message)
    return redirect("design", study.slug)


@study_page
def compare(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    versions = {str(each.number): each for each in study.versions.all()}
    if not versions:
        return redirect("history", study.slug)
    old = versions.get(request.GET.get("from", ""), study.published())
    new = versions.get(request.GET.get("to", ""))
    differences = changes.since_version(old.protocol, new.protocol if new else study.draft_protocol())
    context: dict[str, Any] = {"versions": versions.values(), "old": old, "new": new, "changes": differences}
    return render_tab(request, study, "design", "compare", **context)
