import uuid

from django import forms
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from catalogues import builtin, movielens, storage
from catalogues.models import Catalogue
from core import jobs
from core.admin_site import admin_page, render_page
from core.errors import InputError
from core.models import User


class _UploadForm(forms.Form):
    name = forms.CharField(
        initial="movielens",
        help_text="Studies refer to the catalogue by this name. Using a name again adds a revision; "
        "published studies keep the revision that they have.",
    )
    file = forms.FileField(
        label="MovieLens zip",
        help_text="For example ml-latest-small.zip, from grouplens.org/datasets/movielens.",
    )

    def clean_name(self) -> str:
        try:
            storage.check_name(self.cleaned_data["name"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        return self.cleaned_data["name"]

    def clean_file(self) -> UploadedFile:
        if self.cleaned_data["file"].size > movielens.MAX_FILE_BYTES:
            raise forms.ValidationError(f"The limit is {movielens.MAX_FILE_BYTES >> 20} MB.")
        return self.cleaned_data["file"]


def _is_free_for(user: User, name: str) -> bool:
    """Other people's studies take a name's newest revision, so only its first importer may add one."""
    first = Catalogue.objects.filter(name=name, revision=1).first()
    return first is None or user.is_superuser or first.created_by == user


def _start_import(user: User, name: str, **upload: str) -> HttpResponse:
    job = jobs.create(
        "import_catalogue",
        f"Importing {name}",
        user,
        reverse("catalogues"),
        name=name,
        user_id=user.pk,
        **upload,
    )
    jobs.send(job.pk)
    return redirect("job", job.pk)


@admin_page
def catalogues(request: HttpRequest, user: User) -> HttpResponse:
    form = _UploadForm(request.POST or None, request.FILES or None)
    if form.is_valid() and not _is_free_for(user, form.cleaned_data["name"]):
        form.add_error("name", "Somebody else imported a catalogue with this name. Choose another.")
    if form.is_valid():
        file = form.cleaned_data["file"]
        upload = default_storage.save(f"uploads/{uuid.uuid4().hex}.zip", file)
        return _start_import(user, form.cleaned_data["name"], upload=upload, file_name=file.name)
    current = list(Catalogue.objects.current())
    has_builtin = any(catalogue.name == builtin.NAME for catalogue in current)
    return render_page(
        request, "catalogues", "Catalogues", form=form, catalogues=current, has_builtin=has_builtin
    )


@admin_page
@require_POST
def add_builtin(request: HttpRequest, user: User) -> HttpResponse:
    if not _is_free_for(user, builtin.NAME):
        return redirect("catalogues")
    return _start_import(user, builtin.NAME)


urlpatterns = [
    path("catalogues/", catalogues, name="catalogues"),
    path("catalogues/built-in/", add_builtin, name="add-builtin-catalogue"),
]
