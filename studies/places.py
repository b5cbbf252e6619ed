"""The places that are taken, counted from the participants' rows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count

from studies.models import PLACED_STATES, Participant, Segment


@dataclass(frozen=True)
class Places:
    counts: Counter[tuple[int, str, str]]
    """By segment, between condition and order."""
    segments: dict[int, Segment]

    @property
    def total(self) -> int:
        return self.counts.total()

    def by_quota(self) -> Counter[str]:
        found = Counter[str]()
        for (segment, _, _), count in self.counts.items():
            for key in self.segments[segment].quotas:
                found[key] += count
        return found

    def by_cell(self, stratum: list[Any] | None = None) -> Counter[str]:
        found = Counter[str]()
        for (segment, cell, _), count in self.counts.items():
            if stratum is None or self.segments[segment].stratum == stratum:
                found[cell] += count
        return found

    def by_order(self, cell: str) -> Counter[str]:
        found = Counter[str]()
        for (_, own, order), count in self.counts.items():
            if own == cell:
                found[order] += count
        return found


def places_taken(study_id: int, mode: str) -> Places:
    """Exact only inside the study's lock, after lapsed holds are recorded."""
    holders = Participant.objects.filter(study=study_id, mode=mode, state__in=PLACED_STATES)
    # Grouped in the order of the index, so that the database neither sorts nor reads the rows.
    rows = holders.values_list("state", "is_released", "segment", "cell", "order").annotate(count=Count("*"))
    counts = Counter[tuple[int, str, str]]()
    for _, is_released, segment, cell, order, count in rows:
        if not is_released:
            counts[segment, cell, order] += count
    return Places(counts, Segment.objects.filter(study=study_id).in_bulk())
