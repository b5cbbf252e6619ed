"""Views that start a study from a template, as a clone or from a file."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.admin_pages.admin_site import admin_page, render_page
from core.errors import InputError
from core.models import User
from core.schema.problems import DocumentError
from core.web.forms import add_problems
from studies.models import Study
from studies.protocol import parsing, yaml_format
from studies.study_templates.forms import GuidedForm, NameForm, StudyFileForm
from studies.study_templates.templates import TEMPLATES
from studies.versioning import drafts, publish_checks
from studies.workspace import editors_page, posted_revision, render_tab, study_page

_FIELDS_OF_ONE_RUN = ("completion_code", "completion_url", "credit_url", "opens_at", "closes_at", "exits")


@admin_page
def new_study(request: HttpRequest, user: User) -> HttpResponse:
    name = request.GET.get("template", "blank" if request.POST else "")
    if not name:
        return render_page(request, "templates", "New study", templates=TEMPLATES.values())
    if name not in TEMPLATES:
        raise Http404
    form = GuidedForm(TEMPLATES[name], request.POST or None)
    if form.is_valid():
        try:
            protocol = parsing.parse(form.document())
            is_taken = Study.objects.filter(slug=protocol.slug).exists()  # `create_study` reports this
            if protocol.catalogue and not is_taken and (problems := publish_checks.problems(protocol)):
                raise DocumentError(problems)
            return redirect("design", drafts.create_study(protocol, user).slug)
        except DocumentError as error:
            add_problems(form, error.problems)
    title = f"New study: {TEMPLATES[name].title}"
    return render_page(request, "form", title, form=form, button="Create the study")


def _without_run_fields(value: Any) -> Any:
    """Return part of a document without the codes, credit and dates that belong to one run on a panel."""
    if isinstance(value, dict):
        return {key: _without_run_fields(value[key]) for key in value if key not in _FIELDS_OF_ONE_RUN}
    return list(map(_without_run_fields, value)) if isinstance(value, list) else value


@study_page
def clone(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    form = NameForm(request.POST or None, initial={"title": study.title})
    if form.is_valid():
        document = study.draft_protocol().model_dump()
        document |= {name: _without_run_fields(document[name]) for name in ("recruitment", "steps")}
        document |= {"personal_lists": {}, "renamed": []}
        try:
            copy = drafts.create_study(parsing.parse(document | form.name()), user)
        except DocumentError as error:
            add_problems(form, error.problems)
        else:
            messages.success(
                request,
                "This is a copy of the draft, without its data, team, lists for people, dates, codes "
                "and panel addresses.",
            )
            return redirect("design", copy.slug)
    return render_page(request, "form", f"Clone {study.slug}", form=form, button="Clone the study")


@admin_page
def import_study(request: HttpRequest, user: User) -> HttpResponse:
    form = StudyFileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            study = drafts.create_study(file.protocol, user)
        except DocumentError as error:
            advice = "Change the slug in the file, or import it from that study's Design tab."
            form.add_error("file", f"{file.error(error.problems)} {advice}")
        else:
            return _imported(request, study, file)
    return render_page(request, "form", "Import a study", form=form, button="Import")


@editors_page
def import_draft(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    form = StudyFileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            document = drafts.as_written(file.protocol) | {"slug": study.slug}
            drafts.save_draft(study, document, posted_revision(request))
        except InputError as error:
            form.add_error("file", str(error))
        else:
            return _imported(request, study, file)
    return render_tab(request, study, "design", "import", form=form)


def _imported(request: HttpRequest, study: Study, file: yaml_format.StudyFile) -> HttpResponse:
    messages.success(request, f"{file.name} is now the draft.")
    for warning in file.warnings:
        messages.warning(request, warning)
    return redirect("design", study.slug)
