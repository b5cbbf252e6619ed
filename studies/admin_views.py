"""The list of studies, and the view that exports one."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from core.admin_pages.admin_site import admin_page, render_page
from core.files.downloads import attachment
from core.models import User
from studies.models import Mode, State, Study
from studies.protocol import yaml_format
from studies.workspace import study_page


@admin_page
def studies(request: HttpRequest, user: User) -> HttpResponse:
    finished = Count("participants", Q(participants__mode=Mode.LIVE, participants__state=State.COMPLETED))
    visible = Study.objects.visible_to(user).defer("draft").annotate(finished=finished)
    readable = set(Study.objects.readable_by(user).values_list("pk", flat=True))
    return render_page(
        request, "studies", "Studies", studies=visible.order_by("-created_at"), readable=readable
    )


@study_page
def export(request: HttpRequest, user: User, study: Study, number: int | None = None) -> HttpResponse:
    if number is None:
        protocol, name = study.draft_protocol(), f"{study.slug}-draft.yaml"
    else:
        protocol = get_object_or_404(study.versions, number=number).protocol
        name = f"{study.slug}-v{number}.yaml"
    return attachment(name, yaml_format.dump(protocol), "application/yaml")
