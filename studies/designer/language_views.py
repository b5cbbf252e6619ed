"""The page on which a study's texts are translated, by typing or with a spreadsheet."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst

from core import translation
from core.errors import InputError, sentence_end
from core.files import downloads
from core.models import User
from core.tables.uploads import TableForm
from studies.designer import translations
from studies.models import Study
from studies.protocol import wording
from studies.protocol.languages import Language, places_differ
from studies.runtime import languages
from studies.workspace import editors_page, posted_revision, render_tab


class _TextsForm(forms.Form):
    def __init__(self, data: Any, originals: list[str], language: Language) -> None:
        super().__init__(data)
        self._originals = {f"text_{number}": text for number, text in enumerate(originals)}
        for name, text in self._originals.items():
            built_in = translation.built_in_study_texts(language.key).get(text, "")
            size = min(12, 1 + text.strip().count("\n") + len(text) // 90)
            box = forms.Textarea({"rows": size, "dir": "auto", "lang": language.key, "placeholder": built_in})
            initial = language.texts.get(text, "")
            self.fields[name] = forms.CharField(label=text, initial=initial, required=False, widget=box)

    def clean(self) -> None:
        for name, text in list(self.cleaned_data.items()):
            if text and (fault := places_differ(self._originals[name], text)):
                self.add_error(name, sentence_end(capfirst(fault)))

    def changes(self) -> dict[str, str]:
        return {original: self.cleaned_data[name] for name, original in self._originals.items()}


@editors_page
def translate(request: HttpRequest, user: User, study: Study, code: str) -> HttpResponse:
    protocol = study.draft_protocol()
    try:
        language = translations.language_of(protocol, code)
    except InputError:
        raise Http404 from None
    if "download" in request.GET:
        rows = translations.rows(protocol, language)
        return downloads.csv_attachment(f"{study.slug}-{code}.csv", translations.HEADER, rows)
    is_upload = "upload" in request.POST
    is_typed = request.method == "POST" and not is_upload
    revision = posted_revision(request) if is_typed else study.revision
    upload = TableForm(request.POST if is_upload else None, request.FILES if is_upload else None)
    texts = _TextsForm(request.POST if is_typed else None, wording.needed(protocol, language), language)
    form = upload if is_upload else texts
    if form.is_valid():
        try:
            if is_upload:
                changes, warnings = translations.read(protocol, language, upload.upload())
            else:
                changes, warnings = texts.changes(), []
            missing = translations.save(study, code, changes, revision)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(
                request, f"The translations are saved. {missing or 'No'} text(s) still lack one."
            )
            for warning in warnings:
                messages.warning(request, warning)
            return redirect("translate", study.slug, code)
    context = {
        "name": languages.name_of(language),
        "is_built_in": translation.is_built_in(code) and not translation.Translator(code).is_english,
        "texts": texts,
        "upload": upload,
        "revision": revision,
    }
    return render_tab(request, study, "design", "translate", 422 if form.errors else 200, **context)
