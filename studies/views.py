"""The tester's pages: one address per study, which always shows the page at their cursor."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path
from django.utils.cache import patch_cache_control
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_http_methods

from core import clock
from core.models import secret_digest
from studies import admission, flow, simulated_arrival, versions
from studies.models import Mode, Participant, State, Study, Visit
from studies.steps.base import StepType

_COOKIE_AGE = timedelta(days=365)
_FINAL_PAGES = {
    State.COMPLETED: ("Finished", "text"),
    State.DECLINED: ("Thank you for looking", "declined"),
    State.SCREENED_OUT: ("Thank you for your time", "screened_out"),
    State.OVER_QUOTA: ("Thank you for your time", "over_quota"),
}


@dataclass(frozen=True)
class _Browser:
    """Who is asking. The token is set on the first page, so a doubled first submit is one participant."""

    slug: str
    mode: str
    token: str

    @property
    def digest(self) -> str:
        return secret_digest(f"{self.slug}/{self.mode}/{self.token}")


@require_http_methods(["GET", "HEAD", "POST"])
def take_part(request: HttpRequest, slug: str, pilot_key: str | None = None) -> HttpResponse:
    mode = Mode.PILOT if pilot_key else Mode.SIMULATED if simulated_arrival.current() else Mode.LIVE
    cookie, now = f"tester_{mode}", clock.now()
    token = request.COOKIES.get(cookie)
    if request.method == "POST" and not token:
        return csrf_failure(request)
    if request.method == "POST" and mode == Mode.PILOT and request.GET.get("action") == "restart":
        response: HttpResponse = _reload(request)
        response.delete_cookie(cookie, path=request.path)
        return response

    browser = _Browser(slug, mode, token or secrets.token_urlsafe(32))
    participant = Participant.objects.filter(token_digest=browser.digest).first() if token else None
    if participant is None:
        response = _arrive(request, browser, pilot_key, now)
    elif participant.state not in flow.OPEN_STATES:
        response = _reload(request) if request.method == "POST" else _final_page(request, participant)
    elif request.method == "POST":
        response = _receive(request, flow.current_step(participant, now))
    else:
        step = flow.show(participant, now)
        response = _page(request, step, step.form(None))
    # Back should fetch the current page. A reply to a POST cannot be fetched, so there it needs the copy.
    patch_cache_control(
        response, private=True, **{"no_cache" if response.status_code == 422 else "no_store": True}
    )
    if not token:
        response.set_cookie(
            cookie,
            browser.token,
            max_age=_COOKIE_AGE,
            path=request.path,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
    return response


def _arrive(request: HttpRequest, browser: _Browser, pilot_key: str | None, now: datetime) -> HttpResponse:
    """The first page, for somebody of whom nothing is stored."""
    study = Study.objects.defer("draft").filter(slug=browser.slug).first()
    if (
        not study
        or not study.version_id
        or (pilot_key and not constant_time_compare(pilot_key, study.pilot_key))
    ):
        raise Http404
    if browser.mode == Mode.LIVE and study.status != Study.Status.OPEN:
        protocol = versions.load(study.version_id).protocol
        return render(request, "studies/not_open.html", {"protocol": protocol, "status": study.status})

    # No row remembers when this page was shown, or with what wording, so the form does.
    signer = signing.Signer(salt=f"{versions.load(study.version_id).first_page} {browser.digest}")
    shown_at = now
    if request.method == "POST":
        try:
            shown_at = datetime.fromtimestamp(float(signer.unsign(request.POST.get("_shown", ""))), UTC)
        except signing.BadSignature:
            return _reload(request, "?after=changed")
    participant = flow.newcomer(
        study.version_id,
        shown_at,
        study=study,
        mode=browser.mode,
        token_digest=browser.digest,
        **(simulated_arrival.current() or {"seed": secrets.randbits(62)}),
    )
    step, shown = flow.current_step(participant, now), signer.sign(str(shown_at.timestamp()))
    if request.method != "POST":
        return _page(request, step, step.form(None), shown=shown)
    form = step.form(request.POST)
    if not form.is_valid():
        return _page(request, step, form, shown=shown)
    flow.submit(flow.begin(step), form, request.POST)
    return _reload(request)


def _receive(request: HttpRequest, step: StepType[Any]) -> HttpResponse:
    if not step.visit.pk or request.POST.get("_page") != _page_name(step) or step.is_outdated(request.POST):
        return _reload(request)  # an old form, from Back or a second tab
    form = step.form(request.POST, request.GET.get("action", ""))
    if not form.is_valid():
        return _page(request, step, form)
    if step.stays(form):
        flow.keep_place(step)
        return _reload(request, "#latest")
    flow.submit(step, form, request.POST)
    return _reload(request, "?after=timed_out" if step.visit.outcome == Visit.Outcome.TIMED_OUT else "")


def _page_name(step: StepType[Any]) -> str:
    position = step.visit.position
    return f"{position}-{step.participant.public_id}" if position else "first"


def _page(request: HttpRequest, step: StepType[Any], form: forms.Form, shown: str = "") -> HttpResponse:
    context = {
        "protocol": step.version.protocol,
        "mode": step.participant.mode,
        "step": step,
        "spec": step.spec,
        "form": form,
        "has_errors": bool(form.errors),  # in a template, a question keyed "errors" would hide form.errors
        "page_errors": form.non_field_errors(),
        "page_name": _page_name(step),
        "page_number": step.visit.position + 1,
        "page_count": step.version.page_count,
        "shown": shown,
        **step.context(form),
    }
    return render(request, step.template, context, status=422 if form.is_bound else 200)


def _final_page(request: HttpRequest, participant: Participant) -> HttpResponse:
    protocol = versions.load(participant.version_id).protocol
    heading, field = _FINAL_PAGES[State(participant.state)]
    was_closed = field == "over_quota" and participant.transitions.filter(reason=admission.CLOSED).exists()
    context = {
        "protocol": protocol,
        "mode": participant.mode,
        "outcome": participant.state,
        "heading": heading,
        "text": "The study has closed." if was_closed else getattr(protocol.end, field),
        "lost_place": participant.state == State.OVER_QUOTA and participant.admitted_at,
        "reference": participant.public_id,
    }
    return render(request, "studies/end.html", context)


def _reload(request: HttpRequest, ending: str = "") -> HttpResponse:
    return HttpResponseRedirect(request.path + ending)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return render(request, "studies/cookies_needed.html", status=403)


urlpatterns = [
    path("<slug:slug>/", take_part, name="take-part"),
    path("<slug:slug>/pilot/<slug:pilot_key>/", take_part, name="pilot"),
]
