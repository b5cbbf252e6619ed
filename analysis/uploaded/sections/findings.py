"""The sections that give a table's results."""

from collections.abc import Iterator

from analysis.data.design import Layout
from analysis.document import numbers
from analysis.document.model import Block, Figure, Paragraph, Row, Section, Table
from analysis.document.outline import section
from analysis.document.phrases import counted
from analysis.results.result_types import Answers
from analysis.sections import models, opening, outcome_tables
from analysis.sections.choices import choice_section
from analysis.sections.outcomes import forest_plots, outcome_section
from analysis.sections.sentences import NO_COMMENTS
from analysis.sections.words import commonest_themes, every_comment, what_testers_said
from analysis.uploaded.results import TableReport


@section(10, "Findings")
def findings(report: TableReport) -> Iterator[Block]:
    results = report.results
    size = f"The table has {counted(results.rows, 'usable row')} of {counted(results.analysed, 'tester')}."
    yield Paragraph([size, *opening.factors(report.layout)])
    if compared := [*results.outcomes, *results.choices]:
        yield from opening.main_findings(report.layout, compared, results.holm_family_size)
    yield from commonest_themes(report.layout, report.display)


@section(30, "Effect sizes", menu="")
def effects(report: TableReport) -> list[Figure]:
    return forest_plots(report.layout, report.results.outcomes)


@section(40, "What testers said")
def words(report: TableReport) -> Iterator[Block]:
    results = report.results
    if report.display:
        yield from what_testers_said(report.layout, report.display, results.outcomes, results.analysed)
    elif results.comments:
        yield Paragraph(NO_COMMENTS)


@section(50, "Outcomes")
def outcomes(report: TableReport) -> Iterator[Block]:
    for outcome in report.results.outcomes:
        yield outcome_section(report.layout, outcome, is_reversed=True)
    for choice in report.results.choices:
        yield choice_section(report.layout, choice, [_counts(report.layout, each) for each in choice.answers])
    yield outcome_tables.floors_and_ceilings(report.results.outcomes)


def _counts(layout: Layout, answers: Answers) -> Table:
    rows = [
        Row(option, [numbers.share(counts[place], sum(counts)) for counts in answers.counts])
        for place, option in enumerate(answers.points)
    ]
    header = [layout.label(levels) if levels else "All" for levels in answers.groups]
    return Table(answers.question, ["Answer", *header], rows)


@section(60, "Measurement")
def measurement(report: TableReport) -> list[Section]:
    return [models.factor_analysis(report.layout, structure) for structure in report.results.structures]


@section(70, "Why it worked")
def why(report: TableReport) -> Iterator[Block]:
    return models.mediations(report.layout, report.results.explanations)


@section(90, "Every comment")
def comments(report: TableReport) -> Iterator[Block]:
    return every_comment(report.layout, report.results.comments)
