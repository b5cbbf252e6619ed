"""One page of a draft, even a half-built one, as a sample tester would get it."""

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
from studies.designer.renaming import free_key, keys_in
from studies.models import Study
from studies.previews.sample_tester import Sample, draft_version
from studies.protocol import parsing
from studies.protocol.document import Protocol
from studies.runtime import step_page
from studies.versioning import publishing

_APART = ("recruitment", "analysis", "quality", "privacy", "end", "languages")


def notice(request: HttpRequest, *lines: str, is_waiting: bool = False) -> HttpResponse:
    return middleware.allow_framing(
        render(request, "admin/study/no_preview.html", {"lines": lines, "is_waiting": is_waiting})
    )


def _without_faults(protocol: Protocol, key: str) -> Protocol:
    """A half-built draft without its other faulty parts. It raises if the page itself needs one of them."""
    document = {name: value for name, value in protocol.model_dump().items() if name not in _APART}
    for _ in range(50):
        protocol = parsing.parse(document)
        own = next(placed.location for placed in protocol.placed_steps() if placed.step.key == key)
        found = [
            each for each in publishing.problems_alone(protocol) if not set(each.location[:1]) & set(_APART)
        ]
        places = sorted({_part_of(each) for each in found} - {(), own, own[:2]}, reverse=True)
        if not places:
            if found:
                raise DocumentError(found)
            return protocol
        for *path, index in places:
            entries = document[str(path[0])]
            del (entries[path[1]]["steps"] if len(path) > 1 else entries)[index]
    raise InputError("The draft has too many problems to show this page.")


def _part_of(problem: Problem) -> Location:
    at = problem.location
    if len(at) < 2 or not isinstance(at[1], int):
        return ()
    return at[:4] if at[0] == "steps" and at[2:3] == ("steps",) and len(at) > 3 else at[:2]


def pager(protocol: Protocol, index: int) -> tuple[Protocol, Location]:
    """The first step that asks a questionnaire. If none does yet, one is added."""
    key, pages = protocol.questionnaires[index].key, protocol.questionnaires_by_key()
    for placed in protocol.placed_steps():
        if (asked := placed.step.asks(pages)) and asked.key == key:
            return protocol, placed.location
    document = protocol.model_dump()
    document["steps"].append(
        {"key": free_key("preview", keys_in(protocol)), "type": "survey", "questionnaire": key}
    )
    return parsing.parse(document), ("steps", len(protocol.steps))


def page(
    request: HttpRequest, user: User, study: Study, protocol: Protocol, location: Location
) -> HttpResponse:
    """The first screen of the step at `location`, as a sample tester gets it. Nothing is stored."""
    try:
        key = next(placed.step.key for placed in protocol.placed_steps() if placed.location == location)
        protocol = _without_faults(protocol, key)
        wanted = {
            f.key: level
            for f in protocol.factors
            if (level := (request.POST or request.GET).get(f"as-{f.key}")) in [x.key for x in f.levels]
        }
    except InputError as error:
        lines = [message for _, message in getattr(error, "problems", [((), str(error))])]
        return notice(request, "The page shows once this is mended:", *lines[:5])
    catalogue = Catalogue.objects.current().get(name=protocol.catalogue)
    if not all(fitting.is_ready(catalogue, spec) for spec in protocol.recommenders):
        return _fit_first(request, user, study, protocol)
    version = draft_version(protocol, catalogue, publishing.fit_all(protocol, catalogue, jobs.no_progress))
    cells = [
        levels for levels in version.cells.values() if all(wanted.get(f, x) == x for f, x in levels.items())
    ]
    sample = Sample(study, version.in_first_language(), 0, cells[0])
    for position, planned in enumerate(sample.plan):
        if planned["step"] == key and all(wanted.get(f, x) == x for f, x in planned["levels"].items()):
            with translation.speaking():
                step, _ = sample.step(position)
                translation.switch(step.version.voice)
                return middleware.allow_framing(
                    step_page.page(request, step, step.form(None), mode="preview")
                )
        if not version.step(
            planned["step"], planned["levels"]
        ).recommenders():  # an earlier list could be slow
            sample.take(position)
    return notice(request, "Testers in this condition do not get this step.")


def _fit_first(request: HttpRequest, user: User, study: Study, protocol: Protocol) -> HttpResponse:
    document = protocol.model_dump(include={"slug", "title", "catalogue", "recommenders"})
    job = Job.objects.filter(kind="fit_draft", arguments={"document": document}).order_by("created_at").last()
    if job and job.error:
        return notice(request, job.error)
    if job is None or job.is_finished:
        after = reverse("design", args=[study.slug])
        jobs.send(jobs.create("fit_draft", "Fitting recommenders", user, after, document=document).pk)
    return notice(request, "The recommenders are being fitted. The page shows in a moment.", is_waiting=True)
