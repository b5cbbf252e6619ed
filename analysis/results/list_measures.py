"""What the lists of a task were like, how they fared side by side, and what browsers saw."""

from itertools import combinations

import pandas as pd

from analysis import stats
from analysis.data.design import Design
from analysis.data.frames import Frames, attempts, by_condition
from analysis.results import result_types
from analysis.results.variables import holm_of
from studies.protocol.steps import task_measures


def _of_testers(rows: pd.DataFrame, column: str, middle: str = "mean") -> float | None:
    """Each tester counts once."""
    values = rows[column].astype(float).groupby(rows["participant"]).mean().dropna()
    return float(values.agg(middle)) if len(values) else None


def cells(design: Design, frames: Frames, step: str) -> list[result_types.ListCell]:
    found = []
    for levels, rows in by_condition(attempts(frames.lists, step), design.factors, design.conditions(step)):
        for recommender, own in rows.groupby("recommender"):
            items = {key for keys in own["items"] for key in keys}
            means = {name: _of_testers(own, name) for name in task_measures.OF_LISTS}
            picks = own["picked"].dropna()
            found.append(
                result_types.ListCell(
                    levels,
                    str(recommender),
                    lists=len(own),
                    means=means,
                    distinct_items=len(items),
                    coverage=len(items) / int(own["catalogue_items"].max()),
                    failures=int(own["failure"].astype(bool).sum()),
                    picked=int(picks.sum()) if len(picks) else None,
                )
            )
    return found


def _pairs(rows: pd.DataFrame, kind: stats.Kind) -> list[result_types.Pair]:
    """From a `value` for each recommender of each visit, among the pages that showed both of a pair."""
    pairs = []
    for keys in combinations(sorted(set(rows["recommender"])), 2):
        own = rows[rows["recommender"].isin(keys)]
        own = own[own.duplicated("visit", keep=False)]
        if len(own):
            comparison = stats.compare(own, kind=kind, within={"recommender": keys}, checks=False)
            wins = [int((own["value"][own["recommender"] == key] > 0).sum()) for key in keys]
            pairs.append(result_types.Pair(list(keys), len(own) // 2, wins, comparison))
    adjusted = holm_of([getattr(pair.comparison.effects[0].test, "p", None) for pair in pairs])
    for pair, p_holm in zip(pairs, adjusted, strict=True):
        pair.p_holm = p_holm
    return pairs


def _margins(rows: pd.DataFrame) -> pd.DataFrame:
    """Half of each margin for the favoured recommender and half against the other, so they differ by it."""
    halves = [
        (row.participant, row.visit, key, row.margin / 2 * (1 if key == row.favours else -1))
        for row in rows[rows["margin"].notna()].itertuples()
        for key in row.sides.split()
    ]
    return pd.DataFrame(halves, columns=["participant", "visit", "recommender", "value"])


def side_by_side(
    design: Design, frames: Frames, step: str, named: list[str]
) -> result_types.SideBySide | None:
    """Conditions are pooled. A construct's single questions are compared only if they are `named`."""
    rows = attempts(frames.lists, step)
    rows = rows[rows["side"].notna()]
    if rows.empty:
        return None
    scales = [
        (measure, _pairs(_margins(frames.rows(measure)), "number"))
        for measure in design.measures.values()
        if measure.step == step
        and measure.kind == "versus"
        and (not measure.is_detail or measure.full_name in named)
    ]
    sides = {str(side): int(own["picked"].sum()) for side, own in rows.groupby("side")}
    rows = rows.assign(value=rows["picked"].astype(float))
    by_side = stats.compare(rows, kind="binary", within={"side": list(sides)}, checks=False)
    return result_types.SideBySide(rows["visit"].nunique(), sides, _pairs(rows, "binary"), scales, by_side)


def preferences(
    tasks: list[result_types.Task], names: list[str]
) -> list[tuple[str, str, list[result_types.Pair]]]:
    """The name, title and pairs of each of these outcomes that compares lists side by side."""
    found = {}
    for task in tasks:
        if compared := task.side_by_side:
            found[f"{task.step}.picked"] = f"The list picked ({task.step})", compared.pairs
            found |= {measure.full_name: (measure.title, pairs) for measure, pairs in compared.scales}
    return [(name, *found[name]) for name in names if name in found]


def observed(design: Design, frames: Frames, step: str) -> list[result_types.ObservedCell]:
    rows = attempts(frames.tasks, step)
    rows = rows[rows["viewport_width"].notna()]
    return [
        result_types.ObservedCell(
            levels,
            len(own),
            {
                name: _of_testers(own, name, "median" if meaning.kind == "time" else "mean")
                for name, meaning in task_measures.OF_BROWSERS.items()
            },
        )
        for levels, own in by_condition(rows, design.factors, design.conditions(step))
        if len(own)
    ]
