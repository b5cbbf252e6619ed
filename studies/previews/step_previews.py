"""Renders one page of a draft, even a half-built draft, as a sample tester would get it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from catalogues import fitting
from catalogues.models import Catalogue
from core import translation
from core.background import jobs
from core.errors import InputError
from core.models import Job, User
from core.schema.problems import DocumentError
from core.schema.specs import Location, Problem
from core.web import middleware
from studies.models import Study
from studies.previews.sample_tester import SampleTester, draft_version
from studies.protocol import parsing
from studies.protocol.document import Protocol
from studies.runtime import step_page
from studies.versioning import publish_checks, publishing

_IGNORED = {"recruitment", "analysis", "quality", "privacy", "end", "languages"}  # no preview needs them


def notice(request: HttpRequest, *lines: str, is_waiting: bool = False) -> HttpResponse:
    return middleware.allow_framing(
        render(request, "admin/study/no_preview.html", {"lines": lines, "is_waiting": is_waiting})
    )


def _without_faulty_parts(protocol: Protocol, key: str) -> Protocol:
    """Return the draft without the parts that have problems. Raise an error if the step `key` has any."""
    document = protocol.model_dump(exclude=_IGNORED)
    for _ in range(50):  # removing one part can break others
        protocol = parsing.parse(document)
        step = next(placed.location for placed in protocol.placed_steps() if placed.step.key == key)
        problems = [p for p in publish_checks.problems_alone(protocol) if _IGNORED.isdisjoint(p.location[:1])]
        removable = {_part_of(problem) for problem in problems} - {(), step, step[:2]}
        if not removable:
            if problems:
                raise DocumentError(problems)
            return protocol
        for *path, index in sorted(removable, reverse=True):
            entries = document[str(path[0])]
            if len(path) > 1:
                entries = entries[path[1]]["steps"]
            del entries[index]
    raise InputError("The draft has too many problems to show this page.")


def _part_of(problem: Problem) -> Location:
    """Return the location of the list entry that has the problem, or () if it is in none."""
    at = problem.location
    if len(at) < 2 or not isinstance(at[1], int):
        return ()
    return at[:4] if at[0] == "steps" and at[2:3] == ("steps",) and len(at) > 3 else at[:2]


def page(
    request: HttpRequest, user: User, study: Study, protocol: Protocol, location: Location
) -> HttpResponse:
    """Return the first screen of the step at `location`, without storing anything."""
    try:
        key = next(placed.step.key for placed in protocol.placed_steps() if placed.location == location)
        protocol = _without_faulty_parts(protocol, key)
    except InputError as error:
        lines = [message for _, message in getattr(error, "problems", [((), str(error))])]
        return notice(request, "The page shows once this is mended:", *lines[:5])
    catalogue = Catalogue.objects.current().get(name=protocol.catalogue)
    if not all(fitting.is_ready(catalogue, spec) for spec in protocol.recommenders):
        return _fit_first(request, user, study, protocol)
    version = draft_version(protocol, catalogue, publishing.fit_all(protocol, catalogue, jobs.no_progress))
    wanted = _wanted_levels(request, protocol)
    cells = [levels for levels in version.cells.values() if _agrees(levels, wanted)]
    sample = SampleTester(study, version.in_first_language(), 0, cells[0])
    for position, planned in enumerate(sample.plan):
        if planned["step"] == key and _agrees(planned["levels"], wanted):
            with translation.override():
                step = sample.step(position)
                translation.activate(step.version.translator)
                return middleware.allow_framing(
                    step_page.page(request, step, step.form(None), mode="preview")
                )
        # Earlier steps with recommenders are skipped, because their lists could be slow.
        if not version.step(planned["step"], planned["levels"]).recommenders():
            sample.take(planned)
    return notice(request, "Testers in this condition do not get this step.")


def _wanted_levels(request: HttpRequest, protocol: Protocol) -> dict[str, str]:
    """Return the level that the researcher chose for the preview, for each factor that has one."""
    chosen = request.POST or request.GET
    return {
        factor.key: level.key
        for factor in protocol.factors
        for level in factor.levels
        if chosen.get(f"as-{factor.key}") == level.key
    }


def _agrees(levels: dict[str, str], wanted: dict[str, str]) -> bool:
    return all(wanted.get(factor, level) == level for factor, level in levels.items())


def _fit_first(request: HttpRequest, user: User, study: Study, protocol: Protocol) -> HttpResponse:
    """Start a job that fits the draft's recommenders, and return a notice that waits for it."""
    document = protocol.model_dump(include={"slug", "title", "catalogue", "recommenders"})
    job = Job.objects.filter(kind="fit_draft", arguments={"document": document}).order_by("created_at").last()
    if job and job.error:
        return notice(request, job.error)
    if job is None or job.is_finished:
        next_url = reverse("design", args=[study.slug])
        jobs.send(jobs.create("fit_draft", "Fitting recommenders", user, next_url, document=document).pk)
    return notice(request, "The recommenders are being fitted. The page shows in a moment.", is_waiting=True)
