"""The page on which a fixed recommender's lists are uploaded."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.errors import InputError
from core.models import User
from core.tables.uploads import TableForm
from studies.lists import uploaded_lists
from studies.models import Study
from studies.workspace import owners_page, render_tab


class _ListsForm(TableForm):
    recommender = forms.ChoiceField()
    field_order = ["recommender"]


@owners_page
def lists(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    form, keys = _ListsForm(request.POST or None, request.FILES or None), uploaded_lists.takers(study)
    form.fields["recommender"].choices = [(key, key) for key in keys]  # type: ignore[attr-defined]
    if form.is_valid():
        try:
            summary, *warnings = uploaded_lists.replace(
                study, form.cleaned_data["recommender"], form.upload()
            )
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, summary)
            for warning in warnings:
                messages.warning(request, warning)
            return redirect("uploaded-lists", study.slug)
    counts = {key: study.uploaded_lists.filter(recommender=key).count() for key in keys}
    status = 422 if form.errors else 200
    return render_tab(request, study, "design", "lists", status, form=form, counts=counts)
