"""What the templates show of outcomes, factor analyses and mediation, for a study or an uploaded table."""

import json
from collections.abc import Collection
from dataclasses import fields
from itertools import groupby
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string

from analysis import stats
from analysis.data.design import Layout
from analysis.qualitative.remarks import Quote
from analysis.results import likert
from analysis.results.joint_display import JointDisplay
from analysis.results.result_types import Comments, Explanation, Outcome, ScaleReliability, Structure
from analysis.sections import charts, findings, model_tables, outcome_tables, path_diagram, threat_tables
from studies.protocol.measures import Measure

_WEAK_ALPHA = 0.7


def _fields(value: Any) -> dict[str, Any]:
    # Each person's values belong in the export, and the ids of an uploaded table may be a panel's.
    private = "participant" if isinstance(value, Quote) else "values"
    return {each.name: getattr(value, each.name) for each in fields(value) if each.name != private}


def as_json(results: Any, display: JointDisplay | None = None, has_words: bool = True) -> str:
    data = _fields(results) | ({"joint_display": display} if has_words else {})
    return json.dumps(data, indent=1, allow_nan=False, ensure_ascii=False, default=_fields)


def write(folder: Path, template: str, context: dict[str, Any], formats: Collection[str]) -> list[Path]:
    """report.html and results.json, and then any other formats."""
    page, figures = folder / "report.html", folder / "results.json"
    page.write_text(render_to_string(template, context), encoding="utf-8")
    display = (context.get("words") or {}).get("display")
    figures.write_text(as_json(context["results"], display, "words" in context), encoding="utf-8")
    if not set(formats) - {"html"}:
        return [page, figures]
    from analysis.document import conversion  # its libraries take a second to load

    return [page, figures, *conversion.convert(page, formats)]


def of_outcome(design: Layout, outcome: Outcome, mark: str) -> dict[str, Any]:
    comparison, solvable = outcome.comparison, outcome.when_solvable
    is_seconds = comparison.kind == "time" and bool(outcome.measure.step)  # a table's unit is not known
    shown = [
        outcome_tables.survival(design, comparison)
        if comparison.survival
        else outcome_tables.summaries(design, comparison, "By condition" + ", in seconds" * is_seconds),
        outcome_tables.tests(design, comparison, outcome.p_holm),
        outcome_tables.pairs(design, comparison),
        outcome_tables.planned(design, outcome),
        outcome_tables.reliability(design, outcome.reliability),
    ]
    details = [
        outcome_tables.checks(design, comparison),
        *map(outcome_tables.model, comparison.models),
        outcome_tables.questions(design, outcome.reliability),
    ]
    warnings = [*comparison.warnings, *outcome.cautions, *scale_warnings(outcome.reliability)]
    if solvable:
        shown.append(
            outcome_tables.summaries(design, solvable, "Only tasks that had a correct item on offer")
        )
        shown.append(outcome_tables.tests(design, solvable, {}))
        warnings += [f"For solvable tasks only: {each}" for each in solvable.warnings if each not in warnings]
    return {
        "outcome": outcome,
        "findings": (findings.primary(design, outcome) if outcome.is_primary else [])
        + findings.planned(design, outcome),
        "chart": charts.survival(design, outcome, mark)
        if comparison.survival
        else charts.by_condition(design, outcome, mark),
        "bars": likert.draw(design, outcome.answers, mark),
        "tables": shown,
        "details": [table for table in details if table.rows],
        "robustness": [table for table in threat_tables.robustness(design, outcome) if table.rows],
        "warnings": warnings,
    }


def scale_warnings(scales: list[ScaleReliability]) -> list[str]:
    found = [scale.result for scale in scales if isinstance(scale.result, stats.Reliability)]
    warnings = list(dict.fromkeys(warning for result in found for warning in result.warnings))
    if len({frozenset(scale.questions) for scale in scales}) > 1:
        warnings.append(
            "The versions of the study asked different questions for this score, which is pooled."
        )
    if any(result.alpha.estimate < _WEAK_ALPHA for result in found):
        warnings.append(f"Cronbach’s α is below {_WEAK_ALPHA}: these questions may not measure one thing.")
    return warnings


def of_structure(design: Layout, structure: Structure) -> dict[str, Any]:
    parts = [f"wave {structure.wave}"] if structure.wave else []
    if structure.levels:
        parts.append(design.label(structure.levels))
    title, result = "Factor analysis" + f": {', '.join(parts)}" * bool(parts), structure.result
    if isinstance(result, stats.NotEstimable):
        return {"title": title, "reason": result.reason}
    shown, loadings = model_tables.structure(result)
    return {"title": title, "warnings": result.warnings, "tables": shown, "details": [loadings]}


def of_explanation(design: Layout, explanation: Explanation, mark: str) -> dict[str, Any]:
    result, models = explanation.result, []
    for each in [] if isinstance(result, stats.NotEstimable) else result:
        later, earlier = (design.label({each.factor: level}) for level in (each.later, each.earlier))
        models.append(
            {
                "sentence": findings.mediation(each, later, earlier, explanation.outcome),
                "diagram": path_diagram.draw(each, f"{later} against {earlier}", explanation.outcome, mark),
                "table": model_tables.mediation(each),
            }
        )
    return {
        "explanation": explanation,
        "title": f"From {design.factor_title(explanation.factor)} to {explanation.outcome}",
        "reason": getattr(result, "reason", ""),
        "models": models,
    }


def of_comments(design: Layout, comments: list[Comments]) -> list[tuple[Measure, list[tuple[Any, ...]]]]:
    return [
        (
            measure,
            [
                (
                    design.label(each.levels),
                    charts.colour(design, each.levels),
                    each,
                    list(zip(each.keys, each.texts, strict=True)),
                )
                for each in groups
            ],
        )
        for measure, groups in groupby(comments, lambda each: each.measure)
    ]
