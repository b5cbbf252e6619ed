"""What the lists of a task were like, how they fared side by side, and what browsers saw."""

from itertools import combinations

import pandas as pd

from analysis import stats
from analysis.design import Design
from analysis.frames import Frames, by_condition
from analysis.reports import results
from studies.protocol import task_measures


def _of_testers(rows: pd.DataFrame, column: str, middle: str = "mean") -> float | None:
    """Each tester counts once."""
    values = rows[column].astype(float).groupby(rows["participant"]).mean().dropna()
    return float(values.agg(middle)) if len(values) else None


def _done(table: pd.DataFrame, step: str) -> pd.DataFrame:
    return table[table["step"].eq(step) & table["completed"].notna()]


def cells(design: Design, frames: Frames, step: str) -> list[results.ListCell]:
    found = []
    for levels, rows in by_condition(_done(frames.lists, step), design.factors, design.conditions(step)):
        for recommender, own in rows.groupby("recommender"):
            items = {key for keys in own["items"] for key in keys}
            means = {name: _of_testers(own, name) for name in task_measures.OF_LISTS}
            picks = own["picked"].dropna()
            found.append(
                results.ListCell(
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


def _pairs(rows: pd.DataFrame, kind: stats.Kind) -> list[results.Pair]:
    """From a `value` for each recommender of each visit, among the pages that showed both of a pair."""
    pairs = []
    for keys in combinations(sorted(set(rows["recommender"])), 2):
        own = rows[rows["recommender"].isin(keys)]
        own = own[own.duplicated("visit", keep=False)]
        if len(own):
            comparison = stats.compare(own, kind=kind, within={"recommender": keys})
            wins = [int((own["value"][own["recommender"] == key] > 0).sum()) for key in keys]
            pairs.append(results.Pair(list(keys), len(own) // 2, wins, comparison))
    tests = [pair.comparison.effects[0].test for pair in pairs]
    adjusted = stats.holm([test.p if isinstance(test, stats.Test) else 1.0 for test in tests])
    for pair, test, p_holm in zip(pairs, tests, adjusted, strict=True):
        pair.p_holm = p_holm if isinstance(test, stats.Test) else None
    return pairs


def _margins(rows: pd.DataFrame) -> pd.DataFrame:
    """Half of each margin for the favoured recommender and half against the other, so they differ by it."""
    halves = [
        (row.participant, row.visit, key, row.margin / 2 * (1 if key == row.favours else -1))
        for row in rows[rows["margin"].notna()].itertuples()
        for key in row.sides.split()
    ]
    return pd.DataFrame(halves, columns=["participant", "visit", "recommender", "value"])


def side_by_side(design: Design, frames: Frames, step: str) -> results.SideBySide | None:
    """Conditions are pooled."""
    rows = _done(frames.lists, step)
    rows = rows[rows["side"].notna()]
    if rows.empty:
        return None
    scales = [
        (measure, _pairs(_margins(frames.rows(measure)), "number"))
        for measure in design.measures.values()
        if measure.step == step and measure.kind == "versus" and not measure.is_detail
    ]
    sides = {str(side): int(own["picked"].sum()) for side, own in rows.groupby("side")}
    picks = _pairs(rows.assign(value=rows["picked"].astype(float)), "binary")
    return results.SideBySide(rows["visit"].nunique(), sides, picks, scales)


def observed(design: Design, frames: Frames, step: str) -> list[results.ObservedCell]:
    rows = _done(frames.tasks, step)
    rows = rows[rows["viewport_width"].notna()]
    return [
        results.ObservedCell(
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
