"""A study's report: report.html, which needs no other file, results.json, and the other formats."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from analysis.coding import for_report
from analysis.data import frames as framing
from analysis.data import report_input as materials
from analysis.data import shareable_columns
from analysis.data.design import Design
from analysis.data.frames import Frames
from analysis.data.report_input import ReportInput
from analysis.results import joint_display, list_measures
from analysis.results.result_types import Outcome, Results
from analysis.sections import (
    apa,
    comment_tables,
    findings,
    model_tables,
    outcome_sections,
    outcome_tables,
    overview_charts,
    threat_tables,
)
from analysis.sharing import edition, words
from analysis.study_report import descriptives, list_tables, methods, stages, study_tables
from analysis.study_report.compute import Computation
from core.background.jobs import Progress, part_of
from studies.models import Mode, Study
from studies.protocol import conditions
from studies.protocol.conditions import Levels

_MARKS: dict[str, tuple[str, str]] = {
    Mode.LIVE: ("", ""),
    Mode.PILOT: ("Pilot data", "These are trial runs, not the study’s sample."),
    Mode.SIMULATED: ("Simulated data", "No person took part: a program made every answer and comment."),
}


def write(
    study: Study,
    mode: str,
    folder: Path,
    progress: Progress,
    formats: Collection[str] = (),
    edition_folder: Path | None = None,
) -> list[Path]:
    """Write the team's report, and into `edition_folder` the edition that a link would serve.

    The figures are computed and drawn once, from what may leave. The team's report then adds the rest.
    """
    whole = materials.of_study(study, mode)
    inputs, frames = whole.shareable(), framing.read(whole.tables)
    design, ids = inputs.design, shareable_columns.new_ids(frames.participants["participant"])
    progress(0.1, "Reading the comments")
    said = for_report.said(study, mode, {person: ids[person] for person in frames.analysed["participant"]})
    computed = Computation(inputs, part_of(progress, 0.15, 0.5))
    display = joint_display.make(design, said, _places(design, computed.frames), computed.measured)
    context = _context(inputs, computed.results, part_of(progress, 0.55, 0.85))
    progress(0.85, "Writing the files")
    if edition_folder:
        offer = words.offer(design, said, display, computed.results.outcomes)
        edition.write(edition_folder, context, offer, formats)
    results = computed.for_team(whole, frames)
    results = replace(results, comments=descriptives.comments(design, frames, said.mask))
    # The team also sees the settings of its own recommenders.
    newest, own = inputs.versions[-1], {"recommenders": whole.versions[-1].protocol.recommenders}
    newest = replace(newest, protocol=newest.protocol.model_copy(update=own))
    context |= {
        "design": study_tables.design_of(newest, inputs.quality),
        "methods": methods.paragraphs(design, newest.protocol, inputs.quality, results),
        "results": results,
        "recruitment": study_tables.recruitment(design, results.recruitment),
        "comments": outcome_sections.of_comments(design, results.comments),
        "words": comment_tables.of_display(design, display, results.outcomes),
    }
    return outcome_sections.write(folder, "analysis/report.html", context, formats)


def rebuild(inputs: ReportInput, folder: Path, progress: Progress, formats: Collection[str]) -> list[Path]:
    """Write the report of a bundle, which has no words of testers."""
    results = Computation(inputs, part_of(progress, 0, 0.5)).results
    context = _context(inputs, results, part_of(progress, 0.5, 0.85)) | {"words": None, "is_rebuilt": True}
    return outcome_sections.write(folder, "analysis/report.html", context, formats)


def _places(design: Design, frames: Frames) -> list[tuple[str, Levels]]:
    people = frames.analysed.to_dict("records")
    within = conditions.cross([factor for factor in design.factors if factor.design == "within"])
    return [
        (person["participant"], design.levels_in(person) | levels) for person in people for levels in within
    ]


def _context(inputs: ReportInput, results: Results, progress: Progress) -> dict[str, Any]:
    design, (mark, mark_detail), newest = inputs.design, _MARKS[results.mode], inputs.versions[-1]
    shown = []
    for done, outcome in enumerate(results.outcomes if results.analysed else []):
        progress(done / len(results.outcomes), f"Drawing {outcome.name}")
        shown.append(_section(design, outcome, mark))
    over_waves = [section for section in shown if section["outcome"].name in design.series]
    of_tasks = [section for section in shown if section["outcome"].measure.table == "tasks"]
    about_sample = [t for t in results.tallies if t.measure.step in design.screening_steps]
    return {
        "results": results,
        "made_at": inputs.made_at,
        "question": inputs.plan.analysis.question,
        "mark": mark,
        "mark_detail": mark_detail,
        "factors": design.factors,
        "primary": [section for section in shown if section["findings"]],
        "preferences": [
            (title, [findings.preference(pair) for pair in pairs])
            for _, title, pairs in list_measures.preferences(results.tasks, results.preferred)
        ],
        "leads": findings.leads(design, results.outcomes),
        "design": study_tables.design_of(newest, inputs.quality),
        "methods": methods.paragraphs(design, newest.protocol, inputs.quality, results),
        "apa": apa.results(design, results.outcomes),
        "flow": overview_charts.flow(design, results.recruitment, mark),
        "quotas": overview_charts.quotas(results.recruitment, mark),
        "forests": overview_charts.forests(design, results.outcomes, mark),
        "recruitment": study_tables.recruitment(design, results.recruitment),
        "sample": [
            study_tables.traits(results.traits),
            *(study_tables.tally(design, tally) for tally in about_sample),
        ],
        "tasks": [
            (
                task,
                [study_tables.task(design, task), *list_tables.of_task(design, task)],
                [s for s in of_tasks if s["outcome"].measure.step == task.step],
            )
            for task in results.tasks
        ],
        "surveys": [s for s in shown if s["outcome"].measure.table != "tasks" and s not in over_waves],
        "over_waves": over_waves,
        "scales": [
            (
                outcome_tables.reliability(design, own, f"Reliability of {measure.title}"),
                outcome_sections.scale_warnings(own),
            )
            for measure, own in results.comparative_scales
        ],
        "structures": [outcome_sections.of_structure(design, each) for each in results.structures],
        "explanations": [
            outcome_sections.of_explanation(design, each, mark) for each in results.explanations
        ],
        "perceptions": model_tables.perceptions(results.perceptions),
        "beside": list(stages.shown(design, results.offline)),
        "threats": threat_tables.of_study(design, results),
        "probed": [section for section in shown if section["robustness"]],
        "choices": [
            study_tables.tally(design, tally) for tally in results.tallies if tally not in about_sample
        ],
        "missing": study_tables.missing(results.missing),
    }


def _section(design: Design, outcome: Outcome, mark: str) -> dict[str, Any]:
    measure = outcome.measure
    questions = dict.fromkeys(key for scale in outcome.reliability for key in scale.questions)
    return outcome_sections.of_outcome(design, outcome, mark) | {
        "construct": design.constructs.get(measure.name) if measure.table == "scores" else None,
        "statements": [design.measures[f"{measure.step}.{key}"] for key in questions],
    }
