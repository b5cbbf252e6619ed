"""Takes sample profiles through every condition of a draft, and judges the lists that they get."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from analysis.metrics import beyond_accuracy
from core.background.jobs import Progress
from studies.lists.slates import UnsavedSlate
from studies.models import Study
from studies.previews.sample_tester import SampleTester
from studies.protocol import conditions
from studies.steps.base import StepType
from studies.steps.task import TaskStep
from studies.versions import PublishedVersion

_MIN_PROFILES, _MAX_PROFILES = 6, 30
_PAGE_BUDGET = 1_200
_PROFILES_BEFORE_GIVING_UP = 3
# The second repeat of a block is the first to show what earlier lists do to later ones.
_PERIODS_WITH_EVERY_LEVEL = (1, 2)
_SLOW_MS = 1_000
_MIN_SOLVABLE_SHARE = 0.9

Listing = tuple[tuple[int, str], ...]
"""A list as a tester sees it: each item's index in the catalogue, and its explanation."""


class Occasion(NamedTuple):
    """One sample profile at one repeat of a step."""

    profile: int
    period: int | None


def _by_recommender(lists: list[UnsavedSlate]) -> dict[str, UnsavedSlate]:
    """Return a page's list for each recommender. Items that come one at a time make one list."""
    joined: dict[str, UnsavedSlate] = {}
    for drawn in lists:
        whole = joined.setdefault(drawn.slate.recommender, UnsavedSlate(drawn.slate, []))
        whole.impressions.extend(drawn.impressions)
        whole.slate.failure = whole.slate.failure or drawn.slate.failure
    return joined


def _listings(step: StepType[Any], lists: list[UnsavedSlate]) -> dict[str, Listing]:
    """Return the list of each of a step's recommenders, also of those that this page does not show."""
    if not isinstance(step, TaskStep):
        return {}
    on_page = _by_recommender(lists)
    every = {key: on_page.get(key) or step.slate_builder.draw(key) for key in step.spec.recommenders()}
    return {
        key: tuple((shown.item.index, shown.explanation) for shown in drawn.impressions)
        for key, drawn in every.items()
    }


@dataclass
class _Tally:
    """Counts for the lists of one task, condition and recommender."""

    lists: list[list[int]] = field(default_factory=list)
    short: int = 0
    failures: list[str] = field(default_factory=list)
    milliseconds: list[float] = field(default_factory=list)
    solvable: list[bool] = field(default_factory=list)

    def add(self, step: TaskStep[Any], drawn: UnsavedSlate) -> None:
        self.lists.append([shown.item.index for shown in drawn.impressions])
        self.milliseconds.append(drawn.slate.latency_ms or 0)
        if drawn.slate.failure:
            self.failures.append(drawn.slate.failure)
        elif sum(not shown.is_fallback for shown in drawn.impressions) < len(step.spec.source_ranks()):
            self.short += 1
        if (is_solvable := step.is_solvable(drawn)) is not None:
            self.solvable.append(is_solvable)


class Trial:
    """The lists that sample profiles get in a draft. Creating it draws them."""

    def __init__(self, study: Study, version: PublishedVersion, progress: Progress) -> None:
        self.version = version
        self.shown = defaultdict[tuple[str, str], dict[Occasion, dict[str, Listing]]](dict)
        """By step and condition, each recommender's list on every occasion."""
        self.instead = defaultdict[tuple[str, str], dict[Occasion, dict[str, Listing]]](dict)
        """The same for the first repeats of a block, as if each within condition had had that turn."""
        self._steps = {placed.step.key: placed for placed in version.protocol.placed_steps()}
        self._repeats = conditions.repeated_sets(version.protocol)
        self._tallies = defaultdict[tuple[str, str, str], _Tally](_Tally)
        pages = len(version.cells) * len(version.usual_plan)
        self.profiles = max(_MIN_PROFILES, min(_MAX_PROFILES, _PAGE_BUDGET // pages))
        # There may be more orders than profiles, and neighbouring orders are much alike.
        orders = random.Random(0).sample(list(version.orders.values()), len(version.orders))
        for profile in range(self.profiles):
            progress(profile / self.profiles, f"Sample profile {profile + 1} of {self.profiles}")
            for between in version.cells.values():
                self._walk(
                    SampleTester(study, version, profile, between, orders[profile % len(orders)]), profile
                )
            # A service that does not answer would make each further list wait for its time-out.
            always_fails = any(len(tally.failures) == len(tally.lists) for tally in self._tallies.values())
            if always_fails and profile + 1 >= _PROFILES_BEFORE_GIVING_UP:
                self.profiles = profile + 1
                break

    def _walk(self, sample: SampleTester, profile: int) -> None:
        protocol = self.version.protocol
        for page in filter(sample.is_due, sample.plan):
            key, occasion = page["step"], Occasion(profile, page["period"])
            if page["period"] in _PERIODS_WITH_EVERY_LEVEL and self._steps[key].step.recommenders():
                self._try_every_level(sample, page, occasion)
            step, lists = sample.take(page)
            if not isinstance(step, TaskStep) or not lists:
                continue
            task = f"{key}, variant {page['variant']}" if "variant" in page else key
            for recommender, drawn in _by_recommender(lists).items():
                self._tallies[task, protocol.condition_title(page["levels"]), recommender].add(step, drawn)
            self.shown[key, protocol.condition(page["levels"])][occasion] = _listings(step, lists)

    def _try_every_level(
        self, sample: SampleTester, page: conditions.PlannedStep, occasion: Occasion
    ) -> None:
        """Draw what each within condition would show here. One tester's own lists differ in any case."""
        for within in self._repeats[self._steps[page["step"]].within]:
            other = page.copy()
            other["levels"] = page["levels"] | within
            condition = self.version.protocol.condition(other["levels"])
            self.instead[page["step"], condition][occasion] = _listings(*sample.draw(other))

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield a summary for each task, condition and recommender, in the order of the steps."""
        for task, condition, recommender in sorted(self._tallies, key=self._order):
            tally = self._tallies[task, condition, recommender]
            yield {
                "step": task,
                "condition": condition,
                "recommender": recommender,
                "lists": len(tally.lists),
                "diversity": self._mean(beyond_accuracy.diversity, tally.lists),
                "popularity": self._mean(beyond_accuracy.popularity, tally.lists),
                "short": tally.short,
                "empty": tally.lists.count([]),
                "failures": len(tally.failures),
                "cause": next(iter(tally.failures), ""),
                # The 90th percentile, because the first list of all also loads the model.
                "milliseconds": sorted(tally.milliseconds)[max(len(tally.lists) * 9 // 10 - 1, 0)],
                "solvable": sum(tally.solvable) if tally.solvable else None,
            }

    def _mean(self, metric: Callable[..., float | None], lists: list[list[int]]) -> float | None:
        values = (metric(self.version.catalogue.data, items) for items in lists)
        defined = [value for value in values if value is not None]
        return fmean(defined) if defined else None

    def _order(self, key: tuple[str, str, str]) -> tuple[Any, ...]:
        return list(self._steps).index(key[0].partition(",")[0]), *key


def verdicts(rows: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """Yield a level ("problem" or "warning") and a sentence for everything that looks wrong."""
    for row in rows:
        where, name, count = f"In {row['step']} ({row['condition']})", row["recommender"], row["lists"]
        if row["failures"]:
            cause = row["cause"].rstrip(".")
            yield "problem", f"{where}, {name} failed for {row['failures']} of {count} lists: {cause}."
        if row["empty"]:
            yield "problem", f"{where}, {name} had nothing left to show for {row['empty']} of {count} lists."
        if row["short"] > count / 10:
            level = "problem" if row["short"] > count / 2 else "warning"
            fact = f"{row['short']} of {count} lists came up short, or were padded with much-rated items"
            yield level, f"{where}, {fact}."
        if row["milliseconds"] > _SLOW_MS:
            yield "warning", f"{where}, {name} takes up to {row['milliseconds'] / 1000:.1f} s a list."
        if row["solvable"] is not None and row["solvable"] < _MIN_SOLVABLE_SHARE * count:
            level = "warning" if row["solvable"] else "problem"
            yield level, f"{where}, only {row['solvable']} of {count} lists have a right answer on offer."
