"""The admin pages of offline evaluations, each of which only its maker and superusers see."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis import downloads
from analysis.models import Evaluation, EvaluationQuerySet
from analysis.offline import forms, running, to_study
from analysis.offline import plan as plans
from analysis.results import offline_metrics
from analysis.results.offline_metrics import METRICS
from core.admin_pages.admin_site import admin_page, render_page
from core.errors import InputError
from core.models import Job, User
from core.web.forms import refuse
from studies.models import Study

_SHOWN = ("ndcg", "precision", "recall", "rmse", "coverage", "novelty", "p95_ms")
_ACTIONS: dict[str, Callable[[Evaluation], None]] = {
    "cancel": running.cancel,
    "resume": running.resume,
    "delete": running.delete,
}


def _visible(user: User) -> EvaluationQuerySet:
    return Evaluation.objects.visible_to(user).prefetch_related("parts__job")


@admin_page
def evaluations(request: HttpRequest, user: User) -> HttpResponse:
    return render_page(
        request, "evaluations/list", "Offline evaluations", evaluations=_visible(user).defer("results")
    )


@admin_page
def new(request: HttpRequest, user: User, is_upload: bool) -> HttpResponse:
    is_sent, kind = request.method == "POST", forms.ScoringForm if is_upload else forms.EvaluationForm
    form = kind(request.POST if is_sent else None, request.FILES if is_sent else None)
    form.initial["catalogue"] = request.GET.get("catalogue")
    if form.is_valid():
        try:
            return redirect("evaluation", form.start(user).pk)
        except InputError as error:
            refuse(form, error)
    title = "Score lists made elsewhere" if is_upload else "New evaluation"
    return render_page(request, "evaluations/new", title, 422 if form.errors else 200, form=form)


def _leaderboard(results: dict[str, Any]) -> dict[str, Any]:
    entries, k = results["leaderboard"], results["settings"]["k"]
    names = (
        results["settings"]["rank_by"],
        *(rule["metric"] for rule in results["settings"]["thresholds"]),
        *_SHOWN,
    )
    every = (offline_metrics.label(name, k) for name in dict.fromkeys(names))
    labels = [label for label in every if any(entry["metrics"][label] for entry in entries)]

    def cell(entry: dict[str, Any], label: str) -> str:
        figure = entry["metrics"][label]
        return f"{figure['estimate']:.{METRICS[offline_metrics.name_of(label)].digits}f}" if figure else "–"

    return {
        "headings": map(offline_metrics.title, labels),
        "rows": [(e, [cell(e, label) for label in labels]) for e in entries],
    }


@admin_page
def evaluation(request: HttpRequest, user: User, evaluation_id: UUID) -> HttpResponse:
    row, action = get_object_or_404(_visible(user), pk=evaluation_id), request.POST.get("action")
    thresholds = forms.ThresholdsForm(
        request.POST if action == "thresholds" else None, plan=plans.parse(row.settings)
    )
    study = forms.StudyForm(request.POST if action == "study" else None, row)
    try:
        if thresholds.is_valid():
            running.set_thresholds(row, thresholds.changes())
            return redirect("evaluation", row.pk)
    except InputError as error:
        refuse(thresholds, error)
    try:
        if study.is_valid():
            made = to_study.make(row, study.cleaned_data["recommenders"], user, study.cleaned_data["noun"])
            messages.success(
                request, "This is a draft. Its report will set the offline figures beside what testers say."
            )
            return redirect("design", made.slug)
    except InputError as error:
        study.add_error(None, str(error))
    context = {
        "evaluation": row,
        "form": thresholds,
        "study_form": study,
        "studies": Study.objects.readable_by(user).filter(evaluations=row),
        "board": _leaderboard(row.results) if row.files else None,
    }
    return render_page(
        request, "evaluations/one", row.title, 422 if thresholds.errors or study.errors else 200, **context
    )


@admin_page
def progress(request: HttpRequest, user: User, evaluation_id: UUID) -> HttpResponse:
    row = get_object_or_404(_visible(user).defer("results"), pk=evaluation_id)
    if row.status not in (Job.Status.QUEUED, Job.Status.RUNNING):
        return HttpResponse(status=204)
    return render(request, "admin/evaluations/progress.html", {"evaluation": row})


@admin_page
@require_POST
def change(request: HttpRequest, user: User, evaluation_id: UUID, action: str) -> HttpResponse:
    row = get_object_or_404(_visible(user), pk=evaluation_id)
    if action not in _ACTIONS:
        raise Http404
    _ACTIONS[action](row)
    return redirect("evaluations") if action == "delete" else redirect("evaluation", evaluation_id)


@admin_page
def file(request: HttpRequest, user: User, evaluation_id: UUID, name: str) -> FileResponse:
    files = get_object_or_404(_visible(user), pk=evaluation_id).files
    return downloads.stored_file(files, name, name, "view" not in request.GET)
