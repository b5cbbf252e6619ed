"""Comparing offline figures with what testers perceived."""

from typing import Any

from analysis import stats
from analysis.data.design import level_column
from analysis.data.frames import Frames
from analysis.results import offline_metrics
from analysis.results.result_types import Beside, BesideLevel, BesidePair, Offline, Outcome
from analysis.results.stages import direction, offline_figure, offline_pair
from analysis.results.variables import term_name
from studies.protocol.plan_names import WAVE_FACTOR

# By the keys of the library's constructs.
_METRIC_OF = {
    "satisfaction": "ndcg",
    "perceived_accuracy": "ndcg",
    "trust": "ndcg",
    "novelty": "novelty",
    "diversity": "diversity",
    "serendipity": "serendipity",
}


def verdict(first: int, second: int) -> str:
    """Say how the directions of two stages relate."""
    if first and second:
        return "agree" if first == second else "opposite"
    if first or second:
        return "first_only" if first else "second_only"
    return "neither"


def perceived_p(outcome: Outcome, effect: stats.Effect, contrast: stats.Contrast) -> float | None:
    """Return a pair's p, which counts only after its main effect, as everywhere in the report."""
    overall = outcome.p_holm.get(term_name(effect), getattr(effect.test, "p", None))
    return None if overall is None else max(overall, contrast.p_holm)


def _recommenders(frames: Frames, factor: str) -> dict[str, str]:
    """Return each level's recommender, where it had only one."""
    shown = frames.lists.groupby(level_column(factor))["recommender"].unique()
    return {level: keys[0] for level, keys in shown.items() if len(keys) == 1}


def _beside(offline: dict[str, Any], outcome: Outcome, effect: stats.Effect, keys: dict[str, str]) -> Beside:
    factor, label = effect.factors[0], offline_metrics.label(_METRIC_OF[outcome.measure.name], offline["k"])
    levels = [
        BesideLevel(level, keys[level], offline_figure(offline, label, keys[level]), cell.summary.centre)
        for cell in effect.levels
        if (level := cell.levels[factor]) in keys
    ]
    pairs = []
    for each in (c for c in effect.contrasts if c.earlier in keys and c.later in keys):
        difference, p = offline_pair(offline, label, keys[each.earlier], keys[each.later])
        if difference is not None:
            felt, felt_p = each.interval.estimate, perceived_p(outcome, effect, each)
            agreement = verdict(direction(difference, p), direction(felt, felt_p))
            pairs.append(BesidePair(each.earlier, each.later, difference, p, felt, felt_p, agreement))
    return Beside(outcome.title, factor, label, levels, pairs)


def compare(offline: dict[str, Any] | None, frames: Frames, outcomes: list[Outcome]) -> Offline | None:
    if offline is None:
        return None
    constructs = [
        _beside(offline, outcome, effect, keys)
        for outcome in outcomes
        if outcome.measure.table == "scores" and outcome.measure.name in _METRIC_OF
        for effect in outcome.comparison.effects
        if len(effect.factors) == 1 and effect.factors != [WAVE_FACTOR]  # lists have no column for it
        if len(set((keys := _recommenders(frames, effect.factors[0])).values())) > 1
    ]
    return Offline(offline["title"], offline["split"], offline["users"], offline["cautions"], constructs)
