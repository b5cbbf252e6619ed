"""report.html, which needs no other file, and results.json."""

import json
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string

from analysis import stats
from analysis.design import Design
from analysis.exports.dataset import Dataset
from analysis.reports import charts, findings, list_tables, pooling, tables
from analysis.reports.compute import compute
from analysis.reports.results import Outcome, Results
from core.jobs import Progress
from studies.models import Mode, Study

_WEAK_ALPHA = 0.7
_MARKS: dict[str, tuple[str, str]] = {
    Mode.LIVE: ("", ""),
    Mode.PILOT: ("Pilot data", "These are trial runs, not the study’s sample."),
    Mode.SIMULATED: ("Simulated data", "No person took part: a program made every answer and comment."),
}


def write(study: Study, mode: str, folder: Path, progress: Progress) -> list[Path]:
    pool = pooling.largest(study, mode)
    dataset = Dataset(study, mode, pool.versions)
    results = compute(dataset, pool, lambda share, message: progress(0.1 + 0.45 * share, message))
    page, figures = folder / "report.html", folder / "results.json"
    context = _context(dataset, results, lambda share, message: progress(0.55 + 0.4 * share, message))
    page.write_text(render_to_string("analysis/report.html", context), encoding="utf-8")
    # Each person's values are for the charts; the export is the place for them.
    data = asdict(results, dict_factory=lambda fields: {k: v for k, v in fields if k != "values"})
    figures.write_text(json.dumps(data, indent=1, allow_nan=False, ensure_ascii=False), encoding="utf-8")
    return [page, figures]


def _context(dataset: Dataset, results: Results, progress: Progress) -> dict[str, Any]:
    design, (mark, mark_detail) = dataset.design, _MARKS[results.mode]
    sections = []
    for done, outcome in enumerate(results.outcomes if results.analysed else []):
        progress(done / len(results.outcomes), f"Drawing {outcome.name}")
        sections.append(_section(design, outcome, mark))
    of_tasks = [section for section in sections if section["outcome"].measure.table == "tasks"]
    about_sample = [t for t in results.tallies if t.measure.step in design.screening_steps]
    return {
        "results": results,
        "made_at": dataset.made_at,
        "mark": mark,
        "mark_detail": mark_detail,
        "factors": design.factors,
        "primary": [section for section in sections if section["outcome"].is_primary],
        "leads": findings.leads(design, results.outcomes),
        "design": tables.design_of(dataset.versions[-1], dataset.quality),
        "strata": dataset.versions[-1].protocol.recruitment.stratify_by,
        "recruitment": tables.recruitment(design, results.recruitment),
        "sample": [tables.traits(results.traits), *(tables.tally(design, tally) for tally in about_sample)],
        "tasks": [
            (
                task,
                [tables.task(design, task), *list_tables.of_task(design, task)],
                [s for s in of_tasks if s["outcome"].measure.step == task.step],
            )
            for task in results.tasks
        ],
        "surveys": [section for section in sections if section["outcome"].measure.table != "tasks"],
        "choices": [tables.tally(design, tally) for tally in results.tallies if tally not in about_sample],
        "missing": tables.missing(results.missing),
        "comments": [
            (measure, [(design.label(g.levels), charts.colour(design, g.levels), g) for g in groups])
            for measure, groups in groupby(results.comments, lambda comments: comments.measure)
        ],
    }


def _section(design: Design, outcome: Outcome, mark: str) -> dict[str, Any]:
    comparison, measure, solvable = outcome.comparison, outcome.measure, outcome.when_solvable
    shown = [
        tables.summaries(design, comparison, "By condition"),
        tables.tests(design, comparison, outcome.p_holm if outcome.is_primary else None),
        tables.pairs(design, comparison),
        tables.reliability(design, outcome),
    ]
    warnings = [*comparison.warnings, *outcome.cautions]
    if solvable:
        shown.append(tables.summaries(design, solvable, "Only tasks that had a correct item on offer"))
        shown.append(tables.tests(design, solvable, None))
        warnings += [f"For solvable tasks only: {each}" for each in solvable.warnings if each not in warnings]
    if len({tuple(scale.questions) for scale in outcome.reliability}) > 1:
        warnings.append(
            "The versions of the study asked different questions for this score, which is pooled."
        )
    alphas = [s.result.alpha.estimate for s in outcome.reliability if isinstance(s.result, stats.Reliability)]
    if alphas and min(alphas) < _WEAK_ALPHA:
        warnings.append(f"Cronbach’s α is below {_WEAK_ALPHA}: these questions may not measure one thing.")
    questions = dict.fromkeys(key for scale in outcome.reliability for key in scale.questions)
    return {
        "outcome": outcome,
        "construct": design.constructs.get(measure.name) if measure.table == "scores" else None,
        "statements": [design.measures[f"{measure.step}.{key}"] for key in questions],
        "findings": findings.primary(design, outcome) if outcome.is_primary else [],
        "chart": charts.by_condition(design, outcome, mark),
        "tables": shown,
        "warnings": warnings,
    }
