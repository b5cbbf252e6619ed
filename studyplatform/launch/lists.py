"""Sample profiles through every condition, and what their lists are like."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean
from typing import Any

from analysis.metrics import beyond_accuracy
from core.background.jobs import Progress
from studies.lists.slates import History, SlateBuilder, UnsavedSlate
from studies.models import Study
from studies.previews.sample_tester import Sample
from studies.protocol.steps.tasks import TaskSpec
from studies.steps.task import TaskStep
from studies.versioning.versions import Published

_MOST_PROFILES, _FEWEST_PROFILES, _PAGES = 30, 6, 1_200
_SLOW_MS, _ALIKE, _SOLVABLE, _GIVE_UP_AFTER = 1_000, 0.7, 0.9, 3


@dataclass
class _Tally:
    """The lists of one task, condition and recommender."""

    lists: list[list[int]] = field(default_factory=list)
    short: int = 0
    failures: list[str] = field(default_factory=list)
    milliseconds: list[float] = field(default_factory=list)
    solvable: list[bool] = field(default_factory=list)


class Trial:
    def __init__(self, study: Study, version: Published, progress: Progress) -> None:
        self._version, self._tallies = version, defaultdict[tuple[str, str, str], _Tally](_Tally)
        self._fresh = defaultdict[str, defaultdict[str, dict[int, list[int]]]](lambda: defaultdict(dict))
        """By step, recipe and profile: the list that the profile's ratings alone give."""
        pages = len(version.cells) * len(version.usual_plan)
        self.profiles = max(_FEWEST_PROFILES, min(_MOST_PROFILES, _PAGES // pages))
        for number in range(self.profiles):
            progress(number / self.profiles, f"Sample profile {number + 1} of {self.profiles}")
            for between in version.cells.values():
                self._walk(Sample(study, version, number, between), number)
            # A service that does not answer would make each further list wait for its time-out.
            if number + 1 >= _GIVE_UP_AFTER and any(
                len(each.failures) == len(each.lists) for each in self._tallies.values()
            ):
                self.profiles = number + 1
                break

    def _walk(self, sample: Sample, number: int) -> None:
        for position, page in enumerate(sample.plan):
            step, lists = sample.take(position)
            if not isinstance(step, TaskStep) or not lists:
                continue
            spec, condition = step.spec, self._version.protocol.condition_title(page["levels"])
            for drawn in lists:
                name = spec.key + f", variant {page['variant']}" if "variant" in page else spec.key
                self._count(self._tallies[name, condition, drawn.slate.recommender], step, drawn)
            # Later lists leave out what earlier ones showed, which would make any two look different.
            step.drawer = SlateBuilder(
                self._version, step.visit, spec, History(set(sample.history.ratings), sample.history.ratings)
            )
            for key in spec.recommenders():
                own = self._fresh[spec.key][
                    key + f" (ranks {spec.ranks})" * ("ranks" in self._varied(spec))
                    if hasattr(spec, "ranks")
                    else key
                ]
                if number not in own:
                    own[number] = [shown.item.index for shown in step.drawer.draw(key).impressions]

    def _varied(self, spec: TaskSpec) -> dict[str, str]:
        return next(
            p.step.variables() for p in self._version.protocol.placed_steps() if p.step.key == spec.key
        )

    def _count(self, tally: _Tally, step: TaskStep[Any], drawn: UnsavedSlate) -> None:
        wanted = 1 if step.spec.shows_one_at_a_time else len(step.spec.source_ranks())
        tally.lists.append([shown.item.index for shown in drawn.impressions])
        tally.short += (
            sum(not shown.is_fallback for shown in drawn.impressions) < wanted and not drawn.slate.failure
        )
        tally.failures += filter(None, [drawn.slate.failure])
        tally.milliseconds.append(drawn.slate.latency_ms or 0)
        tally.solvable += [] if (is_solvable := step.is_solvable(drawn)) is None else [is_solvable]

    def rows(self) -> Iterator[dict[str, Any]]:
        data = self._version.catalogue.data
        for (step, condition, recommender), tally in sorted(
            self._tallies.items(), key=lambda pair: self._order(pair[0])
        ):
            measures = {
                name: [
                    value
                    for items in tally.lists
                    if (value := getattr(beyond_accuracy, name)(data, items)) is not None
                ]
                for name in ("diversity", "popularity")
            }
            yield {
                "step": step,
                "condition": condition,
                "recommender": recommender,
                "lists": len(tally.lists),
                **{name: fmean(values) if values else None for name, values in measures.items()},
                "short": tally.short,
                "failures": len(tally.failures),
                "cause": next(iter(tally.failures), ""),
                # The first list of all also loads the model.
                "milliseconds": sorted(tally.milliseconds)[max(len(tally.lists) * 9 // 10 - 1, 0)],
                "solvable": sum(tally.solvable) if tally.solvable else None,
            }

    def _order(self, key: tuple[str, str, str]) -> tuple[Any, ...]:
        steps = [placed.step.key for placed in self._version.protocol.placed_steps()]
        return steps.index(key[0].partition(",")[0]), *key

    def overlaps(self) -> Iterator[dict[str, Any]]:
        """The items that two lists for the same profile share, over the longer list."""
        for step, recipes in self._fresh.items():
            for (first, ours), (second, theirs) in combinations(list(recipes.items())[:12], 2):
                pairs = [(set(ours[at]), set(theirs[at])) for at in ours.keys() & theirs.keys()]
                if shares := [len(a & b) / max(len(a), len(b)) for a, b in pairs if a and b]:
                    yield {"step": step, "first": first, "second": second, "share": fmean(shares)}


def verdicts(rows: list[dict[str, Any]], overlaps: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """Each is a problem or a warning, with its sentence."""
    for each in overlaps:
        if each["share"] >= _ALIKE:
            level = "problem" if each["share"] > 0.95 else "warning"
            yield (
                level,
                f"In {each['step']}, {each['first']} and {each['second']} share {each['share']:.0%} "
                "of their items, so testers will hardly see a difference.",
            )
    for row in rows:
        where, count = f"In {row['step']} ({row['condition']})", row["lists"]
        if row["failures"]:
            yield (
                "problem",
                f"{where}, {row['recommender']} failed for {row['failures']} of {count} lists: "
                f"{row['cause'].rstrip('.')}.",
            )
        if row["short"] > count / 10:
            level = "problem" if row["short"] > count / 2 else "warning"
            yield (
                level,
                f"{where}, {row['short']} of {count} lists came up short, "
                "or were padded with much-rated items.",
            )
        if row["milliseconds"] > _SLOW_MS:
            yield (
                "warning",
                f"{where}, {row['recommender']} takes up to {row['milliseconds'] / 1000:.1f} s a list.",
            )
        if row["solvable"] is not None and row["solvable"] < _SOLVABLE * count:
            level = "warning" if row["solvable"] else "problem"
            yield level, f"{where}, only {row['solvable']} of {count} lists have a right answer on offer."
