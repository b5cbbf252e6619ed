"""A study's earlier versions under the keys that their parts have now."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

from studies.models import ProtocolVersion, Study
from studies.protocol import conditions
from studies.protocol.document import Protocol
from studies.protocol.evolution import rekeying
from studies.protocol.renames import Keys


@dataclass(frozen=True)
class Carried:
    """A version after the renames that came later. Its stored rows keep the keys of `original`."""

    original: Protocol
    protocol: Protocol
    keys: Keys
    round: int = 1
    """It rises with each version that has other between conditions or weights than the one before it."""

    @classmethod
    def unchanged(cls, protocol: Protocol) -> "Carried":
        return cls(protocol, protocol, Keys())

    @cached_property
    def _cells(self) -> dict[str, str]:
        return dict(zip(conditions.cells(self.original), conditions.cells(self.protocol), strict=True))

    @cached_property
    def _orders(self) -> dict[str, str]:
        return dict(zip(conditions.orders(self.original), conditions.orders(self.protocol), strict=True))

    @cached_property
    def orders_in_words(self) -> dict[str, str]:
        """Each order of the within conditions under the new keys, by its stored id."""
        orders = conditions.orders(self.protocol)
        return {
            old: conditions.order_in_words(self.protocol, orders[new]) for old, new in self._orders.items()
        }

    def cell(self, cell_id: str) -> str:
        """Return the id that a between condition has now."""
        return self._cells.get(cell_id, cell_id) if self.keys else cell_id

    def order(self, order_id: str) -> str:
        return self._orders.get(order_id, order_id) if self.keys else order_id


def carried(rows: Sequence[ProtocolVersion], draft: Protocol | None = None) -> dict[ProtocolVersion, Carried]:
    """Return a study's versions, which come oldest first, under the keys of the draft or else the last."""
    protocols = [row.protocol for row in rows]
    steps = [rekeying.since(*pair) for pair in pairwise([*protocols, draft] if draft else protocols)]
    versions, number, before = {}, 0, None
    for place, (row, protocol) in enumerate(zip(rows, protocols, strict=True)):
        renamed, keys = rekeying.carried(protocol, chain(*steps[place:]), row.number)
        if (weights := conditions.weights(renamed)) != before:
            number, before = number + 1, weights
        versions[row] = Carried(protocol, renamed, keys, number)
    return versions


def pending(study: Study, draft: Protocol | None = None) -> Keys:
    """Return the renames that lead from the study's newest version to its draft."""
    newest = study.version.protocol if study.version else None
    return Keys(rekeying.since(newest, draft or study.draft_protocol()))
