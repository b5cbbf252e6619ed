"""The section on one outcome, and the forest plots of all primary outcomes."""

from collections.abc import Iterator, Sequence

from analysis import stats
from analysis.charts import forest
from analysis.charts import outcomes as charts
from analysis.data.design import Layout
from analysis.data.frames import is_time_to_finish
from analysis.document.model import Block, Bullets, Details, Figure, Section, caution, quiet, tagged
from analysis.document.phrases import rounded, sentences
from analysis.results.result_types import Outcome, ScaleReliability
from analysis.sections import outcome_tables as tables
from studies.protocol.measures import Measure
from studies.protocol.questions.questionnaires import Construct

_WEAK_ALPHA = 0.7


def outcome_section(
    design: Layout,
    outcome: Outcome,
    mark: str = "",
    *,
    construct: Construct | None = None,
    questions: Sequence[Measure] = (),
    is_reversed: bool = False,
) -> Section:
    """Return an outcome's charts and tables. `is_reversed` says that answers were counted after reversing."""
    comparison = outcome.comparison
    details: list[Block] = [
        tables.checks(design, comparison),
        *map(tables.model, comparison.models),
        tables.questions(design, outcome.reliability),
    ]
    blocks: list[Block] = [
        quiet(_description(outcome, construct)),
        Bullets([f"{question.name}: {question.title}" for question in questions], is_quiet=True),
        *_figures(design, outcome, mark, is_reversed),
        *map(caution, warnings_of(outcome)),
        *_tables(design, outcome),
        quiet(f"Why this method: {comparison.reason}" if comparison.effects else ""),
        Details("Other methods and details", details),
    ]
    title = tagged(outcome.title, "primary" if outcome.is_primary else "exploratory", outcome.is_primary)
    return Section(title, blocks, anchor=outcome.name)


def _description(outcome: Outcome, construct: Construct | None) -> str:
    parts = [construct.definition] if construct else []
    if outcome.measure.coding:
        parts.append(f"{outcome.measure.coding}.")
    if outcome.reliability and outcome.mean_from_0_to_100 is not None:
        mean = rounded(outcome.mean_from_0_to_100, 2)
        parts.append(f"Stretched to run from 0 to 100, the overall mean is {mean}.")
    if construct and construct.origin:
        parts.append(f"Wording from {construct.origin}.")
    return sentences(*parts)


def _figures(design: Layout, outcome: Outcome, mark: str, is_reversed: bool) -> Iterator[Figure]:
    comparison, alt = (
        outcome.comparison,
        f"{outcome.title} by condition. The table below has the same figures.",
    )
    if comparison.survival:
        yield Figure(charts.survival(design, outcome, mark), "The share that had finished by each time.", alt)
    elif any(cell.values for cell in comparison.cells):
        dots = "" if comparison.kind == "binary" else "; each dot is a tester, up to 150 a row"
        means = "unadjusted estimates" if comparison.adjustments else "estimates"
        caption = f"Diamonds and bars are {means} with 95% intervals{dots}."
        yield Figure(charts.by_condition(design, outcome, mark), caption, alt)
    if outcome.answers:
        caption = "Shares of the answers, on either side of the scale’s middle"
        if not outcome.measure.bounds:
            points = outcome.answers[0].points
            caption += f", taking it to run from {points[0]} to {points[-1]}"
        if outcome.reliability:
            caption += ", after reversing" if is_reversed else ", before reversing"
        alt = "The share of answers at each point of the scale. results.json has the counts."
        yield Figure(charts.answer_bars(design, outcome.answers, mark), f"{caption}.", alt)


def _tables(design: Layout, outcome: Outcome) -> Iterator[Block]:
    comparison = outcome.comparison
    if comparison.survival:
        yield tables.survival(design, comparison)
    else:
        is_seconds = comparison.kind == "time" and outcome.measure.step  # a table's unit is not known
        yield tables.summaries(
            design, comparison, "By condition, in seconds" if is_seconds else "By condition"
        )
    yield from _unfinished(design, outcome)
    yield tables.adjusted(design, comparison)
    yield tables.tests(design, comparison, outcome.p_holm)
    yield tables.pairs(design, comparison)
    yield tables.planned(design, outcome)
    yield tables.reliability(design, outcome.reliability)
    if outcome.when_solvable:
        yield tables.summaries(design, outcome.when_solvable, "Only tasks that had a correct item on offer")
        yield tables.tests(design, outcome.when_solvable, {})


def _unfinished(design: Layout, outcome: Outcome) -> Iterator[Block]:
    """Yield what stands beside a task's measure if some attempts were given up or timed out."""
    if not outcome.finishes:
        return
    if outcome.measure.step and not is_time_to_finish(outcome.measure):
        attempts = sum(cell.attempts for cell in outcome.finishes)
        unfinished = attempts - sum(cell.finished for cell in outcome.finishes)
        yield quiet(f"{unfinished} of the task’s {attempts} attempts were given up or timed out.")
        return
    yield tables.finishes(design, outcome)
    if not outcome.comparison.survival:
        yield quiet(
            "An unfinished attempt is scored at the time limit, or without one at the slowest finish."
        )


def warnings_of(outcome: Outcome) -> list[str]:
    warnings = [*outcome.comparison.warnings, *outcome.cautions, *scale_warnings(outcome.reliability)]
    if solvable := outcome.when_solvable:
        warnings += [f"For solvable tasks only: {each}" for each in solvable.warnings if each not in warnings]
    return warnings


def scale_warnings(scales: list[ScaleReliability]) -> list[str]:
    results = [scale.result for scale in scales if isinstance(scale.result, stats.Reliability)]
    warnings = list(dict.fromkeys(warning for result in results for warning in result.warnings))
    if len({frozenset(scale.questions) for scale in scales}) > 1:
        warnings.append(
            "The versions asked different questions for this score. A researcher declared that harmless."
        )
    if any(result.alpha.estimate < _WEAK_ALPHA for result in results):
        warnings.append(f"Cronbach’s α is below {_WEAK_ALPHA}: these questions may not measure one thing.")
    return warnings


def forest_plots(design: Layout, outcomes: list[Outcome], mark: str = "") -> list[Figure]:
    caption = (
        "Pairs of levels on the primary outcomes, with unadjusted 95% intervals. To the right, the level "
        "named before “vs” is higher. Where there are over 36 pairs, only findings and comparisons with a "
        "factor’s baseline are drawn. A filled square is a finding."
    )
    alt = "A forest plot of the primary outcomes. Each outcome’s table of pairs has the same figures."
    return [Figure(svg, caption, alt) for svg in forest.draw(design, outcomes, mark)]
