"""The pages on which a sitting ends: the final page, and the wait for the next wave."""

from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core.translation import gettext_noop, translate
from core.web.addresses import site_address
from studies import versions
from studies.enrolment import admission, rewards, waves
from studies.entry.browsers import Browser
from studies.entry.identities import email_of
from studies.entry.keys import KnownTester, Trust
from studies.models import Mode, Participant, Sitting, State
from studies.protocol.steps.text import DebriefSpec
from studies.runtime import languages, readmission

_HEADINGS: dict[str, str] = {
    State.COMPLETED: gettext_noop("Finished"),
    State.DECLINED: gettext_noop("Thank you for looking"),
}
_JUST_NOW = timedelta(minutes=10)
_BASE_SECONDS, _SECONDS_PER_WORD = 6, 0.4
_WAITING_PAGE_WORDS = 60


class ReminderForm(forms.Form):
    email = forms.EmailField(required=False, max_length=254)


def _seconds_until_return(
    browser: Browser, known: KnownTester, ended_at: datetime | None, now: datetime, words: int
) -> int:
    """Return how long the page stays before it goes on to the panel, or 0 if it stays for good."""
    source, mode = versions.of(known.participant).source, known.participant.mode
    is_from_panel = source.returns_testers() and (mode == Mode.LIVE or browser.arrival)
    if not is_from_panel or ended_at is None or now > ended_at + _JUST_NOW:
        return 0
    return round(_BASE_SECONDS + _SECONDS_PER_WORD * words)


def page_context(request: HttpRequest, known: KnownTester) -> dict[str, Any]:
    version = versions.of(known.participant)
    return {
        "protocol": version.protocol,
        "mode": known.participant.mode,
        "known": known,
        "reference": known.participant.public_id if known.rights_path else "",
        "source": version.source,
        "has_waves": bool(version.waves),
        "site_address": site_address(request),
    }


def final_page(
    request: HttpRequest, browser: Browser, known: KnownTester, outcome: str, now: datetime
) -> HttpResponse:
    participant = known.participant
    version = versions.of(participant)
    is_over_quota = outcome == State.OVER_QUOTA
    text = getattr(version.protocol.end, "text" if outcome == State.COMPLETED else outcome)
    if participant.is_erased:
        text = translate("Your data has been erased") + "."
    elif is_over_quota and participant.transitions.filter(reason=admission.CLOSED).exists():
        text = translate("The study has closed.")
    debriefings = unread_debriefings(participant) if known.trust != Trust.STRANGER else []
    may_go_on = known.trust != Trust.GUEST and readmission.is_possible(participant, now)
    # One who withdrew may want to erase their data next, and one who lost a place must note their reference.
    has_just_completed = participant.completed_at == participant.finished_at
    returns_to_panel = has_just_completed or not (participant.admitted_at or may_go_on)
    ended_at = participant.finished_at if returns_to_panel else None
    words = max(len(text.split()), len(text) // 8)  # some scripts put no space between words
    context = {
        **page_context(request, known),
        "browser": browser,
        "may_go_on": may_go_on,
        "return_seconds": _seconds_until_return(browser, known, ended_at, now, words),
        "outcome": outcome,
        "heading": translate(_HEADINGS.get(outcome, gettext_noop("Thank you for your time"))),
        "text": text,
        "lost_place": is_over_quota and participant.admitted_at,
        "shows_reference": participant.admitted_at and known.rights_path,
        "rewards": rewards.owed_to(participant, browser.arrival, outcome),
        "debriefings": debriefings,
    }
    return render(request, "studies/end.html", context)


def unread_debriefings(participant: Participant) -> list[DebriefSpec]:
    """Return the debriefings of somebody who had a place and left before reaching them."""
    if not participant.admitted_at or participant.completed_at:
        return []
    version = versions.of(participant)
    steps = (version.step(page["step"], page["levels"]) for page in participant.plan[participant.position :])
    return [step for step in steps if isinstance(step, DebriefSpec)]


def asks_for_email(known: KnownTester) -> bool:
    """Return whether to offer a reminder. A guest gets none, since it holds the tester's own link."""
    version = versions.of(known.participant)
    reminds = any(spec.reminder for wave, spec in version.waves.items() if wave >= known.participant.wave)
    return known.is_own and reminds and version.source.may_ask_for_email


def local_time(moment: datetime, participant: Participant, wave: int) -> str:
    zone = waves.zone_of(participant, wave)
    local = moment.astimezone(zone)
    place = zone.key.rpartition("/")[2].replace("_", " ")
    day = languages.format_day(local)
    return translate("{day} at {time} ({place} time)", day=day, time=f"{local:%H:%M}", place=place)


def waiting_page(
    request: HttpRequest,
    browser: Browser,
    known: KnownTester,
    sitting: Sitting,
    now: datetime,
    form: ReminderForm | None = None,
) -> HttpResponse:
    """Render the wait for `sitting`. `form` is a reminder form with errors, to be shown again."""
    participant = known.participant
    version, email = versions.of(participant), email_of(participant)
    previous = participant.sittings.get(wave=sitting.wave - 1)
    # Where the panel does not call testers back, they must keep the link or leave an address first.
    ended_at = None if version.source.may_ask_for_email else previous.finished_at
    context = {
        **page_context(request, known),
        "browser": browser,
        "return_seconds": _seconds_until_return(browser, known, ended_at, now, _WAITING_PAGE_WORDS),
        "outcome": "waiting",
        "previous": previous,
        "sitting": sitting,
        "wave_count": version.last_wave,
        "opens": local_time(sitting.opens_at, participant, sitting.wave),
        "closes": sitting.closes_at and local_time(sitting.closes_at, participant, sitting.wave),
        "rewards": rewards.owed_to(participant, browser.arrival),
        "has_errors": form is not None,
        "form": form or (ReminderForm(initial={"email": email}) if asks_for_email(known) else None),
    }
    return render(request, "studies/waiting.html", context, status=422 if form else 200)
