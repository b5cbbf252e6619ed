"""Analysing an uploaded table in the admin. Only the person who uploaded it can see it."""

from dataclasses import asdict
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from analysis import downloads
from analysis.models import TableAnalysis
from analysis.uploaded import storage
from analysis.uploaded.forms import MOST_COLUMNS, RolesForm, for_the_page
from analysis.uploaded.prepared import Prepared
from analysis.uploaded.source import Source
from core.admin_pages.admin_site import admin_page, render_page
from core.errors import InputError
from core.models import User
from core.tables.uploads import TableForm


def _owned_analysis(user: User, analysis_id: UUID) -> TableAnalysis:
    return get_object_or_404(TableAnalysis, pk=analysis_id, owner=user)


@admin_page
def analyses(request: HttpRequest, user: User) -> HttpResponse:
    form = TableForm(request.POST, request.FILES) if request.method == "POST" else TableForm()
    if form.is_valid():
        try:
            upload = form.upload()
            Source(upload, keep_unfinished=True)
            return redirect("table-analysis", storage.save(upload, user).pk)
        except InputError as error:
            form.add_error(None, str(error))
    owned = TableAnalysis.objects.filter(owner=user).select_related("job")
    return render_page(
        request, "analyses/list", "Analyse a table", 422 if form.errors else 200, form=form, analyses=owned
    )


@admin_page
def table_analysis(request: HttpRequest, user: User, analysis_id: UUID) -> HttpResponse:
    analysis = _owned_analysis(user, analysis_id)
    upload = storage.upload_of(analysis)
    source = Source(upload, keep_unfinished=True)
    form = RolesForm(source, request.POST or None, analysis.choices)
    if form.is_valid():
        try:
            asked = form.request()
            Prepared(upload, asked)
            return redirect("job", storage.start(analysis, asdict(asked), form.cleaned_data))
        except (InputError, forms.ValidationError) as error:
            form.add_error(None, for_the_page(str(error)) if isinstance(error, InputError) else error)
    context = {
        "form": form,
        "analysis": analysis,
        "source": source,
        "hidden": max(source.width - MOST_COLUMNS, 0),
    }
    return render_page(request, "analyses/one", analysis.name, 422 if form.errors else 200, **context)


@admin_page
def file(request: HttpRequest, user: User, analysis_id: UUID, name: str) -> FileResponse:
    return downloads.stored_file(
        _owned_analysis(user, analysis_id).files, name, name, "view" not in request.GET
    )


@admin_page
@require_POST
def delete(request: HttpRequest, user: User, analysis_id: UUID) -> HttpResponse:
    storage.delete(_owned_analysis(user, analysis_id))
    messages.success(request, "The table and its report are deleted.")
    return redirect("table-analyses")
