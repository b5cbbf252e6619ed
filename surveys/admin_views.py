"""Getting questionnaires into a study: from files, and from its team's library."""

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.errors import InputError
from core.models import User
from core.tables.uploads import TableForm
from studies.models import Study
from studies.protocol.questions.questionnaires import LIBRARY, Questionnaire
from studies.workspace import editors_page, posted_revision, render_tab
from surveys import importing
from surveys.models import SavedQuestionnaire


class _ImportForm(TableForm):
    key = forms.CharField(max_length=50, help_text="A short name for the questionnaire.")
    points = forms.IntegerField(
        min_value=2, max_value=11, required=False, help_text="For the scales that do not say. Empty means 7."
    )
    keep = forms.BooleanField(required=False, label="Also keep it in the team’s library")
    field_order = ["key"]


def _team_library(user: User, study: Study) -> QuerySet[SavedQuestionnaire]:
    """Return the questionnaires that this researcher, or anybody on the study's team, has kept."""
    by_team = Q(created_by=user) | Q(created_by__in=study.memberships.values("user"))
    return SavedQuestionnaire.objects.filter(by_team).select_related("created_by").order_by("name", "pk")


def _added(request: HttpRequest, study: Study, questionnaire: Questionnaire) -> HttpResponse:
    count = len(questionnaire.with_library().questions)
    messages.success(
        request, f"The draft now has {questionnaire.key}, with {count} question(s). A survey step can ask it."
    )
    return redirect(f"{reverse('design', args=[study.slug])}#questionnaires")


@editors_page
def library(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    form = _ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            questionnaire, warnings = importing.read(
                form.cleaned_data["key"], form.upload(), form.cleaned_data["points"]
            )
            importing.add_to_draft(study, questionnaire, study.revision)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            if form.cleaned_data["keep"]:
                SavedQuestionnaire.keep(questionnaire, user)
            for warning in warnings:
                messages.warning(request, warning)
            return _added(request, study, questionnaire)
    context = {
        "form": form,
        "saved": _team_library(user, study),
        "draft_questionnaires": study.draft_protocol().questionnaires,
        "built_in": LIBRARY.values(),
    }
    return render_tab(request, study, "design", "library", 422 if form.errors else 200, **context)


@editors_page
@require_POST
def change_library(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    posted, in_draft = request.POST, study.draft_protocol().questionnaires_by_key()
    number = posted.get("add") or posted.get("remove") or ""
    if posted.get("keep") in in_draft:
        SavedQuestionnaire.keep(in_draft[posted["keep"]], user)
        messages.success(request, f"The library now has {posted['keep']}, as it stands in the draft.")
    elif number.isdecimal() and len(number) < 10:
        saved = get_object_or_404(_team_library(user, study), pk=number)
        if "remove" in posted:
            get_object_or_404(SavedQuestionnaire, pk=saved.pk, created_by=user).delete()
        else:
            try:
                importing.add_to_draft(study, saved.questionnaire, posted_revision(request))
            except InputError as error:
                messages.error(request, str(error))
            else:
                return _added(request, study, saved.questionnaire)
    return redirect("library", study.slug)
