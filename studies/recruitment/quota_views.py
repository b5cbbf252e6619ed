"""The draft's quotas: what they do with each answer, and making them from a population table."""

from itertools import chain

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.models import User
from studies.models import Study
from studies.protocol.checks import feasibility
from studies.protocol.checks.coverage import Coverage
from studies.recruitment import population
from studies.recruitment.forms import PopulationForm
from studies.versioning import drafts, publish_checks
from studies.workspace import editors_page, posted_revision, render_tab, showing_errors_in, study_page


@study_page
def check(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    protocol = study.draft_protocol()
    plan = protocol.recruitment
    if problems := [problem.message for problem in publish_checks.rule_problems(protocol)]:
        return render_tab(request, study, "design", "quota_check", problems=problems)
    coverage, caps = Coverage(protocol), plan.caps()
    outlook = feasibility.outlook(coverage)
    barred = []
    if outlook:
        admitted = {band for combination, _ in outlook.open for band in combination.bands}
        barred = [band for band in chain(*coverage.bands.values()) if band.quotas and band not in admitted]
    return render_tab(
        request,
        study,
        "design",
        "quota_check",
        plan=plan,
        quotas=[(quota, caps[quota.key]) for quota in plan.quotas],
        questions=[(coverage.questions[key], bands) for key, bands in coverage.bands.items()],
        outlook=outlook,
        barred=barred,
        without_places=[key for key, cap in caps.items() if not cap],
    )


@editors_page
def from_population(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    form, protocol = PopulationForm(request.POST or None, request.FILES or None), study.draft_protocol()
    if form.is_valid():
        with showing_errors_in(form):
            interlocked = form.cleaned_data["kind"] == "interlocked"
            quotas, notes = population.quotas_from(protocol, form.upload(), interlocked)
            document = population.with_quotas(protocol, quotas, form.cleaned_data["keep_others"])
            drafts.save_draft(study, document, posted_revision(request))
            messages.success(
                request, f"{len(quotas)} quotas are in the draft. They apply once you publish it."
            )
            for note in notes:
                messages.warning(request, note)
            return redirect("quota-check", study.slug)
    questions = protocol.with_library().screener_questions().values()
    return render_tab(request, study, "design", "population", form=form, questions=questions)
