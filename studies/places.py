"""The places that are taken."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, cast

from django.db.models import Count

from studies.models import Participant, Place, Segment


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

    def by_order(self, cell: str) -> Counter[str]:
        found = Counter[str]()
        for segment, count in self.counts:
            if segment.cell == cell:
                found[segment.order] += count
        return found


def places_taken(study_id: int, mode: str) -> Places:
    """Exact only after lapsed holds are recorded."""
    segments = list(Segment.objects.filter(study=study_id, mode=mode))
    rows = Place.objects.filter(segment__in=segments).values_list("segment").annotate(count=Count("*"))
    taken = dict(rows)
    return Places([(segment, taken.get(segment.pk, 0)) for segment in segments])


def take(participant: Participant) -> None:
    """Call it inside the study's lock, having found room."""
    Place.objects.create(participant=participant, segment_id=cast(int, participant.segment_id))


def give_up(participant: Participant) -> None:
    Place.objects.filter(participant=participant).delete()
