"""Views for the preview of a page, and for a pilot run in a chosen condition."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.background import jobs
from core.models import User
from studies.models import Study
from studies.previews import draft_copies, step_previews
from studies.workspace import render_tab, study_page


@study_page
def preview(request: HttpRequest, user: User, study: Study, key: str) -> HttpResponse:
    protocol = study.draft_protocol()
    location = next((placed.location for placed in protocol.placed_steps() if placed.step.key == key), None)
    if location is None:
        return step_previews.notice(request, "That step is no longer in the draft.")
    if "frame" in request.GET:
        return step_previews.page(request, user, study, protocol, location)
    steps = list(dict.fromkeys(placed.step.key for placed in protocol.placed_steps()))
    return render_tab(request, study, "design", "preview", key=key, steps=steps, factors=protocol.factors)


@study_page
@require_POST
def pilot(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    cell = request.POST.get("cell", "")
    next_url = f"{reverse('enter-pilot', args=[study.slug])}?{urlencode({'cell': cell[:500]})}"
    if draft_copies.is_published(study):
        return redirect(next_url)
    job = jobs.create(
        "prepare_draft", "Preparing a pilot run of the draft", user, next_url, study_id=study.pk
    )
    jobs.send(job.pk)
    return redirect("job", job.pk)


@study_page
def enter_pilot(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    target = study if draft_copies.is_published(study) else draft_copies.copy_of(study)
    if target is None or target.version is None:
        return redirect("design", study.slug)
    cell = request.GET.get("cell", "")
    return redirect(f"{target.pilot_path}?{urlencode({'_as': cell})}" if cell else target.pilot_path)
