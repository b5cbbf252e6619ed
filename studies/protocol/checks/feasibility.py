"""Works out whether the places that are left can be filled, by solving small integer programs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from studies.protocol.checks.coverage import Combination, Coverage

_SECONDS_TO_SOLVE = 3
_QUOTAS_TRIED_ALONE = 30
_MAX_LISTED = 8


class _UnsolvedError(Exception):
    pass


@dataclass(frozen=True)
class Outlook:
    """How far the places that are left can be filled under the quotas."""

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
            short = short_list([f"{key} by {count}" for key, count in self.stranded.items()])
            yield f"no eligible tester fits both these quotas and the rest, so they will fall short: {short}"


def short_list(names: Sequence[str]) -> str:
    """Return the first few names for a message, and how many more there are."""
    text = "; ".join(names[:_MAX_LISTED])
    return f"{text}; and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else text


def outlook(coverage: Coverage, taken: int = 0, claimed: Mapping[str, int] | None = None) -> Outlook | None:
    """Return the outlook when `taken` places are gone, or None if there are too many quotas to solve.

    `claimed` gives the places that are gone in each quota. A group is the set of quotas that a tester meets.
    """
    plan, combinations = coverage.recruitment, coverage.combinations()
    if combinations is None:
        return None
    left = max(0, plan.target - taken)
    room = {key: max(0, cap - (claimed or {}).get(key, 0)) for key, cap in plan.caps().items()}
    places = ((each, min([left, *(room[key] for key in each.quotas)])) for each in combinations)
    still_open = [(each, count) for each, count in places if count]
    groups = {each.quotas for each, _ in still_open}

    def fill(kinds: Collection[frozenset[str]], total: int = left) -> int:
        """Return the most places that testers of these groups can take."""
        return sum(_best_allocation(dict.fromkeys(kinds, 1), room, total).values())

    def fill_within(question: str) -> int:
        return fill({each.quotas for each, _ in still_open if each.is_covered_on(question)})

    try:
        fullest = _best_allocation({group: len(group) for group in groups}, room, left)
        short = [key for key in room if sum(n for group, n in fullest.items() if key in group) < room[key]]
        stranded = {
            key: room[key] - fill([group for group in groups if key in group], room[key])
            for key in (short[:_QUOTAS_TRIED_ALONE] if left else ())
        }
        fillable = fill(groups)
        initial = outlook(coverage) if short and taken else None
        has_lost = bool(initial and initial.fills_every_quota)
        outside = {
            short_list([str(band) for band in bands]): fillable - fill_within(question)
            for question, bands in groupby(coverage.uncovered(), lambda band: band.question)
        }
    except _UnsolvedError:
        return None
    return Outlook(left, fillable, _positive(outside), still_open, _positive(stranded), not short, has_lost)


def _positive(counts: dict[str, int]) -> dict[str, int]:
    return {key: count for key, count in counts.items() if count}


def _best_allocation(
    weights: Mapping[frozenset[str], int], room: Mapping[str, int], total: int
) -> dict[frozenset[str], int]:
    """Return how many testers of each group give the highest total weight, with `total` places in all."""
    if len(weights) < 2:
        return {group: min([total, *(room[key] for key in group)]) for group in weights}
    # Imported here because it is slow to load and testers' pages never need it.
    from scipy import optimize, sparse

    rows = {key: row for row, key in enumerate(room, start=1)}
    cells = [(row, column) for column, group in enumerate(weights) for row in (0, *map(rows.get, group))]
    shape = len(room) + 1, len(weights)  # row 0 limits the total, and each further row one quota
    matrix = sparse.csr_matrix(([1] * len(cells), tuple(zip(*cells, strict=True))), shape)
    result = optimize.milp(
        [-value for value in weights.values()],
        constraints=optimize.LinearConstraint(matrix, ub=[total, *room.values()]),
        integrality=[1] * len(weights),
        options={"time_limit": _SECONDS_TO_SOLVE, "mip_rel_gap": 0},
    )
    if not result.success:
        raise _UnsolvedError
    return dict(zip(weights, map(round, result.x.tolist()), strict=True))
