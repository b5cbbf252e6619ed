"""The tester's pages: one address per study, which always shows the page at their cursor."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.core import signing
from django.db import IntegrityError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.cache import patch_cache_control
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_http_methods

from core import clock, middleware, phrases, prepared, rates
from core.addresses import client_address
from studies import (
    admission,
    browser_data,
    endings,
    events,
    flow,
    languages,
    simulated_arrival,
    versions,
    waves,
)
from studies.entry import identities, links
from studies.entry.browsers import Browser
from studies.entry.keys import Known, Trust
from studies.entry.refusal import RefusalError
from studies.models import OPEN_STATES, Mode, Participant, State, Study, Visit
from studies.protocol import conditions
from studies.protocol.sources import OWN_PARAMETERS
from studies.steps.base import StepType

_JOIN_SECONDS = 600
# A template takes several times longer to miss a name than to find it.
_USUALLY_ABSENT = dict.fromkeys(
    ("asked_cell", "asks_zone", "first_shown", "is_rights_page", "is_wide", "languages", "outcome", "rewards")
)


@require_http_methods(["GET", "HEAD", "POST"])
def take_part(request: HttpRequest, slug: str, pilot_key: str | None = None) -> HttpResponse:
    mode = Mode.PILOT if pilot_key else Mode.SIMULATED if simulated_arrival.current() else Mode.LIVE
    browser = Browser(request, slug, mode, request.path)
    if request.method == "POST" and browser.is_new:
        return csrf_failure(request)
    if mode == Mode.PILOT and _action(request) == "restart":
        response = _reload(request)
        browser.forget(response)
        return response
    with phrases.speaking():
        try:
            response = _respond(request, browser, pilot_key, clock.now())
        except RefusalError as refusal:
            response = notice(request, refusal)
    # Back should fetch the current page. A reply to a POST cannot be fetched, so there it needs the copy.
    patch_cache_control(
        response, private=True, **{"no_cache" if response.status_code == 422 else "no_store": True}
    )
    browser.remember(response)
    return response


def _action(request: HttpRequest) -> str:
    return request.GET.get("action", "") if request.method == "POST" else ""


@prepared.query
def _published(slug: str) -> QuerySet[Study]:
    return Study.objects.defer("draft").filter(slug=slug, version__isnull=False)


def _study(slug: str, pilot_key: str | None) -> Study:
    study = next(iter(_published(slug)), None)
    if not study or (pilot_key and not constant_time_compare(pilot_key, study.pilot_key)):
        raise Http404
    return study


def _greet(request: HttpRequest, study: Study) -> versions.Published:
    """Speak to somebody who is not known yet in the language that they seem to want."""
    version = versions.load(study.version_id)
    version = version.in_language(languages.wanted(request, version.protocol))
    phrases.switch(version.voice)
    return version


def _respond(request: HttpRequest, browser: Browser, pilot_key: str | None, now: datetime) -> HttpResponse:
    study = None
    if request.method != "POST" and request.GET.keys() - OWN_PARAMETERS:
        study = _study(browser.slug, pilot_key)
        _greet(request, study)
        # The link counts before the cookie, because the next person may be at the same computer.
        if arrival := links.read(request, study, versions.load(study.version_id).source, browser):
            browser.enter(arrival)
    known = browser.known()
    if _action(request) == "events":
        return _observe(request, known, now)
    if known is None:
        study = study or _study(browser.slug, pilot_key)
        _greet(request, study)
        known = identities.recognise(study, browser, request.method == "POST")
        if known is None:
            return _arrive(request, study, browser, now)
    phrases.switch(versions.of(known.participant).voice)
    if known.trust == Trust.STRANGER and not known.participant.completed_at:
        raise RefusalError(
            "This id has already been used",
            "If you have not finished, go on in the browser where you began, or with your personal link. "
            "That keeps your answers private. If you have neither, ask the researcher for the link.",
        )
    return _receive(request, known, browser, now) if request.method == "POST" else _show(request, known, now)


def _arrive(request: HttpRequest, study: Study, browser: Browser, now: datetime) -> HttpResponse:
    """The first page, for somebody of whom nothing is stored."""
    version = _greet(request, study)
    plan = version.protocol.recruitment
    status = admission.status_now(study.status, plan, now)
    if browser.mode == Mode.LIVE and status != Study.Status.OPEN:
        return render(request, "studies/not_open.html", {"protocol": version.protocol, "status": status})
    identities.check_newcomer(study, browser)

    # No row remembers when this page was shown, or with what wording, so the form does.
    signer = signing.Signer(salt=f"{versions.load(version.id).first_page} {browser.digest}")
    shown_at = now
    if request.method == "POST":
        try:
            shown_at = datetime.fromtimestamp(float(signer.unsign(request.POST.get("_shown", ""))), UTC)
        except signing.BadSignature:
            return _reload(request, "?after=changed")
    asks_zone = any(wave.testers_clock for wave in version.waves.values())
    participant = flow.newcomer(
        version.id,
        shown_at,
        study=study,
        mode=browser.mode,
        token_digest=browser.digest,
        language=languages.wanted(request, version.protocol),
        time_zone=browser_data.time_zone(request.POST) if asks_zone else "",
        **(simulated_arrival.current() or {"seed": secrets.randbits(62)}),
    )
    cell = request.POST.get("_as") or request.GET.get("_as", "")
    if browser.mode == Mode.PILOT and cell in version.cells:
        participant.traits = {admission.ASKED_CELL: cell}
    step = flow.current_step(participant, now)
    form = step.form(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        offered = [(each.key, languages.name_of(each)) for each in version.protocol.languages]
        more = {
            "asked_cell": participant.traits.get(admission.ASKED_CELL),
            "asks_zone": asks_zone,
            "languages": offered if len(offered) > 1 else [],
        }
        return page(request, step, form, first_shown=signer.sign(str(shown_at.timestamp())), **more)
    address = client_address(request)
    if address and rates.seconds_to_wait(
        f"join-{study.pk}-{address}", settings.JOINS_PER_ADDRESS, _JOIN_SECONDS
    ):
        raise RefusalError(
            "Please wait a little",
            "Many people have just joined from your network. Reload this page in ten minutes.",
            429,
        )
    if begun := flow.begin(step, partial(identities.enrol, browser)):
        flow.submit(begun, form, request.POST, identities.earlier_study(browser, begun.participant))
        flow.pass_over(begun.participant, now)
    return _reload(request)


def _show(request: HttpRequest, known: Known, now: datetime) -> HttpResponse:
    participant = known.participant
    if not participant.outcome(now):
        flow.pass_over(participant, now)  # in case the submit before was cut off
    if not participant.outcome(now) and (sitting := waves.awaited(participant, now)):
        return endings.waiting_page(request, known, sitting)
    if outcome := participant.outcome(now):
        return endings.final_page(request, known, outcome)
    try:
        step = flow.show(participant, now)
    except IntegrityError:
        if Participant.objects.filter(pk=participant.pk).exists():
            raise
        return _reload(request)  # erased from another tab
    return page(request, step, step.form(None), known=known)


def _receive(request: HttpRequest, known: Known, browser: Browser, now: datetime) -> HttpResponse:
    participant = known.participant
    # Somebody who has missed a wave gets this far, so that the page they had open is still stored.
    if participant.state not in OPEN_STATES or participant.position == len(participant.plan):
        return _reload(request)
    if _action(request) in ("remind", "end_wait"):
        return _between_waves(request, known, now)
    step = flow.current_step(participant, now)
    if not step.visit.pk or request.POST.get("_page") != _page_name(step):
        return _reload(request)  # an old form, from Back or a second tab
    if step.is_outdated(request.POST):
        return _reload(request, "#latest" if _action(request) else "?after=moved")
    form = step.form(request.POST, _action(request))
    if not form.is_valid():
        return page(request, step, form, known=known)
    if participant.hold_until <= now:
        identities.restore(browser, participant)
    if step.stays(form):
        flow.keep_place(step)
        flow.keep_signs(step, request.POST)
        events.store_batch(step.visit, request.POST, now)
        return _reload(request, "#latest")
    barred = "" if participant.position else identities.earlier_study(browser, participant)
    flow.submit(step, form, request.POST, barred)
    flow.pass_over(participant, now)
    return _reload(request, "?after=timed_out" if step.visit.outcome == Visit.Outcome.TIMED_OUT else "")


def _observe(request: HttpRequest, known: Known | None, now: datetime) -> HttpResponse:
    """A batch from the page's script. It may arrive after its page was sent, and it moves nobody."""
    position, _, public_id = request.POST.get("_page", "").partition("-")
    if known and known.trust != Trust.STRANGER and known.participant.public_id == public_id:
        person = known.participant
        is_known_page = position.isdecimal() and len(position) < 6 and person.state != State.WITHDRAWN
        if is_known_page and (visit := person.visits.filter(position=int(position)).first()):
            events.store_batch(visit, request.POST, now)
            if visit.submitted_at is None and visit.position == person.position:
                events.keep_draft(flow.current_step(person, now), request.POST)
    return HttpResponse(status=204)


def _between_waves(request: HttpRequest, known: Known, now: datetime) -> HttpResponse:
    participant = known.participant
    if _action(request) == "end_wait" and participant.mode == Mode.PILOT:
        waves.end_wait(participant, now)
    elif _action(request) == "remind" and endings.asks_for_email(known):
        form = endings.ReminderForm(request.POST)
        if form.is_valid():
            identities.set_email(participant, form.cleaned_data["email"].lower())
            return _reload(request, "?after=saved")
        if not participant.outcome(now) and (sitting := waves.awaited(participant, now)):
            return endings.waiting_page(request, known, sitting, form)
    return _reload(request)


def _page_name(step: StepType[Any]) -> str:
    position = step.visit.position
    return f"{position}-{step.participant.public_id}" if position else "first"


def page(request: HttpRequest, step: StepType[Any], form: forms.Form, **more: Any) -> HttpResponse:
    version, visit = step.version, step.visit
    plan = step.participant.plan if step.participant.admitted_at else version.usual_plan
    pages = conditions.pages(plan, visit.wave)
    page_number = pages.index(visit.position) + 1
    context = {
        **_USUALLY_ABSENT,
        "protocol": version.protocol,
        "source": version.source,
        "mode": step.participant.mode,
        "step": step,
        "spec": step.spec,
        "form": form,
        "has_errors": bool(form.errors),  # in a template, a question keyed "errors" would hide form.errors
        "page_errors": form.non_field_errors(),
        "page_name": _page_name(step),
        # It tells loads apart, also in two browsers, with no write to the database.
        "page_load": min(1 + (step.now - visit.shown_at) // timedelta(milliseconds=10), 2**31 - 10**6),
        "page_number": page_number,
        "page_count": len(pages),
        "wave_count": version.last_wave,
        "progress": (visit.wave, page_number, len(pages)),
        "honeypot": version.protocol.quality.honeypot and browser_data.HONEYPOT,
        **more,
        **step.context(form),
    }
    if visit.wave > 1 and visit.position == pages.start and context.get("mode") != "preview":
        # If this wave was open already, they have not seen the last one's code yet.
        context |= {"rewards": endings.rewards(step.participant), "has_waves": True}
    response = render(request, step.template, context, status=422 if form.is_bound else 200)
    return middleware.allow(response, step.shows_linked_pictures(), step.frame_origin())


def _reload(request: HttpRequest, ending: str = "") -> HttpResponse:
    return HttpResponseRedirect(request.path + ending)


@contextmanager
def speaking_for(request: HttpRequest, slug: str) -> Iterator[None]:
    """For a page that knows the study, but not the tester."""
    with phrases.speaking():
        for study in _published(slug):
            _greet(request, study)
        yield


def notice(request: HttpRequest, refusal: RefusalError) -> HttpResponse:
    return render(request, "studies/notice.html", {"notice": refusal}, status=refusal.status)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    slug = request.resolver_match.kwargs.get("slug", "") if request.resolver_match else ""
    with speaking_for(request, slug):
        return render(request, "studies/cookies_needed.html", status=403)
