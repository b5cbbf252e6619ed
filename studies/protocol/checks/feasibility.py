"""Whether the places that are left can be filled, as small integer programs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from studies.protocol.checks.coverage import Combination, Coverage

_SECONDS_TO_SOLVE = 3
_QUOTAS_TRIED_ALONE = 30
_NAMED = 8


class _UnsolvedError(Exception):
    pass


@dataclass(frozen=True)
class Outlook:
    left: int
    fillable: int
    """The most of them that any testers could take."""
    only_outside: dict[str, int]
    """For answers that fall in no quota on one question, how many places nobody else could take."""
    open: list[tuple[Combination, int]]
    """Who can still get a place, and how many of them at most."""
    stranded: dict[str, int]
    """For a quota, how many of its places the other quotas make impossible to fill."""
    fills_every_quota: bool
    has_lost_quotas: bool
    """Every quota could have been filled before anybody came, but no longer."""

    def warnings(self) -> Iterator[str]:
        if self.fillable < self.left:
            yield (
                f"stranded places: {self.left - self.fillable} of the {self.left} to be filled. "
                "Whoever came for them would be over a quota"
            )
        for answers, count in self.only_outside.items():
            yield f"only testers in no quota can take {count} of the {self.left} open place(s) ({answers})"
        if self.has_lost_quotas and not self.stranded:
            yield "too few places are left to fill every quota; a higher target with the same caps makes room"
        if self.stranded:
            short = listed([f"{key} by {count}" for key, count in self.stranded.items()])
            yield f"no eligible tester fits both these quotas and the rest, so they will fall short: {short}"


def listed(names: Sequence[str]) -> str:
    return "; ".join(names[:_NAMED]) + f"; and {len(names) - _NAMED} more" * (len(names) > _NAMED)


def outlook(coverage: Coverage, taken: int = 0, claimed: Mapping[str, int] | None = None) -> Outlook | None:
    """None if the quotas are too many to work through."""
    plan, combinations = coverage.recruitment, coverage.combinations()
    if combinations is None:
        return None
    left = max(0, plan.target - taken)
    room = {key: max(0, cap - (claimed or {}).get(key, 0)) for key, cap in plan.caps().items()}
    places = ((each, min([left, *(room[key] for key in each.quotas)])) for each in combinations)
    still_open = [(each, count) for each, count in places if count]
    groups = {each.quotas for each, _ in still_open}

    def fill(kinds: Collection[frozenset[str]]) -> int:
        return sum(_best(dict.fromkeys(kinds, 1), room, left).values())

    def fill_within(question: str) -> int:
        return fill({each.quotas for each, _ in still_open if each.is_covered_on(question)})

    try:
        fullest = _best({group: len(group) for group in groups}, room, left)
        short = [key for key in room if sum(n for group, n in fullest.items() if key in group) < room[key]]
        stranded = {
            key: room[key] - sum(_best({g: 1 for g in groups if key in g}, room, room[key]).values())
            for key in (short[:_QUOTAS_TRIED_ALONE] if left else ())
        }
        fillable = fill(groups)
        at_start = outlook(coverage) if short and taken else None
        has_lost = bool(at_start and at_start.fills_every_quota)
        outside = {
            listed([str(band) for band in bands]): fillable - fill_within(question)
            for question, bands in groupby(coverage.uncovered(), lambda band: band.question)
        }
        return Outlook(
            left, fillable, _positive(outside), still_open, _positive(stranded), not short, has_lost
        )
    except _UnsolvedError:
        return None


def _positive(counts: dict[str, int]) -> dict[str, int]:
    return {key: count for key, count in counts.items() if count}


def _best(
    worth: Mapping[frozenset[str], int], room: Mapping[str, int], total: int
) -> dict[frozenset[str], int]:
    """How many testers of each set of quotas give the most worth, with room for `total` in all."""
    if len(worth) < 2:
        return {group: min([total, *(room[key] for key in group)]) for group in worth}
    # Imported here because it is slow to load and testers' pages never need it.
    from scipy import optimize, sparse

    rows = {key: row for row, key in enumerate(room, start=1)}
    cells = [(row, column) for column, group in enumerate(worth) for row in (0, *map(rows.get, group))]
    matrix = sparse.csr_matrix(
        ([1] * len(cells), tuple(zip(*cells, strict=True))), (len(room) + 1, len(worth))
    )
    result = optimize.milp(
        [-value for value in worth.values()],
        constraints=optimize.LinearConstraint(matrix, ub=[total, *room.values()]),
        integrality=[1] * len(worth),
        options={"time_limit": _SECONDS_TO_SOLVE, "mip_rel_gap": 0},
    )
    if not result.success:
        raise _UnsolvedError
    return dict(zip(worth, map(round, result.x.tolist()), strict=True))
