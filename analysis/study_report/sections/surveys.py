"""The sections on answers to questionnaires, and on their change over waves."""

from collections.abc import Iterator

from analysis.data.design import Design
from analysis.document import numbers
from analysis.document.model import Block, Row, Table
from analysis.document.outline import section
from analysis.results.result_types import Tally
from analysis.study_report.report import StudyReport
from surveys.models import Answer


@section(60, "Surveys")
def surveys(report: StudyReport) -> Iterator[Block]:
    if not report.results.analysed:
        return
    for outcome in report.results.outcomes:
        if outcome.measure.table != "tasks" and outcome.name not in report.design.series:
            yield report.outcome_section(outcome)
    yield from tallies(report, in_screener=False)


@section(61)
def missing_answers(report: StudyReport) -> Iterator[Block]:
    questions = report.results.missing
    labels = {
        reason: str(label)
        for reason, label in Answer.Missing.choices
        if any(reason in each.reasons for each in questions)
    }
    rows = [
        Row(q.question, [q.answered, *(q.reasons.get(reason, 0) for reason in labels)]) for q in questions
    ]
    yield Table("Questions with missing answers", ["Question", "Answered", *labels.values()], rows)


@section(70, "Over the waves", menu="Waves")
def waves(report: StudyReport) -> Iterator[Block]:
    for outcome in report.results.outcomes if report.results.analysed else ():
        if outcome.name in report.design.series:
            yield report.outcome_section(outcome)


def tallies(report: StudyReport, in_screener: bool) -> Iterator[Table]:
    """Yield a table for each question with options, either of the screener or of the rest."""
    for tally in report.results.tallies:
        if (tally.measure.step in report.design.screening_steps) == in_screener:
            yield _tally(report.design, tally)


def _tally(design: Design, tally: Tally) -> Table:
    header, rows = list(map(design.label, tally.conditions)), []
    if tally.mean_places:
        for key, text in tally.measure.options:
            rows.append(Row(text, [numbers.number(place) for place in tally.mean_places[key]]))
        return Table(tally.measure.title, ["Mean place", *header], [*rows, Row("Rankings", tally.answered)])
    for key, text in tally.measure.options:
        offered = tally.offered.get(key, tally.answered)
        rows.append(Row(text, list(map(_chosen, tally.counts[key], offered, tally.answered))))
    return Table(tally.measure.title, ["Answer", *header], rows)


def _chosen(count: int, offered: int, answered: int) -> str:
    if 0 < offered < answered:
        return f"{count} ({count / offered:.0%} of {offered})"
    return numbers.share(count, offered)
