"""One tester's way through the study, with the lists that they saw."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from studies import versions
from studies.models import Event, Impression, Judgement, Participant
from studies.rights import records
from studies.steps.task import ITEMS_SHOWN

_MOST_EVENTS = 200


def of(person: Participant) -> Iterator[dict[str, Any]]:
    protocol = versions.of(person).protocol
    lists = defaultdict[int, Any](dict)
    done = defaultdict[int, list[str]](list)
    events = defaultdict[int, list[Event]](list)
    for each in Judgement.objects.filter(impression__slate__visit__participant=person).order_by("pk"):
        done[each.impression_id].append(
            each.get_kind_display() + ("" if each.value is None else f" {each.value:g}")
        )
    for shown in (
        Impression.objects.filter(slate__visit__participant=person)
        .select_related("slate", "item")
        .order_by("slate__number", "rank")
    ):
        lists[shown.slate.visit_id].setdefault(shown.slate, []).append((shown, done[shown.pk]))
    for event in Event.objects.filter(visit__participant=person).order_by("page_load", "sequence"):
        events[event.visit_id].append(event)
    for visit, given in records.pages(person):
        titles = {shown.item.title for own in lists[visit.pk].values() for shown, _ in own} | {ITEMS_SHOWN}
        yield {
            "visit": visit,
            "condition": protocol.condition_title(visit.levels) if visit.levels else "",
            "lists": list(lists[visit.pk].items()),
            "answers": [(asked, answer) for asked, answer in given if asked not in titles],
            "events": events[visit.pk][:_MOST_EVENTS],
            "event_count": len(events[visit.pk]),
        }
