"""The page on which a fixed recommender's lists are uploaded."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.errors import InputError
from core.models import User
from core.tables.uploads import TableForm
from studies.models import Study
from studies.versioning import list_uploads
from studies.workspace import owners_page, render_tab, showing_errors_in


class _ListsForm(TableForm):
    recommender = forms.ChoiceField()
    field_order = ["recommender"]


@owners_page
def lists(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    if "remove" in request.POST:
        return _remove(request, study)
    form, keys = _ListsForm(request.POST or None, request.FILES or None), list_uploads.takers(study)
    form.fields["recommender"].choices = [(key, key) for key in keys]  # type: ignore[attr-defined]
    if form.is_valid():
        with showing_errors_in(form):
            summary, *notes = list_uploads.replace(
                study, form.cleaned_data["recommender"], form.upload(), publish=False
            )
            messages.success(request, summary)
            for note in notes:
                messages.warning(request, note)
            return redirect("uploaded-lists", study.slug)
    context = {"form": form, "counts": list_uploads.counts(study), "takers": keys}
    return render_tab(request, study, "design", "lists", 422 if form.errors else 200, **context)


def _remove(request: HttpRequest, study: Study) -> HttpResponse:
    try:
        list_uploads.remove(study, request.POST["remove"])
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, "The lists are removed from the draft.")
    return redirect("uploaded-lists", study.slug)
