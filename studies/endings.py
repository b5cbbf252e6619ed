"""The pages on which a sitting ends: the final page, and the wait for the next wave."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import quote

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core.addresses import site_address
from core.phrases import say
from studies import admission, languages, versions, waves
from studies.entry.identities import email_of
from studies.entry.keys import Known, Trust
from studies.models import Contact, Delivery, Participant, Sitting, State
from studies.protocol.sources import PLACEHOLDER, WayOut
from studies.protocol.steps import DebriefSpec

_HEADINGS: dict[str, str] = {State.COMPLETED: "Finished", State.DECLINED: "Thank you for looking"}


@dataclass(frozen=True)
class Reward:
    """A code or link for the panel, or the state of a credit that the server sends."""

    wave: int | None
    code: str
    url: str
    credit: str = ""


class ReminderForm(forms.Form):
    email = forms.EmailField(required=False, max_length=254)


def filled(url: str, code: str, participant: Participant) -> str:
    """Empty if it needs an id that was never given or has been erased."""
    values = {"code": code, "participant": participant.public_id}
    if PLACEHOLDER.search(url) and (contact := Contact.objects.filter(participant=participant).first()):
        names = versions.load(participant.version_id).source.parameters()
        if names and contact.panel_id:
            values |= {**dict.fromkeys(names, ""), **contact.parameters}
            values |= dict.fromkeys(("id", names[0]), contact.panel_id)
    if not values.keys() >= set(PLACEHOLDER.findall(url)):
        return ""
    return PLACEHOLDER.sub(lambda match: quote(values[match[1]], safe=""), url)


def _reward(participant: Participant, way: WayOut, wave: int | None = None) -> Reward:
    if wave and versions.load(participant.version_id).source.is_called_by_server(way.url):
        owed = participant.deliveries.filter(kind=Delivery.Kind.CREDIT, wave=wave)
        return Reward(wave, way.code, "", owed.values_list("status", flat=True).first() or "")
    return Reward(wave, way.code, filled(way.url, way.code, participant))


def rewards(participant: Participant, outcome: str | None = None) -> list[Reward]:
    """What is owed for each finished wave and then for the outcome, newest first. All from stored rows."""
    version = versions.load(participant.version_id)
    finished = [1] if participant.completed_at else []
    if participant.wave > 1:
        finished = list(participant.sittings.exclude(finished_at=None).values_list("wave", flat=True))
    found = [_reward(participant, version.way_out(wave), wave) for wave in finished]
    if outcome and not participant.completed_at and not participant.is_erased:
        found.append(_reward(participant, version.source.way_out(outcome)))
    return [each for each in reversed(found) if each.code or each.url or each.credit]


def page_context(request: HttpRequest, known: Known) -> dict[str, Any]:
    version = versions.of(known.participant)
    return {
        "protocol": version.protocol,
        "mode": known.participant.mode,
        "known": known,
        "source": version.source,
        "has_waves": bool(version.waves),
        "site_address": site_address(request),
    }


def final_page(request: HttpRequest, known: Known, outcome: str) -> HttpResponse:
    participant = known.participant
    version = versions.of(participant)
    is_over_quota = outcome == State.OVER_QUOTA
    text = getattr(version.protocol.end, "text" if outcome == State.COMPLETED else outcome)
    if participant.is_erased:
        text = say("Your data has been erased") + "."
    elif is_over_quota and participant.transitions.filter(reason=admission.CLOSED).exists():
        text = say("The study has closed.")
    context = {
        **page_context(request, known),
        "outcome": outcome,
        "heading": say(_HEADINGS.get(outcome, "Thank you for your time")),
        "text": text,
        "lost_place": is_over_quota and participant.admitted_at,
        "shows_reference": participant.admitted_at and known.rights_path,
        "rewards": rewards(participant, outcome),
        "debriefings": unread_debriefings(participant) if known.trust != Trust.STRANGER else [],
    }
    return render(request, "studies/end.html", context)


def unread_debriefings(participant: Participant) -> list[DebriefSpec]:
    """For somebody who had a place and left before reaching them."""
    if not participant.admitted_at or participant.completed_at:
        return []
    version = versions.of(participant)
    steps = (version.step(page["step"], page["levels"]) for page in participant.plan[participant.position :])
    return [step for step in steps if isinstance(step, DebriefSpec)]


def asks_for_email(known: Known) -> bool:
    """A guest may not: the reminder holds the tester's own link."""
    version = versions.load(known.participant.version_id)
    reminds = any(spec.reminder for wave, spec in version.waves.items() if wave >= known.participant.wave)
    return known.is_own and reminds and version.source.may_ask_for_email


def local_time(moment: datetime, participant: Participant, wave: int) -> str:
    zone = waves.zone_of(participant, wave)
    local = moment.astimezone(zone)
    place = zone.key.rpartition("/")[2].replace("_", " ")
    return say("{day} at {time} ({place} time)", day=languages.day(local), time=f"{local:%H:%M}", place=place)


def waiting_page(
    request: HttpRequest, known: Known, sitting: Sitting, form: ReminderForm | None = None
) -> HttpResponse:
    participant = known.participant
    email = email_of(participant)
    previous = participant.sittings.get(wave=sitting.wave - 1)
    context = {
        **page_context(request, known),
        "outcome": "waiting",
        "previous": previous,
        "sitting": sitting,
        "wave_count": versions.load(participant.version_id).last_wave,
        "opens": local_time(sitting.opens_at, participant, sitting.wave),
        "closes": sitting.closes_at and local_time(sitting.closes_at, participant, sitting.wave),
        "rewards": rewards(participant),
        "has_errors": form is not None,
        "form": form or (ReminderForm(initial={"email": email}) if asks_for_email(known) else None),
    }
    return render(request, "studies/waiting.html", context, status=422 if form else 200)
