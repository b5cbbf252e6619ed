"""What each section of a study's report is built from."""

from dataclasses import dataclass

from analysis.data.design import Design
from analysis.data.frames import is_time_to_finish
from analysis.data.report_input import ReportInput
from analysis.document import numbers
from analysis.document.model import Block, Section, Table, quiet
from analysis.results.joint_display import JointDisplay
from analysis.results.result_types import Outcome, Results
from analysis.sections import outcomes
from analysis.sections.rows import condition_row
from studies.models import Mode

MARKS: dict[str, tuple[str, str]] = {
    Mode.LIVE: ("", ""),
    Mode.PILOT: ("Pilot data", "These are trial runs, not the study’s sample."),
    Mode.SIMULATED: ("Simulated data", "No person took part: a program made every answer and comment."),
}


@dataclass(frozen=True)
class StudyReport:
    inputs: ReportInput
    results: Results
    display: JointDisplay | None = None
    """Themes and quotes, which only the team's version has."""
    is_rebuilt: bool = False
    """Whether it comes from a replication bundle."""

    @property
    def design(self) -> Design:
        return self.inputs.design

    @property
    def mark(self) -> str:
        """The words that every figure must carry if the testers are not live ones."""
        return MARKS[self.results.mode][0]

    def outcome_section(self, outcome: Outcome) -> Section:
        """Return an outcome's section, with its construct's definition and questions."""
        design, measure = self.design, outcome.measure
        keys = dict.fromkeys(key for scale in outcome.reliability for key in scale.questions)
        section = outcomes.outcome_section(
            design,
            outcome,
            self.mark,
            construct=design.constructs.get(measure.name) if measure.table == "scores" else None,
            questions=[design.measures[f"{measure.step}.{key}"] for key in keys],
        )
        tables = [place for place, block in enumerate(section.blocks) if isinstance(block, Table)]
        after = tables[0] + 1 if tables else len(section.blocks)
        section.blocks[after:after] = _unfinished(design, outcome)
        return section


def _unfinished(design: Design, outcome: Outcome) -> list[Block]:
    """Return what stands beside a task's measure if some attempts were given up or timed out."""
    if not outcome.finishes:
        return []
    if not is_time_to_finish(outcome.measure):
        attempts = sum(cell.attempts for cell in outcome.finishes)
        unfinished = attempts - sum(cell.finished for cell in outcome.finishes)
        return [quiet(f"{unfinished} of the task’s {attempts} attempts were given up or timed out.")]
    rows = [
        condition_row(
            design,
            cell.levels,
            cell.attempts,
            numbers.share(cell.finished, cell.attempts),
            numbers.centre(cell.times.centre, "time"),
        )
        for cell in outcome.finishes
    ]
    header = ["Condition", "Attempts", "Finished", "Geometric mean of finishes [95% CI]"]
    table = Table("Completion, and the times of those who finished, in seconds", header, rows)
    note = "An unfinished attempt is scored at the time limit, or without one at the slowest finish."
    return [table] if outcome.comparison.survival else [table, quiet(note)]
