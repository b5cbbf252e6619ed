"""The first page of the report on a study or a table: what was compared, and what was found."""

from collections.abc import Iterator, Sequence

from analysis import stats
from analysis.data.design import Layout
from analysis.document import numbers
from analysis.document.model import (
    Block,
    Bullets,
    Inline,
    Paragraph,
    Section,
    Text,
    bold,
    caution,
    link,
    quiet,
)
from analysis.document.phrases import counted
from analysis.results.result_types import ALPHA, Outcome, Pair
from analysis.results.variables import factor_names
from analysis.sections import findings, outcomes

_MOST_LEADS = 4


def factors(design: Layout) -> list[Inline]:
    """Return a sentence that names each factor and its levels, or nothing if there is no factor."""
    text: list[Inline] = []
    for factor in design.factors:
        levels = ", ".join(level.title or level.key for level in factor.levels)
        start = ", and " if text else " It compares "
        text += [start, bold(factor.title or factor.key), f" {factor.design} testers ({levels})"]
    return [*text, "."] if text else []


def main_findings(
    design: Layout,
    compared: list[Outcome],
    family_size: int,
    preferences: Sequence[tuple[str, list[Pair]]] = (),
) -> Iterator[Block]:
    """Yield the planned findings and then the exploratory leads. `preferences` are of lists side by side."""
    sections = []
    for outcome in compared:
        primary = findings.primary(design, outcome) if outcome.is_primary else []
        if blocks := findings.blocks(primary + findings.planned(design, outcome)):
            blocks += map(caution, outcomes.warnings_of(outcome))
            sections.append(Section(link(outcome.title, outcome.name), blocks, style="finding"))
    for title, pairs in preferences:
        blocks = findings.blocks(map(findings.preference, pairs))
        sections.append(Section(link(title, "tasks"), blocks, style="finding"))
    yield from sections
    if not sections:
        yield Paragraph("There is no primary outcome with data, so every comparison below is exploratory.")
    if family_size:
        yield quiet(
            "Brackets hold 95% intervals. "
            f"Corrected p values allow for {counted(family_size, 'planned test')}. "
            "A test that finds no difference does not show that conditions are the same."
        )
    if leads := list(_leads(design, compared)):
        if len(leads) > _MOST_LEADS:
            leads[_MOST_LEADS:] = [f"{len(leads) - _MOST_LEADS} more, in the tables below"]
        warning = Paragraph(
            "These were not planned and are not corrected for the many tests made, "
            "so they need a study of their own."
        )
        yield Section("Exploratory leads", [warning, Bullets(leads)])


def _leads(design: Layout, compared: list[Outcome]) -> Iterator[Text]:
    """Yield the exploratory main effects that pass an uncorrected test."""
    for outcome in compared:
        for effect in [] if outcome.is_primary else outcome.comparison.effects:
            if len(effect.factors) == 1 and isinstance(effect.test, stats.Test) and effect.test.p < ALPHA:
                evidence = (
                    f" by {factor_names(design, effect)}, uncorrected {numbers.p_clause(effect.test.p)}"
                )
                yield [link(outcome.title, outcome.name), evidence]
