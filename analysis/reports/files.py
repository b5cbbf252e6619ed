"""report.html, which needs no other file, and results.json."""

from pathlib import Path
from typing import Any

from analysis.design import Design
from analysis.exports.dataset import Dataset
from analysis.reports import (
    findings,
    list_tables,
    lists,
    model_tables,
    outcome_tables,
    pooling,
    sections,
    tables,
)
from analysis.reports.compute import compute
from analysis.reports.results import Outcome, Results
from core.jobs import Progress
from studies.models import Mode, Study

_MARKS: dict[str, tuple[str, str]] = {
    Mode.LIVE: ("", ""),
    Mode.PILOT: ("Pilot data", "These are trial runs, not the study’s sample."),
    Mode.SIMULATED: ("Simulated data", "No person took part: a program made every answer and comment."),
}


def write(study: Study, mode: str, folder: Path, progress: Progress) -> list[Path]:
    pool = pooling.largest(study, mode)
    dataset = Dataset(study, mode, pool.versions)
    results = compute(dataset, pool, lambda share, message: progress(0.1 + 0.45 * share, message))
    context = _context(dataset, results, lambda share, message: progress(0.55 + 0.4 * share, message))
    return sections.write(folder, "analysis/report.html", context, results)


def _context(dataset: Dataset, results: Results, progress: Progress) -> dict[str, Any]:
    design, (mark, mark_detail) = dataset.design, _MARKS[results.mode]
    shown = []
    for done, outcome in enumerate(results.outcomes if results.analysed else []):
        progress(done / len(results.outcomes), f"Drawing {outcome.name}")
        shown.append(_section(design, outcome, mark))
    over_waves = [section for section in shown if section["outcome"].name in design.series]
    of_tasks = [section for section in shown if section["outcome"].measure.table == "tasks"]
    about_sample = [t for t in results.tallies if t.measure.step in design.screening_steps]
    return {
        "results": results,
        "made_at": dataset.made_at,
        "mark": mark,
        "mark_detail": mark_detail,
        "factors": design.factors,
        "primary": [section for section in shown if section["findings"]],
        "preferences": [
            (title, [findings.preference(pair) for pair in pairs])
            for _, title, pairs in lists.preferences(results.tasks, results.preferred)
        ],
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
        "surveys": [s for s in shown if s["outcome"].measure.table != "tasks" and s not in over_waves],
        "over_waves": over_waves,
        "scales": [
            (
                outcome_tables.reliability(design, own, f"Reliability of {measure.title}"),
                sections.scale_warnings(own),
            )
            for measure, own in results.comparative_scales
        ],
        "structures": [sections.of_structure(design, each) for each in results.structures],
        "explanations": [sections.of_explanation(design, each, mark) for each in results.explanations],
        "perceptions": model_tables.perceptions(results.perceptions),
        "threats": model_tables.threats(design, results),
        "probed": [section for section in shown if section["robustness"]],
        "choices": [tables.tally(design, tally) for tally in results.tallies if tally not in about_sample],
        "missing": tables.missing(results.missing),
        "comments": sections.of_comments(design, results.comments),
    }


def _section(design: Design, outcome: Outcome, mark: str) -> dict[str, Any]:
    measure = outcome.measure
    questions = dict.fromkeys(key for scale in outcome.reliability for key in scale.questions)
    return sections.of_outcome(design, outcome, mark) | {
        "construct": design.constructs.get(measure.name) if measure.table == "scores" else None,
        "statements": [design.measures[f"{measure.step}.{key}"] for key in questions],
    }
