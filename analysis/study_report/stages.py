"""Offline figures beside what testers perceived, and where the two disagree."""

from collections.abc import Iterator
from typing import Any

from analysis import stats
from analysis.data.design import Design, level_column
from analysis.data.frames import Frames
from analysis.document import numbers
from analysis.document.tables import Row, Table
from analysis.offline import metrics
from analysis.offline.metrics import METRICS
from analysis.results.result_types import ALPHA, Beside, BesideLevel, BesidePair, Offline, Outcome
from analysis.results.variables import term_name
from analysis.sections import charts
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
_VERDICTS = {
    "agree": "They agree",
    "opposite": "They disagree",
    "first_only": "Only offline",
    "second_only": "Only testers",
    "neither": "Neither tells them apart",
}


def direction(difference: float | None, p: float | None) -> int:
    """1 or -1 for a clear difference, and otherwise 0."""
    return 0 if not difference or p is None or p >= ALPHA else 1 if difference > 0 else -1


def verdict(first: int, second: int) -> str:
    if first and second:
        return "agree" if first == second else "opposite"
    return "first_only" if first else "second_only" if second else "neither"


def offline_pair(
    offline: dict[str, Any], label: str, earlier: str, later: str
) -> tuple[float | None, float | None]:
    """The later recommender's figure minus the earlier's, and its corrected p."""
    names = [offline["names"].get(key) for key in (later, earlier)]
    for pair in offline["pairs"]:
        if pair["metric"] == label and {pair["first"], pair["second"]} == set(names):
            return (1 if pair["first"] == names[0] else -1) * pair["difference"]["estimate"], pair["p_holm"]
    return None, None


def offline_figure(offline: dict[str, Any], label: str, key: str) -> stats.Interval | None:
    own = offline["metrics"][offline["names"][key]][label] if key in offline["names"] else None
    return stats.Interval(**own) if own else None


def perceived_p(outcome: Outcome, effect: stats.Effect, contrast: stats.Contrast) -> float | None:
    """A pair counts only after its main effect, as everywhere in the report."""
    overall = outcome.p_holm.get(term_name(effect), getattr(effect.test, "p", None))
    return None if overall is None else max(overall, contrast.p_holm)


def _recommenders(frames: Frames, factor: str) -> dict[str, str]:
    """Each level's recommender, where it had only one."""
    shown = frames.lists.groupby(level_column(factor))["recommender"].unique()
    return {level: own[0] for level, own in shown.items() if len(own) == 1}


def _beside(offline: dict[str, Any], outcome: Outcome, effect: stats.Effect, keys: dict[str, str]) -> Beside:
    factor, label = effect.factors[0], metrics.label(_METRIC_OF[outcome.measure.name], offline["k"])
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
            found = verdict(direction(difference, p), direction(felt, felt_p))
            pairs.append(BesidePair(each.earlier, each.later, difference, p, felt, felt_p, found))
    return Beside(outcome.title, factor, label, levels, pairs)


def compare(offline: dict[str, Any] | None, frames: Frames, outcomes: list[Outcome]) -> Offline | None:
    if offline is None:
        return None
    found = [
        _beside(offline, outcome, effect, keys)
        for outcome in outcomes
        if outcome.measure.table == "scores" and outcome.measure.name in _METRIC_OF
        for effect in outcome.comparison.effects
        if len(effect.factors) == 1 and effect.factors != [WAVE_FACTOR]  # lists have no column for it
        if len(set((keys := _recommenders(frames, effect.factors[0])).values())) > 1
    ]
    return Offline(offline["title"], offline["split"], offline["users"], offline["cautions"], found)


def _sentences(design: Design, beside: Beside) -> Iterator[str]:
    metric = metrics.title(beside.metric)
    for pair in beside.pairs:
        sign = pair.perceived if pair.verdict == "second_only" else pair.offline
        lower, higher = (
            design.label({beside.factor: level})
            for level in (pair.earlier, pair.later)[:: 1 if sign > 0 else -1]
        )
        if pair.verdict == "opposite":
            yield f"Offline, {higher} has a higher {metric} than {lower}, but testers rated {lower} higher."
        elif pair.verdict == "second_only":
            yield f"Testers rated {higher} above {lower}, though {metric} does not tell them apart offline."
    if unseen := sum(pair.verdict == "first_only" for pair in beside.pairs):
        yield (
            f"In {unseen} of {len(beside.pairs)} pair(s), {metric} differs offline "
            "and testers’ ratings do not clearly differ. They may not notice it, or be too few to show it."
        )
    if beside.pairs and all(pair.verdict in ("agree", "neither") for pair in beside.pairs):
        yield f"Testers’ ratings and {metric} do not disagree on any pair."


def shown(design: Design, offline: Offline | None) -> Iterator[dict[str, Any]]:
    for beside in offline.constructs if offline else ():
        metric, digits = metrics.title(beside.metric), METRICS[metrics.name_of(beside.metric)].digits
        levels = [
            Row(
                design.label(own := {beside.factor: each.level}),
                [numbers.interval(each.offline, digits=digits), numbers.interval(each.perceived)],
                charts.colour(design, own),
            )
            for each in beside.levels
        ]
        pairs = [
            Row(
                " minus ".join(design.label({beside.factor: level}) for level in (pair.later, pair.earlier)),
                [
                    numbers.number(pair.offline, digits),
                    numbers.p_value(pair.offline_p),
                    numbers.number(pair.perceived),
                    numbers.p_value(pair.perceived_p),
                    _VERDICTS[pair.verdict],
                ],
            )
            for pair in beside.pairs
        ]
        yield {
            "title": f"{beside.construct} by testers, and {metric} offline",
            "sentences": list(_sentences(design, beside)),
            "disagrees": any(pair.verdict == "opposite" for pair in beside.pairs),
            "table": Table(
                "By condition", ["Condition", f"{metric} offline", f"{beside.construct}, by testers"], levels
            ),
            "details": [
                Table(
                    "Differences, with corrected p",
                    ["Pair", "Offline", "p", "Testers", "p", "A clear difference?"],
                    pairs,
                )
            ]
            * bool(pairs),
        }
