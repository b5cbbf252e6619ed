"""Making a study's report: its results, then its document, then its files."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from analysis.coding import for_report
from analysis.data import frames as framing
from analysis.data import report_input, shareable_columns
from analysis.data.design import Design
from analysis.data.frames import Frames
from analysis.data.report_input import ReportInput
from analysis.document import outline, phrases
from analysis.document.files import write_report
from analysis.document.model import Document, Section
from analysis.results import joint_display
from analysis.results.result_types import Results
from analysis.results.results_file import as_json
from analysis.sharing import edition, words
from analysis.study_report import descriptives, sections
from analysis.study_report.compute import Computation
from analysis.study_report.report import MARKS, StudyReport
from core.background.jobs import Progress, part_of
from studies.models import Study
from studies.protocol import conditions
from studies.protocol.conditions import Levels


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
    whole = report_input.of_study(study, mode)
    inputs, frames = whole.shareable(), framing.read(whole.tables)
    design, ids = inputs.design, shareable_columns.new_ids(frames.participants["participant"])
    progress(0.1, "Reading the comments")
    comment_set = for_report.comment_set(
        study, mode, {person: ids[person] for person in frames.analysed["participant"]}
    )
    computed = Computation(inputs, part_of(progress, 0.15, 0.5))
    display = joint_display.make(design, comment_set, _places(design, computed.frames), computed.measured)
    parts = outline.parts_in(sections)
    built = outline.build_parts(parts, StudyReport(inputs, computed.results), part_of(progress, 0.55, 0.85))
    progress(0.85, "Writing the files")
    if edition_folder:
        offer = words.offer(design, comment_set, display, computed.results.outcomes)
        edition.write(edition_folder, _document(computed.results, outline.join_parts(built)), offer, formats)
    comments = descriptives.comments(design, frames, comment_set.mask)
    results = replace(computed.for_team(whole, frames), comments=comments)
    for_team = StudyReport(_with_recommender_settings(inputs, whole), results, display)
    built |= outline.build_parts([part for part in parts if part.has_team_version], for_team)
    document = _document(results, outline.join_parts(built))
    return write_report(folder, document, as_json(results, joint_display=display), formats)


def rebuild(inputs: ReportInput, folder: Path, progress: Progress, formats: Collection[str]) -> list[Path]:
    """Write the report of a bundle, which has no words of testers."""
    results = Computation(inputs, progress).results
    document = _document(results, outline.build(sections, StudyReport(inputs, results, is_rebuilt=True)))
    return write_report(folder, document, as_json(results, joint_display=None), formats)


def _document(results: Results, content: list[Section]) -> Document:
    subtitle = f"Report on {results.mode} testers · {phrases.moment(results.made_at)}"
    return Document(results.title, subtitle, content, *MARKS[results.mode])


def _with_recommender_settings(inputs: ReportInput, whole: ReportInput) -> ReportInput:
    """Give the newest version back the settings of its recommenders, which only the team may see."""
    *earlier, newest = inputs.versions
    protocol = newest.protocol.model_copy(update={"recommenders": whole.versions[-1].protocol.recommenders})
    return replace(inputs, versions=[*earlier, replace(newest, protocol=protocol)])


def _places(design: Design, frames: Frames) -> list[tuple[str, Levels]]:
    """Return each tester in the results under each of their conditions."""
    people = frames.analysed.to_dict("records")
    within = conditions.cross([factor for factor in design.factors if factor.design == "within"])
    return [
        (person["participant"], design.levels_in(person) | levels) for person in people for levels in within
    ]
