"""The places that are taken. Change them only inside the study's lock."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from django.db.models import OuterRef, QuerySet

from studies.models import PLACED_STATES, Participant, Place, Segment


@dataclass(frozen=True)
class Places:
    counts: list[tuple[Segment, int]]
    """Every segment, with the places taken in it."""

    @property
    def total(self) -> int:
        return sum(count for _, count in self.counts)

    def by_quota(self) -> Counter[str]:
        found = Counter[str]()
        for segment, count in self.counts:
            for key in segment.quotas:
                found[key] += count
        return found

    def by_cell(self, stratum: list[Any] | None = None) -> Counter[str]:
        found = Counter[str]()
        for segment, count in self.counts:
            if stratum is None or segment.stratum == stratum:
                found[segment.cell] += count
        return found

    def by_order(self, cell: str | None = None) -> Counter[str]:
        found = Counter[str]()
        for segment, count in self.counts:
            if cell in (None, segment.cell):
                found[segment.order] += count
        return found


def _last_number(segment: Any) -> QuerySet[Any]:
    return Place.objects.filter(segment=segment).order_by("-number").values_list("number", flat=True)[:1]


def places_taken(study_id: int, mode: str) -> Places:
    """Exact only after lapsed holds are recorded."""
    segments = Segment.objects.filter(study=study_id, mode=mode).annotate(taken=_last_number(OuterRef("pk")))
    return Places([(segment, segment.taken or 0) for segment in segments])


def take(participant: Participant) -> None:
    segment_id = cast(int, participant.segment_id)
    number = max(_last_number(segment_id), default=0) + 1
    Place.objects.create(participant=participant, segment_id=segment_id, number=number)


def give_up(*participant_ids: int) -> None:
    """The last places of each segment move into the gaps."""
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
