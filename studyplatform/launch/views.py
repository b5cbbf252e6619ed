"""The page that starts the launch check and shows its result."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from core.background import jobs
from core.models import User
from studies.designer import readiness
from studies.models import LaunchCheck, Study
from studies.versioning import publish_checks
from studies.workspace import render_tab, study_page


@study_page
def launch_check(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    protocol = study.draft_protocol()
    if request.method == "POST" and not publish_checks.problems(protocol):
        next_url = reverse("launch-check", args=[study.slug])
        job = jobs.create("launch_check", "Checking the draft", user, next_url, study_id=study.pk)
        jobs.send(job.pk)
        return redirect("job", job.pk)
    check = LaunchCheck.objects.filter(study=study).first()
    has_findings = check and any(level != "note" for level, _ in check.result["verdicts"])
    context = readiness.context(study, protocol)
    context.update(check=check, has_findings=has_findings)
    return render_tab(request, study, "design", "launch", protocol=protocol, **context)
