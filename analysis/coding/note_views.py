"""Researchers' notes on a tester or on one of their pages."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.coding import comments, pages
from core.models import User
from studies.models import Participant, Study
from studies.workspace import render_tab, study_page


class _NoteForm(forms.Form):
    text = forms.CharField(
        max_length=10_000,
        label="What you observed",
        widget=forms.Textarea({"rows": 4}),
        help_text="Coders will read it, so leave the condition out. It can be quoted in the report.",
    )

    def __init__(self, request: HttpRequest, person: Participant) -> None:
        super().__init__(request.POST if "text" in request.POST else None)
        self.visits = {str(visit.position): visit for visit in person.visits.order_by("position")}
        titles = {at: f"Page {visit.position + 1}: {visit.step}" for at, visit in self.visits.items()}
        self.fields["page"] = forms.ChoiceField(
            choices={"": "The tester as a whole", **titles}, required=False, label="About"
        )


@study_page
def notes(request: HttpRequest, user: User, study: Study, public_id: str) -> HttpResponse:
    person = get_object_or_404(study.participants, public_id=public_id, is_erased=False)
    written, form = person.comments.filter(question=""), _NoteForm(request, person)
    if "delete" in request.POST:
        written.filter(pk=pages.number(request.POST["delete"]), author=user).delete()
    elif form.is_valid():
        comments.add_note(person, form.visits.get(form.cleaned_data["page"]), form.cleaned_data["text"], user)
    else:
        listed = written.select_related("visit", "author").order_by("pk")
        context = {"form": form, "person": person, "notes": listed}
        return render_tab(request, study, "testers", "coding/notes", 422 if form.errors else 200, **context)
    return redirect("notes", study.slug, public_id)
