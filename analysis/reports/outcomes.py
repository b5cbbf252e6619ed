"""Comparing conditions on each outcome."""

from typing import cast

import pandas as pd

from analysis import stats
from analysis.design import Design, level_column
from analysis.frames import Frames, by_condition
from analysis.reports.results import Outcome, ScaleReliability
from core.jobs import Progress
from studies.protocol import conditions
from studies.protocol.document import Factor
from studies.protocol.measures import Measure

_MANY_UNFINISHED = 0.2


def analyse(design: Design, frames: Frames, primary: list[str], progress: Progress) -> list[Outcome]:
    """The primary outcomes, named in full and in their order, then the exploratory ones."""
    # A construct from before assignment has nothing to compare, but still needs its score and reliability.
    measures = [
        m
        for m in design.measures.values()
        if m.is_comparable and (m.step not in design.screening_steps or m.table == "scores")
    ]
    chosen = [design.measures[name] for name in primary]
    chosen += [measure for measure in measures if not measure.is_detail and measure not in chosen]
    outcomes = []
    for done, measure in enumerate(chosen):
        progress(done / len(chosen), f"Comparing {measure.full_name}")
        is_repeated = sum(other.title == measure.title for other in measures) > 1
        title = (
            f"{measure.title} ({measure.step})" if is_repeated or measure.table == "tasks" else measure.title
        )
        rows = frames.rows(measure)
        outcome = Outcome(
            measure.full_name, title, measure, measure.full_name in primary, _compare(design, measure, rows)
        )
        if measure.table == "scores" and measure.name in design.constructs:
            outcome.reliability = _reliability(design, measure, rows)
        if measure.kind == "time":
            outcome.cautions = _unfinished(design, measure, rows)
        if measure.given and not rows[measure.given].dropna().all():
            outcome.when_solvable = _compare(design, measure, rows[rows[measure.given].eq(True)])
        outcomes.append(outcome)
    _correct_primary(outcomes)
    return outcomes


def family(outcomes: list[Outcome]) -> list[tuple[Outcome, stats.Effect]]:
    """Every main effect of every primary outcome."""
    return [(o, e) for o in outcomes if o.is_primary for e in o.comparison.effects if len(e.factors) == 1]


def _correct_primary(outcomes: list[Outcome]) -> None:
    members = family(outcomes)
    # A planned test that could not be made stays in the family, so that losing it flatters no other.
    adjusted = stats.holm([e.test.p if isinstance(e.test, stats.Test) else 1.0 for _, e in members])
    for (outcome, effect), p_holm in zip(members, adjusted, strict=True):
        if isinstance(effect.test, stats.Test):
            outcome.p_holm[effect.factors[0]] = p_holm


def _unfinished(design: Design, measure: Measure, rows: pd.DataFrame) -> list[str]:
    shares = [
        (own["completed"].eq(False).mean(), design.label(levels))
        for levels, own in by_condition(rows, design.factors, design.conditions(measure.step))
        if len(own)
    ]
    share, label = max(shares, default=(0, ""))
    caution = (
        f"In “{label}”, {share:.0%} of attempts were given up or timed out, so less time is not success."
    )
    return [caution] if share >= _MANY_UNFINISHED else []


def _levels(factors: list[Factor]) -> dict[str, list[str]]:
    return {
        factor.key: [level.key for level in factor.levels] for factor in factors if len(factor.levels) > 1
    }


def _compare(design: Design, measure: Measure, rows: pd.DataFrame) -> stats.Comparison:
    factors = design.factors_at(measure.step)
    between, within = (_levels([f for f in factors if f.design == kind]) for kind in ("between", "within"))
    levels = {key: rows[level_column(key)] for key in [*between, *within]}
    table = pd.DataFrame({"participant": rows["participant"], "value": rows["value"].astype(float), **levels})
    return stats.compare(table, kind=cast(stats.Kind, measure.kind), between=between, within=within)


def _reliability(design: Design, measure: Measure, rows: pd.DataFrame) -> list[ScaleReliability]:
    found, within = [], design.within(measure.step)
    for levels, own in by_condition(rows, within, conditions.cross(within)):
        by_questions: dict[tuple[str, ...], list[dict[str, object]]] = {}
        for person, points in zip(own["participant"], own["points"], strict=True):
            by_questions.setdefault(tuple(sorted(points)), []).append({**points, "": person})
        for questions, answers in by_questions.items():
            # In a loop, each person has a row for each item.
            result = stats.reliability(
                pd.DataFrame(answers).set_index("").astype(float).groupby(level=0).mean()
            )
            found.append(ScaleReliability(levels, list(questions), result))
    return found
