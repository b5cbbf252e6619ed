"""The launch check's page, and the job that the page starts."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from core.background import jobs
from core.models import User
from studies.designer import readiness
from studies.models import LaunchCheck, Study
from studies.previews.sample_tester import draft_version
from studies.versioning import publish_checks, publishing
from studies.workspace import render_tab, study_page


def run(progress: jobs.Progress, study_id: int) -> str:
    from studyplatform.launch import lists, power  # SciPy is loaded only in the worker

    study = Study.objects.get(pk=study_id)
    protocol, catalogue = publish_checks.checked_draft(study)
    models = publishing.fit_all(protocol, catalogue, jobs.part_of(progress, 0, 0.4))
    version = draft_version(protocol, catalogue, models)
    trial = lists.Trial(study, version, jobs.part_of(progress, 0.4, 1))
    rows, overlaps, powers = list(trial.rows()), list(trial.overlaps()), list(power.rows(version.protocol))
    verdicts = [*lists.verdicts(rows, overlaps), *power.verdicts(version.protocol, powers)]
    verdicts.sort(key=lambda verdict: verdict[0] != "problem")
    if rows and catalogue.has_simulated_ratings:
        note = "This catalogue’s ratings are simulated, so its lists say little about real ones."
        verdicts.append(("note", note))
    result = {
        "profiles": trial.profiles,
        "lists": rows,
        "overlaps": overlaps,
        "power": powers,
        "verdicts": verdicts,
    }
    LaunchCheck.objects.update_or_create(study=study, defaults={"revision": study.revision, "result": result})
    return "The launch check is done."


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
