"""Links that show one report to anybody who has them, until they are revoked."""

import secrets
from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from analysis import outputs
from analysis.models import Output
from core.models import User
from studies.models import Study
from studies.teams import audit
from studies.workspace import owners_page

_SHARED = ("report.html", "report.pdf", "report.docx")


def set_shared(output: Output, is_shared: bool) -> None:
    own = Output.objects.filter(pk=output.pk)
    if is_shared:
        own.filter(share_token="", erased_at=None).update(share_token=secrets.token_urlsafe(24))
    else:
        own.update(share_token="")
    audit.record(output.study_id, audit.Action.SHARED, "shared" if is_shared else "revoked")


@owners_page
@require_POST
def change(request: HttpRequest, user: User, study: Study, output_id: UUID) -> HttpResponse:
    output = get_object_or_404(study.outputs, pk=output_id, kind=Output.Kind.REPORT)
    set_shared(output, "revoke" not in request.POST)
    if "revoke" in request.POST:
        messages.success(request, "The link no longer works.")
    return redirect("reports", study.slug)


@never_cache
@require_safe
def shared(request: HttpRequest, token: str, name: str = "report.html") -> FileResponse:
    if name not in _SHARED:
        raise Http404
    response = outputs.file_response(
        get_object_or_404(Output, share_token=token), name, name != "report.html"
    )
    response["X-Robots-Tag"], response["Referrer-Policy"] = "noindex, nofollow", "no-referrer"
    return response


urlpatterns = [
    path("r/<slug:token>/", shared, name="shared-report"),
    path("r/<slug:token>/<str:name>", shared),
]
