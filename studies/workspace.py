"""The frame around a study's admin pages: who may open them, and their tabs."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from core.addresses import site_address
from core.admin_site import admin_page, render_page
from core.models import User
from studies.models import Mode, Study

View = Callable[..., HttpResponseBase]

_TABS = ("design", "recruit", "monitor", "testers", "code", "reports", "team")


def study_page(view: View) -> View:
    """Pass the view its study. To an outsider the study does not exist."""

    @wraps(view)
    def with_study(request: HttpRequest, user: User, slug: str, **kwargs: Any) -> HttpResponseBase:
        return view(request, user, get_object_or_404(Study.objects.visible_to(user), slug=slug), **kwargs)

    return admin_page(with_study)


def owners_page(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest, user: User, study: Study, **kwargs: Any) -> HttpResponseBase:
        if not is_owner(user, study):
            raise PermissionDenied("Only the study's owners can do this.")
        return view(request, user, study, **kwargs)

    return study_page(checked)


def published(view: View) -> View:
    """For a page that means nothing without a version. Put it below `study_page` or `owners_page`."""

    @wraps(view)
    def checked(request: HttpRequest, user: User, study: Study, **kwargs: Any) -> HttpResponseBase:
        if study.version_id is None:
            messages.info(request, "That page needs a published study. Finish the design and press Publish.")
            return redirect("design", study.slug)
        return view(request, user, study, **kwargs)

    return checked


def is_owner(user: Any, study: Study) -> bool:
    return Study.objects.owned_by(user).filter(pk=study.pk).exists()


def render_tab(
    request: HttpRequest, study: Study, tab: str, template: str = "", status: int = 200, **context: Any
) -> HttpResponse:
    return render_page(
        request,
        f"study/{template or tab}",
        study.title,
        status,
        study=study,
        tab=tab,
        tabs=_TABS,
        is_owner=is_owner(request.user, study),
        site_address=site_address(request),
        **context,
    )


def posted_revision(request: HttpRequest) -> int:
    """The revision of the draft that the sender was looking at. No draft has revision 0."""
    text = request.POST.get("revision", "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def chosen_mode(text: str | None) -> Mode:
    if text and text not in Mode.values:
        raise Http404
    return Mode(text or Mode.LIVE)
