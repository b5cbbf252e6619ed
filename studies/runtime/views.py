"""The tester's pages. Every address of a study leads to the page at the tester's cursor."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

from django.conf import settings
from django.core import signing
from django.db import IntegrityError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.cache import patch_cache_control
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from core import clock, translation
from core.database import prepared
from core.web import rate_limits
from core.web.addresses import client_address
from studies import versions
from studies.enrolment import admission, rewards, waves
from studies.entry import identities, links, panel_previews, tabs, used_invitations
from studies.entry.browsers import FIRST_PLACE, Browser, Entry
from studies.entry.keys import Known, Trust
from studies.entry.refusal import RefusalError
from studies.models import OPEN_STATES, Mode, Participant, State, Study, Visit
from studies.protocol.fieldwork.sources import OWN_PARAMETERS
from studies.runtime import browser_data, endings, events, flow, languages, readmission, simulated_arrival
from studies.runtime.step_page import page, page_name, place_of

_JOIN_SECONDS = 600


@csrf_exempt  # the browser checks its forms itself
@require_http_methods(["GET", "HEAD", "POST"])
def take_part(request: HttpRequest, slug: str, pilot_key: str | None = None) -> HttpResponse:
    mode = Mode.PILOT if pilot_key else Mode.SIMULATED if simulated_arrival.current() else Mode.LIVE
    browser = Browser(request, slug, mode, request.path)
    if request.method == "POST" and not browser.accept_form(request, _action(request) != "events"):
        return csrf_failure(request)
    with translation.speaking():
        try:
            response = _respond(request, browser, pilot_key, clock.now())
        except used_invitations.UsedInvitationError as used:
            response = used_invitations.respond(request, browser, used.contact, _action(request))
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
    translation.switch(version.voice)
    return version


def _respond(request: HttpRequest, browser: Browser, pilot_key: str | None, now: datetime) -> HttpResponse:
    study, arrival = None, None
    if request.method != "POST" and request.GET.keys() - OWN_PARAMETERS:
        study = _study(browser.slug, pilot_key)
        _greet(request, study)
        source = versions.load(study.version_id).source
        # The link counts before the cookie, because the next person may be at the same computer.
        if arrival := links.read(request, source, browser):
            if (is_preview := panel_previews.is_preview(request, study, browser, arrival)) is None:
                return panel_previews.question(request)
            links.enter(
                request, study, source, browser, arrival, panel_previews.PILOT_RUN if is_preview else ""
            )
    if request.method != "POST" and not arrival and not tabs.select(request, browser):
        _greet(request, study or _study(browser.slug, pilot_key))
        raise tabs.lost()
    if browser.mode == Mode.PILOT and _action(request) == "restart":
        browser.enter(Entry.new_pilot_run())
        return _go_to(browser, FIRST_PLACE)
    known = browser.known()
    if _action(request) == "events":
        return _observe(request, known, now)
    if known is None:
        study = study or _study(browser.slug, pilot_key)
        _greet(request, study)
        if browser.entry.key:
            tabs.drop_erased(request, browser)
            return _go_to(browser, FIRST_PLACE)
        known = identities.recognise(study, browser, request.method == "POST")
        if known is None:
            return _arrive(request, study, browser, now)
    participant = known.participant
    if participant.is_erased:  # their language went with their data
        participant.language = languages.wanted(request, versions.load(participant.version_id).protocol)
    translation.switch(versions.of(participant).voice)
    may_ask_again = browser.digest == participant.token_digest and readmission.was_turned_away(participant)
    if known.trust == Trust.STRANGER and not participant.completed_at and not may_ask_again:
        raise RefusalError(
            "This id has already been used",
            "If you have not finished, go on with your personal link, which the researcher can give you. "
            "The browser where you began works too, unless another id has used it since. "
            "That keeps your answers private.",
        )
    return (_receive if request.method == "POST" else _show)(request, known, browser, now)


def _arrive(request: HttpRequest, study: Study, browser: Browser, now: datetime) -> HttpResponse:
    """The first page, for somebody of whom nothing is stored."""
    version = _greet(request, study)
    plan = version.protocol.recruitment
    status = admission.status_now(study.status, plan, now)
    if browser.link_mode == Mode.LIVE and status != Study.Status.OPEN:
        return render(request, "studies/not_open.html", {"protocol": version.protocol, "status": status})
    identities.check_newcomer(study, browser)

    # No row remembers when this page was shown, or with what wording, so the form does.
    signer = signing.Signer(salt=f"{versions.load(version.id).first_page} {browser.digest}")
    shown_at = now
    if request.method == "POST":
        if not tabs.is_form_of(request, ""):
            raise tabs.lost()
        try:
            shown_at = datetime.fromtimestamp(float(signer.unsign(request.POST.get("_shown", ""))), UTC)
        except signing.BadSignature:
            return _go_to(browser, FIRST_PLACE, "changed")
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
    if browser.link_mode == Mode.PILOT and cell in version.cells:
        participant.traits = {admission.ASKED_CELL: cell}
    elif browser.mode != browser.link_mode:
        participant.traits = {panel_previews.TRAIT: True}
    step = flow.current_step(participant, now)
    form = step.form(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        offered = [(each.key, languages.name_of(each)) for each in version.protocol.languages]
        asked_cell = participant.traits.get(admission.ASKED_CELL, "")
        more = {
            "address": browser.address(FIRST_PLACE, _as=asked_cell, lang=participant.language),
            "language_address": browser.address(FIRST_PLACE, _as=asked_cell),
            "earlier_run": tabs.earlier_pilot_run(browser, now),
            "asked_cell": asked_cell,
            "asks_zone": asks_zone,
            "languages": offered if len(offered) > 1 else [],
        }
        return page(request, step, form, browser, first_shown=signer.sign(str(shown_at.timestamp())), **more)
    address = client_address(request)
    if address and rate_limits.seconds_to_wait(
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
    return _go_to(browser, place_of(begun.participant) if begun else FIRST_PLACE)


def _show(request: HttpRequest, known: Known, browser: Browser, now: datetime) -> HttpResponse:
    participant = known.participant
    if not participant.outcome(now):
        flow.pass_over(participant, now)  # in case the submit before was cut off
    sitting = None if participant.outcome(now) else waves.awaited(participant, now)
    outcome, step = participant.outcome(now), None
    if not (sitting or outcome):
        try:
            step = flow.show(participant, now)
        except IntegrityError:
            if Participant.objects.filter(pk=participant.pk).exists():
                raise
            return _go_to(browser, FIRST_PLACE)  # erased from another tab
    if tabs.is_misplaced(request, browser, place := place_of(participant, step)):
        # An empty fragment keeps the old address's from being carried over.
        return _go_to(browser, place, fragment="#")
    if step:
        return page(request, step, step.form(None), browser, known)
    if sitting:
        return endings.waiting_page(request, browser, known, sitting, now)
    return endings.final_page(request, browser, known, str(outcome), now)


def _receive(request: HttpRequest, known: Known, browser: Browser, now: datetime) -> HttpResponse:
    participant = known.participant
    if not participant.is_erased and not tabs.is_form_of(request, participant.public_id):
        raise tabs.lost()
    if (
        _action(request) == "again"
        and known.trust != Trust.GUEST
        and readmission.was_turned_away(participant)
    ):
        identities.restore(browser, participant)
        return _go_to(browser, place_of(readmission.let_in(participant, now)))
    # Somebody who has missed a wave gets this far, so that the page they had open is still stored.
    if participant.state not in OPEN_STATES or participant.position == len(participant.plan):
        return _go_to(browser, place_of(participant))
    if _action(request) in ("remind", "end_wait"):
        return _between_waves(request, known, browser, now)
    step = flow.current_step(participant, now)
    here = place_of(participant, step)
    if not step.visit.pk or request.POST.get("_page") != page_name(step):
        return _go_to(browser, here)  # an old form, from Back or a second tab
    if step.is_outdated(request.POST):
        return (
            _go_to(browser, here, fragment="#latest") if _action(request) else _go_to(browser, here, "moved")
        )
    form = step.form(request.POST, _action(request))
    if not form.is_valid():
        return page(request, step, form, browser, known)
    if participant.hold_until <= now:
        identities.restore(browser, participant)
    if step.stays(form):
        flow.keep_place(step)
        flow.keep_signs(step, request.POST)
        events.store_batch(step.visit, request.POST, now)
        following = place_of(participant, flow.current_step(participant, now))
        return _go_to(browser, following, fragment="#latest" if following == here else "")
    barred = "" if participant.position else identities.earlier_study(browser, participant)
    flow.submit(step, form, request.POST, barred)
    flow.pass_over(participant, now)
    if (wave := step.visit.wave) > 1 and (participant.wave > wave or participant.completed_at):
        rewards.note_panel_study(participant, browser.arrival, wave)
    after = "timed_out" if step.visit.outcome == Visit.Outcome.TIMED_OUT else ""
    return _go_to(browser, place_of(participant), after)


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


def _between_waves(request: HttpRequest, known: Known, browser: Browser, now: datetime) -> HttpResponse:
    participant = known.participant
    if _action(request) == "end_wait" and participant.mode == Mode.PILOT:
        waves.end_wait(participant, now)
    elif _action(request) == "remind" and endings.asks_for_email(known):
        form = endings.ReminderForm(request.POST)
        if form.is_valid():
            identities.set_email(participant, form.cleaned_data["email"].lower())
            return _go_to(browser, place_of(participant), "saved")
        if not participant.outcome(now) and (sitting := waves.awaited(participant, now)):
            return endings.waiting_page(request, browser, known, sitting, now, form)
    return _go_to(browser, place_of(participant))


def _go_to(browser: Browser, place: str, after: str = "", fragment: str = "") -> HttpResponse:
    """Redirect to one of this tab's pages. `after` names a message to show on it."""
    response = HttpResponseRedirect(browser.address(place, after=after))
    response["Location"] += fragment
    return response


@contextmanager
def speaking_for(request: HttpRequest, slug: str) -> Iterator[None]:
    """For a page that knows the study, but not the tester."""
    with translation.speaking():
        for study in _published(slug):
            _greet(request, study)
        yield


def notice(request: HttpRequest, refusal: RefusalError) -> HttpResponse:
    return render(request, "studies/notice.html", {"notice": refusal}, status=refusal.status)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    slug = request.resolver_match.kwargs.get("slug", "") if request.resolver_match else ""
    with speaking_for(request, slug):
        return render(request, "studies/cookies_needed.html", status=403)
