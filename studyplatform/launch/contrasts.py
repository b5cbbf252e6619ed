"""Judges whether the conditions of a draft differ, from the lists that sample profiles got in them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import combinations
from statistics import fmean
from typing import Any

from django.utils.text import capfirst

from studies.protocol import conditions
from studies.protocol.checks import condition_checks
from studies.protocol.conditions import Levels
from studies.protocol.document import Factor, Placed
from studyplatform.launch.lists import Listing, Occasion, Trial

_HIGH_OVERLAP, _SAME = 0.7, 0.95
# These settings say which items a list is to have.
_SOURCES = ("recommender", "ranks", "length", "among_most_rated")
# A tester sees these only through the lists and their explanations.
_SEEN_IN_LISTS = {*_SOURCES, "allow_repeats", "feedback", "explain", "explanation", "explanation_template"}

_Drawn = dict[Occasion, dict[str, Listing]]
_Shares = defaultdict[tuple[str, str, str], defaultdict[str, list[float]]]
"""By step and the names of two lists, the overlaps of each kind."""


def _share(first: Listing, second: Listing) -> float:
    """Return the share of the longer list's items that the other has too."""
    return len(dict(first).keys() & dict(second).keys()) / max(len(first), len(second))


def _paired(first: _Drawn, second: _Drawn, across_periods: bool = False) -> list[float]:
    """Return the overlaps of two conditions' lists for the same profile. Empty lists have none."""
    if across_periods:
        first, second = ({at._replace(period=None): each[at] for at in each} for each in (first, second))
    pairs = (zip(first[at].values(), second[at].values(), strict=False) for at in first if at in second)
    return [_share(a, b) for pair in pairs for a, b in pair if a and b]


def overlaps(trial: Trial) -> list[dict[str, Any]]:
    """Return the mean share of items that each two lists have in common, if they are meant to differ.

    `share` is for the lists as testers get them. In a block, a later list leaves out the items of an earlier
    one, so `same_turn` adds the share if both came at the same point.
    """
    protocol, shares = trial.version.protocol, _Shares(lambda: defaultdict(list))
    for (step, _), drawn in trial.shown.items():
        for listings in drawn.values():
            for (first, a), (second, b) in combinations(listings.items(), 2):
                shares[step, first, second]["share"] += [_share(a, b)] if a and b else []
    for placed in (each for each in protocol.placed_steps() if each.step.recommenders()):
        factors = protocol.factors_at(placed.within)
        for factor in factors:
            for others in conditions.cross(each for each in factors if each is not factor):
                for first_level, second_level in combinations(factor.levels, 2):
                    pair = others | {factor.key: first_level.key}, others | {factor.key: second_level.key}
                    _compare(trial, placed, factor, pair, shares)
    return [
        {"step": step, "first": first, "second": second}
        | {kind: fmean(values) for kind, values in kinds.items() if values}
        for (step, first, second), kinds in shares.items()
        if kinds["share"]
    ]


def _compare(
    trial: Trial, placed: Placed, factor: Factor, pair: tuple[Levels, Levels], shares: _Shares
) -> None:
    """Add the overlaps of two conditions that differ in one factor, if that factor is to change the items."""
    version, key = trial.version, placed.step.key
    specs = [version.step(key, levels) for levels in pair]
    varied = [name for name in _SOURCES if getattr(specs[0], name, None) != getattr(specs[1], name, None)]
    places = [(key, version.protocol.condition(levels)) for levels in pair]
    first, second = (trial.shown.get(place, {}) for place in places)
    kinds = {"share": _paired(first, second, across_periods=factor.design == "within")}
    if factor.design == "within":
        first, second = (trial.instead.get(place, {}) for place in places)
        kinds["same_turn"] = _paired(first, second)
    if varied == ["recommender"]:
        names = [spec.recommenders()[0] if spec.recommenders() else "no list" for spec in specs]
    else:
        names = [version.protocol.condition_title({factor.key: levels[factor.key]}) for levels in pair]
    has_uploads = any(map(version.taking_uploads, specs[0].recommenders()))
    if varied or (has_uploads and min(kinds.get("same_turn", kinds["share"]), default=1) < 1):
        for kind, values in kinds.items():
            shares[key, names[0], names[1]][kind] += values


def verdicts(trial: Trial, overlapping: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """Yield a level and a sentence for a factor with one level, and for conditions that hardly differ."""
    protocol, rules = trial.version.protocol, condition_checks.factor_rules(trial.version.protocol)

    def appearance(levels: Levels) -> Hashable:
        lists = []
        for placed in protocol.placed_steps():
            at_step = {factor.key: levels[factor.key] for factor in protocol.factors_at(placed.within)}
            source = trial.instead if placed.within else trial.shown
            drawn = source.get((placed.step.key, protocol.condition(at_step)), {})
            lists.append(frozenset((at, *listings.values()) for at, listings in drawn.items()))
        return condition_checks.pages(protocol, rules, levels, _SEEN_IN_LISTS), *lists

    for _, message in (
        *condition_checks.single_levels(protocol),
        *condition_checks.identical(protocol, appearance),
    ):
        yield "problem", f"{capfirst(message)}."
    for pair in overlapping:
        share = max(pair["share"], pair.get("same_turn", 0))
        if share >= _HIGH_OVERLAP:
            fact = f"In {pair['step']}, {pair['first']} and {pair['second']} share {share:.0%} of their items"
            when = " at the same point of the study" if share > pair["share"] else ""
            yield (
                "problem" if share > _SAME else "warning",
                f"{fact}{when}, so testers will hardly see a difference.",
            )
