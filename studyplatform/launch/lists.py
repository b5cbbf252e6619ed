"""Takes sample profiles through every condition of a draft, and judges the lists that they get."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean
from typing import Any

from analysis.metrics import beyond_accuracy
from core.background.jobs import Progress
from studies.lists.slates import History, SlateBuilder, UnsavedSlate
from studies.models import Study
from studies.previews.sample_tester import SampleTester
from studies.steps.task import TaskStep
from studies.versions import PublishedVersion

_MIN_PROFILES, _MAX_PROFILES = 6, 30
_PAGE_BUDGET = 1_200
_PROFILES_BEFORE_GIVING_UP = 3
_MAX_COMPARED_RECOMMENDERS = 12
_SLOW_MS = 1_000
_HIGH_OVERLAP = 0.7
_MIN_SOLVABLE_SHARE = 0.9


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
        wanted = 1 if step.spec.shows_one_at_a_time else len(step.spec.source_ranks())
        if drawn.slate.failure:
            self.failures.append(drawn.slate.failure)
        elif sum(not shown.is_fallback for shown in drawn.impressions) < wanted:
            self.short += 1
        if (is_solvable := step.is_solvable(drawn)) is not None:
            self.solvable.append(is_solvable)


class Trial:
    """The lists that sample profiles get in a draft. Creating it draws them."""

    def __init__(self, study: Study, version: PublishedVersion, progress: Progress) -> None:
        self._version = version
        self._steps = {placed.step.key: placed.step for placed in version.protocol.placed_steps()}
        self._tallies = defaultdict[tuple[str, str, str], _Tally](_Tally)
        # By step, recommender and profile: the list that the profile's ratings alone give.
        self._unfiltered = defaultdict[str, defaultdict[str, dict[int, set[int]]]](lambda: defaultdict(dict))
        pages = len(version.cells) * len(version.usual_plan)
        self.profiles = max(_MIN_PROFILES, min(_MAX_PROFILES, _PAGE_BUDGET // pages))
        for profile in range(self.profiles):
            progress(profile / self.profiles, f"Sample profile {profile + 1} of {self.profiles}")
            for between in version.cells.values():
                self._walk(SampleTester(study, version, profile, between), profile)
            # A service that does not answer would make each further list wait for its time-out.
            always_fails = any(len(tally.failures) == len(tally.lists) for tally in self._tallies.values())
            if always_fails and profile + 1 >= _PROFILES_BEFORE_GIVING_UP:
                self.profiles = profile + 1
                break

    def _walk(self, sample: SampleTester, profile: int) -> None:
        for position, page in enumerate(sample.plan):
            step, lists = sample.take(position)
            if not isinstance(step, TaskStep) or not lists:
                continue
            spec, condition = step.spec, self._version.protocol.condition_title(page["levels"])
            task = f"{spec.key}, variant {page['variant']}" if "variant" in page else spec.key
            for drawn in lists:
                self._tallies[task, condition, drawn.slate.recommender].add(step, drawn)
            # Later lists leave out what earlier ones showed, which would make any two look different.
            only_ratings = History(set(sample.history.ratings), sample.history.ratings)
            builder = SlateBuilder(self._version, step.visit, spec, only_ratings)
            ranks_vary = "ranks" in self._steps[spec.key].variables()
            for key in spec.recommenders():
                by_profile = self._unfiltered[spec.key][f"{key} (ranks {spec.ranks})" if ranks_vary else key]
                if profile not in by_profile:
                    by_profile[profile] = {shown.item.index for shown in builder.draw(key).impressions}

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
                "failures": len(tally.failures),
                "cause": next(iter(tally.failures), ""),
                # The 90th percentile, because the first list of all also loads the model.
                "milliseconds": sorted(tally.milliseconds)[max(len(tally.lists) * 9 // 10 - 1, 0)],
                "solvable": sum(tally.solvable) if tally.solvable else None,
            }

    def _mean(self, metric: Callable[..., float | None], lists: list[list[int]]) -> float | None:
        values = (metric(self._version.catalogue.data, items) for items in lists)
        defined = [value for value in values if value is not None]
        return fmean(defined) if defined else None

    def _order(self, key: tuple[str, str, str]) -> tuple[Any, ...]:
        return list(self._steps).index(key[0].partition(",")[0]), *key

    def overlaps(self) -> Iterator[dict[str, Any]]:
        """Yield the mean share of items that each two recommenders of a step have in common for a profile."""
        for step, lists in self._unfiltered.items():
            for first, second in combinations(list(lists)[:_MAX_COMPARED_RECOMMENDERS], 2):
                profiles = lists[first].keys() & lists[second].keys()
                pairs = [(lists[first][profile], lists[second][profile]) for profile in profiles]
                if shares := [len(a & b) / max(len(a), len(b)) for a, b in pairs if a and b]:
                    yield {"step": step, "first": first, "second": second, "share": fmean(shares)}


def verdicts(rows: list[dict[str, Any]], overlaps: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """Yield a level ("problem" or "warning") and a sentence for everything that looks wrong."""
    for pair in overlaps:
        if pair["share"] >= _HIGH_OVERLAP:
            level = "problem" if pair["share"] > 0.95 else "warning"
            fact = f"In {pair['step']}, {pair['first']} and {pair['second']} share {pair['share']:.0%}"
            yield level, f"{fact} of their items, so testers will hardly see a difference."
    for row in rows:
        where, name, count = f"In {row['step']} ({row['condition']})", row["recommender"], row["lists"]
        if row["failures"]:
            cause = row["cause"].rstrip(".")
            yield "problem", f"{where}, {name} failed for {row['failures']} of {count} lists: {cause}."
        if row["short"] > count / 10:
            level = "problem" if row["short"] > count / 2 else "warning"
            fact = f"{row['short']} of {count} lists came up short, or were padded with much-rated items"
            yield level, f"{where}, {fact}."
        if row["milliseconds"] > _SLOW_MS:
            yield "warning", f"{where}, {name} takes up to {row['milliseconds'] / 1000:.1f} s a list."
        if row["solvable"] is not None and row["solvable"] < _MIN_SOLVABLE_SHARE * count:
            level = "warning" if row["solvable"] else "problem"
            yield level, f"{where}, only {row['solvable']} of {count} lists have a right answer on offer."
