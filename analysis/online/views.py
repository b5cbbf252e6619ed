"""The admin pages that join experiments with studies and reports."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from analysis import downloads
from analysis.online import from_study, running
from core.admin_pages.admin_site import admin_page, render_page
from core.errors import InputError
from core.models import User
from core.web.forms import refuse, setting
from experiments.models import Experiment, Role
from experiments.uploading import Reading
from experiments.views import page_for
from studies.models import Study
from studies.workspace import owners_page


class _UploadForm(forms.Form):
    file = forms.FileField(
        label="The log",
        help_text="A row for each event, with user, arm, event, time and value; or for each user, with "
        "user, arm and a column for each metric. Ids are hashed, and the file is not kept.",
    )
    slug = forms.SlugField(
        max_length=64, label="Name in links", help_text="A short name without spaces, such as spring-test."
    )

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fields |= {name: setting(Reading, name) for name in Reading.model_fields}


@admin_page
def upload(request: HttpRequest, user: User) -> HttpResponse:
    made = request.GET.get("made", "").replace("\x00", "")
    if request.method == "GET" and Experiment.objects.open_to(user).filter(slug=made).exists():
        return redirect("experiment", made)
    form = _UploadForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            values = form.cleaned_data
            job = running.request_upload(values["slug"], values["file"], Reading.from_texts(values), user)
            return redirect("job", job.pk)
        except InputError as error:
            refuse(form, error)
    return render_page(
        request, "form", "Upload a past experiment", 422 if form.errors else 200, form=form, button="Upload"
    )


@page_for(Role.ANALYST)
@require_POST
def request_report(request: HttpRequest, user: User, experiment: Experiment) -> HttpResponse:
    wanted = [name for name in running.FORMATS if name in request.POST.getlist("format")]
    return redirect("job", running.request_report(experiment, user, wanted).job_id)


@page_for(Role.ANALYST)
def file(
    request: HttpRequest, user: User, experiment: Experiment, report_id: UUID, name: str
) -> FileResponse:
    files = get_object_or_404(experiment.reports, pk=report_id).files
    return downloads.stored_file(files, name, f"{experiment.slug}-{name}", "view" not in request.GET)


@owners_page
@require_POST
def make_experiment(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    try:
        made = from_study.make(study, user)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("reports", study.slug)
    messages.success(
        request, "This is a draft. Under Edit the design, take out the arms that lost and choose the control."
    )
    return redirect("experiment", made.slug)
