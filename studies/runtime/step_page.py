"""The page of a step, and the names by which its address and its form refer to it."""

from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core.web import middleware
from studies.enrolment import rewards
from studies.entry.browsers import Browser
from studies.entry.keys import KnownTester
from studies.models import Participant
from studies.protocol import conditions
from studies.runtime import browser_data
from studies.steps.base import StepType

# A template takes several times longer to miss a name than to find it.
_ONLY_ON_FIRST_PAGE = ("asked_cell", "asks_zone", "earlier_run", "first_shown", "languages")
_USUALLY_ABSENT = dict.fromkeys((*_ONLY_ON_FIRST_PAGE, "is_rights_page", "is_wide", "outcome", "rewards"))


def location_of(participant: Participant, step: StepType[Any] | None = None) -> str:
    """Return the part of an address that names the page at the cursor: its first, without `step`."""
    number = participant.position + 1
    return f"{number}.{step.screen}" if step and step.visit.pk and step.screen else str(number)


def page_name(step: StepType[Any]) -> str:
    """Return the value of the form's `_page`, which names the step and its tester."""
    position = step.visit.position
    return f"{position}-{step.participant.public_id}" if position else "first"


def page(
    request: HttpRequest,
    step: StepType[Any],
    form: forms.Form,
    browser: Browser | None = None,
    known: KnownTester | None = None,
    **extra_context: Any,
) -> HttpResponse:
    """Render a step. A preview in the admin has no `browser`, and a newcomer's page has no `known`."""
    version, visit = step.version, step.visit
    plan = step.participant.plan if step.participant.admitted_at else version.usual_plan
    pages = conditions.pages(plan, visit.wave)
    page_number = pages.index(visit.position) + 1
    context = {
        **_USUALLY_ABSENT,
        "protocol": version.protocol,
        "source": version.source,
        "mode": step.participant.mode,
        "browser": browser,
        "known": known,
        "reference": known.participant.public_id if known else "",
        "address": browser.address(location_of(step.participant, step)) if browser else "",
        "step": step,
        "spec": step.spec,
        "form": form,
        "has_errors": bool(form.errors),  # in a template, a question keyed "errors" would hide form.errors
        "page_errors": form.non_field_errors(),
        "page_name": page_name(step),
        # It tells loads apart, also in two browsers, with no write to the database.
        "page_load": min(1 + (step.now - visit.shown_at) // timedelta(milliseconds=10), 2**31 - 10**6),
        "page_number": page_number,
        "page_count": len(pages),
        "wave_count": version.last_wave,
        "progress": (visit.wave, page_number, len(pages)),
        "honeypot": version.protocol.quality.honeypot and browser_data.HONEYPOT,
        **extra_context,
        **step.context(form),
    }
    if browser and visit.wave > 1 and visit.position == pages.start:
        context |= {"rewards": rewards.not_shown_yet(step.participant, browser.arrival), "has_waves": True}
    response = render(request, step.template, context, status=422 if form.is_bound else 200)
    return middleware.allow(response, step.shows_linked_pictures(), step.frame_origin())
