"""How well a study's questions measure their constructs."""

from collections import Counter, defaultdict

import pandas as pd

from analysis import stats
from analysis.data.design import Design
from analysis.data.frames import Frames, by_condition
from analysis.results.result_types import ScaleReliability, Structure
from studies.protocol import conditions
from studies.protocol.measures import Measure


def _answers(rows: pd.DataFrame) -> pd.DataFrame:
    """One row a person. In a loop, each has a row for each item, so those are averaged."""
    return pd.DataFrame(list(rows["points"]), index=rows["participant"]).astype(float).groupby(level=0).mean()


def reliability(design: Design, frames: Frames, measure: Measure) -> list[ScaleReliability]:
    found, within = [], design.within(measure.step)
    for levels, own in by_condition(frames.rows(measure), within, conditions.cross(within)):
        for _, alike in own.groupby(own["points"].map(lambda points: " ".join(sorted(points))), sort=False):
            answers = _answers(alike)
            found.append(ScaleReliability(levels, list(answers.columns), stats.reliability(answers)))
    return found


def constructs(design: Design) -> list[Measure]:
    return [m for m in design.measures.values() if m.table == "scores" and m.name in design.constructs]


def structures(design: Design, frames: Frames) -> list[Structure]:
    """A model of the constructs that share a wave and a block, within each condition of that block."""
    together, found = defaultdict[tuple[object, ...], list[Measure]](list), []
    for measure in constructs(design):
        if not design.constructs[measure.name].includes:
            within = tuple(factor.key for factor in design.within(measure.step))
            together[design.waves[measure.step], within, measure.kind].append(measure)
    for measures in (own for own in together.values() if len(own) > 1):
        factors, wave = design.within(measures[0].step), design.waves[measures[0].step]
        split = [by_condition(frames.rows(each), factors, conditions.cross(factors)) for each in measures]
        for parts in zip(*split, strict=False):
            answers = {m: _answers(rows) for m, (_, rows) in zip(measures, parts, strict=True)}
            if result := _factor_analysis({m: own for m, own in answers.items() if own.shape[1] > 1}):
                found.append(Structure(parts[0][0], wave if max(design.waves.values()) > 1 else None, result))
    return found


def _factor_analysis(
    answers: dict[Measure, pd.DataFrame],
) -> stats.FactorAnalysis | stats.NotEstimable | None:
    if len(answers) < 2:
        return None
    titles, keys = Counter(m.title for m in answers), Counter(key for own in answers.values() for key in own)
    named = {
        m.title + f" ({m.full_name})" * (titles[m.title] > 1): own.rename(
            columns={key: f"{m.step}.{key}" for key in own if keys[key] > 1}
        )
        for m, own in answers.items()
    }
    return stats.factor_analysis(
        pd.concat(named.values(), axis=1), {name: list(own) for name, own in named.items()}
    )
