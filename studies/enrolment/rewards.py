"""The codes, addresses and credit that a tester is owed. All of it comes from stored rows."""

from dataclasses import dataclass
from urllib.parse import quote

from studies import versions
from studies.entry.browsers import Arrival
from studies.models import Contact, Delivery, Participant
from studies.protocol.fieldwork.sources import PLACEHOLDER, ExitRoute


@dataclass(frozen=True)
class Reward:
    """A code or link for the panel, or the state of a credit that the server sends."""

    wave: int | None
    code: str
    url: str
    credit: str = ""


def fill_url(url: str, code: str, participant: Participant) -> str:
    """Return the address with its placeholders filled, or "" if it needs an id that is not stored."""
    values = {"code": code, "participant": participant.public_id}
    if PLACEHOLDER.search(url) and (contact := Contact.objects.filter(participant=participant).first()):
        names = versions.of(participant).source.parameters()
        if names and contact.panel_id:
            values |= {**dict.fromkeys(names, ""), **contact.parameters}
            values |= dict.fromkeys(("id", names[0]), contact.panel_id)
    if not values.keys() >= set(PLACEHOLDER.findall(url)):
        return ""
    return PLACEHOLDER.sub(lambda match: quote(values[match[1]], safe=""), url)


def _reward(participant: Participant, route: ExitRoute, wave: int | None = None) -> Reward:
    if wave and versions.of(participant).source.is_called_by_server(route.url):
        credits = participant.deliveries.filter(kind=Delivery.Kind.CREDIT, wave=wave)
        return Reward(wave, route.code, "", credits.values_list("status", flat=True).first() or "")
    return Reward(wave, route.code, fill_url(route.url, route.code, participant))


def _panel_study(participant: Participant, arrival: Arrival | None) -> str:
    name = versions.of(participant).source.study_parameter
    return arrival.parameters.get(name, "") if arrival else ""


def record_panel_study(participant: Participant, arrival: Arrival | None, wave: int) -> None:
    """Record which of the panel's studies they came from when they finished a later wave."""
    study = _panel_study(participant, arrival)
    if study and (contact := Contact.objects.filter(participant=participant).first()):
        panel_studies = {**contact.panel_studies, str(wave): study}
        Contact.objects.filter(pk=contact.pk).update(panel_studies=panel_studies)


def _waves_paid_by_link(participant: Participant, arrival: Arrival | None, finished: list[int]) -> list[int]:
    """Return the finished wave, if any, that belongs to the panel's study from which the tester has come.

    The panel would refuse any other wave's code.
    """
    study = _panel_study(participant, arrival)
    if not study or not (contact := Contact.objects.filter(participant=participant).first()):
        return finished[-1:]
    name = versions.of(participant).source.study_parameter
    came_from = {"1": contact.parameters.get(name), **contact.panel_studies}
    studies = [came_from.get(str(wave)) for wave in finished]
    # A wave that was done from a bookmark has an earlier wave's study or none, so any link may claim it.
    claimable = [wave for i, wave in enumerate(finished) if studies[i] in (study, None, *studies[:i])]
    return claimable[-1:]


def owed_to(participant: Participant, arrival: Arrival | None, outcome: str | None = None) -> list[Reward]:
    """Return what is owed for the outcome and for each finished wave, the newest first."""
    version = versions.of(participant)
    finished = [1] if participant.completed_at else []
    if participant.wave > 1:
        finished = list(participant.sittings.exclude(finished_at=None).values_list("wave", flat=True))
        if version.source.study_parameter:
            finished = _waves_paid_by_link(participant, arrival, finished)
    rewards = [_reward(participant, version.exit_route(wave), wave) for wave in finished]
    if outcome and not participant.completed_at and not participant.is_erased:
        rewards.append(_reward(participant, version.source.exit_route(outcome)))
    return [each for each in reversed(rewards) if each.code or each.url or each.credit]


def not_shown_yet(participant: Participant, arrival: Arrival | None) -> list[Reward]:
    """Return the last wave's reward if they had no waiting page, because this wave was open already."""
    previous, current = participant.sittings.filter(wave__in=[participant.wave - 1, participant.wave])
    if previous.finished_at is None or previous.finished_at < current.opens_at:
        return []
    return [each for each in owed_to(participant, arrival) if each.wave == previous.wave]
