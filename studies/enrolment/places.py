"""The places that are taken. Change them only inside the study's lock."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from django.db.models import OuterRef, QuerySet

from core.database import prepared
from studies.models import PLACED_STATES, Participant, Place, Segment

_SEGMENT_FIELDS = [field.attname for field in Segment._meta.concrete_fields]


@dataclass(frozen=True)
class Places:
    counts: list[tuple[Segment, int]]
    """Every segment, with the places taken in it."""

    @property
    def total(self) -> int:
        return sum(count for _, count in self.counts)

    def of_round(self, number: int) -> "Places":
        return Places([(segment, count) for segment, count in self.counts if segment.round == number])

    def by_quota(self) -> Counter[str]:
        totals = Counter[str]()
        for segment, count in self.counts:
            for key in segment.quotas:
                totals[key] += count
        return totals

    def by_cell(self, stratum: list[Any] | None = None) -> Counter[str]:
        totals = Counter[str]()
        for segment, count in self.counts:
            if stratum is None or segment.stratum == stratum:
                totals[segment.cell] += count
        return totals

    def by_order(self, cell: str | None = None) -> Counter[str]:
        totals = Counter[str]()
        for segment, count in self.counts:
            if cell in (None, segment.cell):
                totals[segment.order] += count
        return totals


def _last_number(segment: Any) -> QuerySet[Any]:
    return Place.objects.filter(segment=segment).order_by("-number").values_list("number", flat=True)[:1]


@prepared.query
def _segments(study_id: int, mode: str) -> QuerySet[Any]:
    segments = Segment.objects.filter(study=study_id, mode=mode).annotate(taken=_last_number(OuterRef("pk")))
    return segments.values_list("taken", *_SEGMENT_FIELDS)


@prepared.query
def _places_in(segment_id: int) -> QuerySet[Any]:
    return _last_number(segment_id)


def places_taken(study_id: int, mode: str) -> Places:
    """Return the places taken in each segment. They are exact only after lapsed holds are recorded."""
    rows = _segments(study_id, mode)
    return Places([(Segment.from_db("default", _SEGMENT_FIELDS, row[1:]), row[0] or 0) for row in rows])


def take(participant: Participant) -> None:
    segment_id = cast(int, participant.segment_id)
    [(count,)] = _places_in(segment_id) or [(0,)]
    prepared.insert(Place(participant_id=participant.pk, segment_id=segment_id, number=count + 1))


def give_up(*participant_ids: int) -> None:
    """Free these participants' places, and move the last places of each segment into the gaps."""
    freed, gaps = Place.objects.filter(pk__in=participant_ids), defaultdict[int, list[int]](list)
    for segment, number in freed.values_list("segment", "number"):
        gaps[segment].append(number)
    counts = {segment: max(_last_number(segment)) - len(numbers) for segment, numbers in gaps.items()}
    freed.delete()
    for segment, count in counts.items():
        beyond = list(Place.objects.filter(segment=segment, number__gt=count).values_list("pk", flat=True))
        for pk, number in zip(beyond, (number for number in gaps[segment] if number <= count), strict=True):
            Place.objects.filter(pk=pk).update(number=number)


def rebuild(study_id: int) -> None:
    """Number the places afresh from the participants' rows."""
    Place.objects.filter(segment__study=study_id).delete()
    holders = Participant.objects.filter(study=study_id, state__in=PLACED_STATES, is_released=False)
    numbers = defaultdict[int | None, Iterator[int]](lambda: itertools.count(1))
    rows = holders.values_list("pk", "segment")
    Place.objects.bulk_create(
        (Place(participant_id=pk, segment_id=segment, number=next(numbers[segment])) for pk, segment in rows),
        batch_size=2_000,
    )
