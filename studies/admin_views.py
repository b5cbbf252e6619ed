"""The list of studies, and what is done to a study as a whole."""

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalogues.models import Catalogue
from core import jobs
from core.admin_site import admin_page, render_page
from core.downloads import attachment
from core.errors import InputError
from core.models import User
from studies import drafts, headcount
from studies.admin_forms import MemberForm, NewStudyForm, StudyFileForm
from studies.models import Membership, Mode, State, Study
from studies.protocol import parsing, yaml_format
from studies.workspace import chosen_mode, owners_page, posted_revision, render_tab, study_page


@admin_page
def studies(request: HttpRequest, user: User) -> HttpResponse:
    finished = Count("participants", Q(participants__mode=Mode.LIVE, participants__state=State.COMPLETED))
    visible = (
        Study.objects.visible_to(user).defer("draft").annotate(finished=finished).order_by("-created_at")
    )
    return render_page(
        request, "studies", "Studies", studies=visible, has_catalogue=Catalogue.objects.exists()
    )


@admin_page
def new_study(request: HttpRequest, user: User) -> HttpResponse:
    form = NewStudyForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect("design", drafts.create_study(parsing.parse(form.document()), user).slug)
        except parsing.ProtocolError as error:
            for location, message in error.problems:
                form.add_error(str(location[0]), f"{message[0].upper()}{message[1:]}.")
    return render_page(request, "form", "New study", form=form, button="Create the study")


@admin_page
def import_study(request: HttpRequest, user: User) -> HttpResponse:
    form = StudyFileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            study = drafts.create_study(file.protocol, user)
        except parsing.ProtocolError as error:
            advice = "Change the slug in the file, or import it from that study's Design tab."
            form.add_error("file", f"{file.error(error.problems)} {advice}")
        else:
            return _imported(request, study, file)
    return render_page(request, "form", "Import a study", form=form, button="Import")


@study_page
def import_draft(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    form = StudyFileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            drafts.save_draft(
                study, {**file.protocol.model_dump(), "slug": study.slug}, posted_revision(request)
            )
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


@study_page
def export(request: HttpRequest, user: User, study: Study, number: int | None = None) -> HttpResponse:
    if number is None:
        protocol, name = study.draft_protocol(), f"{study.slug}-draft.yaml"
    else:
        protocol, name = (
            get_object_or_404(study.versions, number=number).protocol,
            f"{study.slug}-v{number}.yaml",
        )
    return attachment(name, yaml_format.dump(protocol), "application/yaml")


@owners_page
@require_POST
def publish(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    job = jobs.create(
        "publish",
        f"Publishing {study.title}",
        user,
        reverse("recruit", args=[study.slug]),
        study_id=study.pk,
        revision=posted_revision(request),
        user_id=user.pk,
    )
    jobs.send(job.pk)
    return redirect("job", job.pk)


@study_page
def monitor(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    mode = chosen_mode(request.GET.get("mode"))
    counts = headcount.count(study, mode)
    outlook = headcount.outlook(study, counts)
    return render_tab(
        request, study, "monitor", counts=counts, outlook=outlook, mode=mode, modes=Mode.choices
    )


@study_page
def team(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    return _team_page(request, study, MemberForm())


def _team_page(request: HttpRequest, study: Study, form: MemberForm) -> HttpResponse:
    members = study.memberships.select_related("user").order_by("-role", "user__username")
    return render_tab(request, study, "team", members=members, form=form)


@owners_page
@require_POST
def change_member(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    form = MemberForm(request.POST)
    if not form.is_valid():
        return _team_page(request, study, form)
    member, role = (
        form.cleaned_data["username"],
        None if "remove" in request.POST else form.cleaned_data["role"],
    )
    owners = list(study.memberships.filter(role=Membership.Role.OWNER).values_list("user", flat=True))
    if owners == [member.pk] and role != Membership.Role.OWNER:
        messages.error(request, "A study needs an owner. Make somebody else one first.")
    elif role:
        study.memberships.update_or_create(user=member, defaults={"role": role})
    else:
        study.memberships.filter(user=member).delete()
        if member == user:
            return redirect("studies")
    return redirect("team", study.slug)
