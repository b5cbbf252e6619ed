"""Which versions' data may be analysed together, and the keys that keep the rest apart."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from studies.protocol.evolution import differences, rekeying
from studies.protocol.evolution.differences import Difference
from studies.protocol.evolution.meanings import Meanings, Part
from studies.protocol.renames import Keys, Rename


class Declaration(NamedTuple):
    """A researcher's word that a part means the same in two versions."""

    earlier: int
    later: int
    part: Part
    reason: str


@dataclass(frozen=True)
class Change:
    """One change of meaning, in version `later` against each of the `earlier` ones."""

    earlier: list[int]
    later: int
    difference: Difference
    measures: list[str]
    """The steps, and the single questions and scores, that rest on it."""
    reasons: list[str]
    """Why it was declared harmless. Empty if it was not."""

    @property
    def sentence(self) -> str:
        """The change and its consequence, in words that may leave the team."""
        what = (
            f"{self.difference.summary} in version {self.later}, against {versions_in_words(self.earlier)}."
        )
        if self.reasons:
            reasons = " ".join(f"“{reason}”" for reason in self.reasons)
            return f"{what} A researcher declared this harmless, so it splits no data: {reasons}"
        return f"{what} The data from before and after is analysed apart for: {', '.join(self.measures)}."


def versions_in_words(numbers: Sequence[int]) -> str:
    *first, last = sorted(numbers)
    if len(first) > 1 and last - first[0] == len(first):
        return f"versions {first[0]} to {last}"
    return f"versions {', '.join(map(str, first))} and {last}" if first else f"version {last}"


class Pooling:
    """Compares a study's versions, which are given by number and all use the same keys."""

    def __init__(self, versions: Mapping[int, Meanings], declarations: Sequence[Declaration] = ()) -> None:
        """`versions` must include each one that a declaration names."""
        self._versions, self._declarations = versions, declarations
        self._compared: dict[tuple[int, int], dict[Part, Difference]] = {}

    def _between(self, one: int, other: int) -> dict[Part, Difference]:
        pair = min(one, other), max(one, other)
        if pair not in self._compared:
            old, new = (self._versions[number] for number in pair)
            is_alike = (old.parts, list(old.steps.items())) == (new.parts, list(new.steps.items()))
            listed = [] if is_alike else differences.between(old, new)
            self._compared[pair] = {each.part: each for each in listed}
        return self._compared[pair]

    def _reasons(self, one: int, other: int, difference: Difference) -> list[str]:
        """Return the reasons of the declarations that together lead from one version to the other."""
        declared = [each for each in self._declarations if each.part == difference.part]
        if not (declared and difference.may_be_harmless):
            return []
        links = {frozenset((each.earlier, each.later)): [each.reason] for each in declared}
        reached, queue = {one: list[str]()}, [one]
        stops = sorted({other, *(number for pair in links for number in pair)})
        for here in queue:
            for there in (number for number in stops if number not in reached):
                link = [] if self._is_alike(here, there, difference) else links.get(frozenset((here, there)))
                if link is not None:
                    reached[there] = reached[here] + link
                    queue.append(there)
        return list(dict.fromkeys(reached.get(other, [])))

    def _is_alike(self, one: int, other: int, difference: Difference) -> bool:
        """Return whether two versions agree on the part, and both measure what the difference reaches."""
        return difference.part not in self._between(one, other) and all(
            difference.steps <= steps.keys()
            and all(step in steps and key in steps[step].asked for step, key in difference.asked)
            for steps in (self._versions[one].steps, self._versions[other].steps)
        )

    def changes_in(self, later: int, earlier: Collection[int]) -> list[Change]:
        """Return what one version changed against others. What is alike for several is listed once."""
        changes: dict[object, Change] = {}
        for number in sorted(earlier):
            for difference in self._between(number, later).values():
                reasons = self._reasons(number, later, difference)
                steps = [key for key in self._versions[later].steps if key in difference.steps]
                asked = sorted(f"{step}.{key}" for step, key in difference.asked if step not in steps)
                name = difference.summary, *difference.details, *reasons, *steps, *asked
                change = changes.setdefault(name, Change([], later, difference, steps + asked, reasons))
                change.earlier.append(number)
        return list(changes.values())

    def new_in(self, later: int, earlier: Collection[int]) -> list[Change]:
        """Return the changes of one version that the last of the earlier ones did not have already."""
        changes = self.changes_in(later, earlier)
        return [change for change in changes if not self._is_alike(max(earlier), later, change.difference)]

    def changes(self, numbers: Collection[int]) -> Iterator[Change]:
        """Yield the changes among these versions, each at the first version that has it."""
        ordered = sorted(numbers)
        for place, later in enumerate(ordered[1:], start=1):
            yield from self.new_in(later, ordered[:place])

    def _standing(self, one: int, other: int) -> list[Difference]:
        return [each for each in self._between(one, other).values() if not self._reasons(one, other, each)]

    def separating_keys(self, numbers: Collection[int]) -> dict[int, Keys]:
        """Return for each version the renames after which no key has two meanings among these versions.

        The newest meaning keeps its key. Another is named after its first version, as in `pick-v1`.
        """
        standing = {pair: self._standing(*pair) for pair in combinations(sorted(numbers), 2)}
        steps = {pair: {key for each in standing[pair] for key in each.steps} for pair in standing}
        renames = {number: list[Rename]() for number in numbers}
        if not any(standing.values()):
            return {number: Keys() for number in numbers}
        taken = {key for number in numbers for key in rekeying.keys_in(self._versions[number].protocol)}

        def separate(
            kind: str, clashes: Mapping[tuple[int, int], set[str]], has: Callable[[int, str], bool]
        ) -> None:
            for key in sorted(set().union(*clashes.values())):
                apart = {pair for pair, keys in clashes.items() if key in keys}
                for group in _groups([number for number in numbers if has(number, key)], apart)[1:]:
                    taken.add(new := rekeying.key_of_version(key, min(group), taken))
                    for number in group:
                        renames[number].append(Rename.model_validate({"kind": kind, "old": key, "new": new}))

        separate("step", steps, lambda number, key: key in self._versions[number].steps)
        by_step, questions = (
            {n: Keys(renames[n]) for n in numbers},
            defaultdict[tuple[int, int], set[str]](set),
        )
        for (one, other), listed in standing.items():
            for step, key in (pair for each in listed for pair in each.asked):
                if by_step[one].key("step", step) == by_step[other].key("step", step):
                    questions[one, other].add(key)
        separate(
            "question",
            questions,
            lambda number, key: any(key in step.asked for step in self._versions[number].steps.values()),
        )
        return {number: Keys(renames[number]) for number in numbers}


def _groups(numbers: Collection[int], apart: Collection[tuple[int, int]]) -> list[list[int]]:
    """Group versions so that no pair in `apart` shares a group. The newest version is in the first."""
    groups: list[list[int]] = []
    for number in sorted(numbers, reverse=True):
        fitting = (group for group in groups if all((number, later) not in apart for later in group))
        if group := next(fitting, None):
            group.append(number)
        else:
            groups.append([number])
    return groups
