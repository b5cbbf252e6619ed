"""The sections on factor analyses and on mediation."""

from collections.abc import Iterator

from analysis import stats
from analysis.charts import path_diagram
from analysis.data.design import Layout
from analysis.document import numbers
from analysis.document.model import (
    Block,
    Details,
    Figure,
    Paragraph,
    Row,
    Section,
    Table,
    caution,
    quiet,
    tagged,
)
from analysis.results.result_types import Explanation, Structure


def factor_analysis(design: Layout, structure: Structure) -> Section:
    parts = [f"wave {structure.wave}"] if structure.wave else []
    if structure.levels:
        parts.append(design.label(structure.levels))
    title, result = f"Factor analysis: {', '.join(parts)}" if parts else "Factor analysis", structure.result
    if isinstance(result, stats.NotEstimable):
        return Section(title, [Paragraph(f"Not estimable, because {result.reason}.")])
    return Section(title, [*map(caution, result.warnings), *_factor_tables(result)])


def _factor_tables(model: stats.FactorAnalysis) -> Iterator[Block]:
    if fit := model.fit:
        rmsea = numbers.interval(stats.Interval(fit.rmsea, fit.rmsea_low, fit.rmsea_high), digits=3)
        cfi, tli, srmr = (numbers.number(each, 3) for each in (fit.cfi, fit.tli, fit.srmr))
        row = Row(numbers.statistic(fit.test), [numbers.p_value(fit.test.p), cfi, tli, rmsea, srmr])
        yield Table(f"Fit, {model.n} testers", ["Test", "p", "CFI", "TLI", "RMSEA [90% CI]", "SRMR"], [row])
    factors, loadings, pairs = [], [], []
    for factor in model.factors:
        validity = map(numbers.number, (factor.ave, factor.composite_reliability))
        factors.append(Row(factor.name, [len(factor.loadings), *validity]))
        for each in factor.loadings:
            cells = [numbers.number(value) for value in (each.estimate, each.se, each.standardised)]
            loadings.append(Row(f"{factor.name}: {each.question}", cells))
    for pair in model.pairs:
        cells = [
            numbers.number(pair.correlation),
            numbers.number(pair.htmt),
            "yes" if pair.is_distinct else "no",
        ]
        pairs.append(Row(f"{pair.first} and {pair.second}", cells))
    yield Table("Convergent validity", ["Construct", "Questions", "AVE", "Composite reliability"], factors)
    yield Table(
        "Discriminant validity", ["Pair", "Correlation", "HTMT", "Both AVEs exceed its square"], pairs
    )
    yield Details("Loadings", [Table("Loadings", ["Question", "Loading", "SE", "Standardised"], loadings)])


def mediations(design: Layout, explanations: list[Explanation], mark: str = "") -> Iterator[Block]:
    """Yield a section for each mediation model, after a note on what such models cannot show."""
    if explanations:
        yield quiet(
            "Only the condition was assigned by chance. A path from a mediator is a correlation, which "
            "something else may have caused. These intervals are not corrected for their number."
        )
    for each in explanations:
        title = f"From {design.factor_title(each.factor)} to {each.outcome}"
        tag = "planned" if each.is_planned else "exploratory"
        yield Section(tagged(title, tag, each.is_planned), list(_mediation(design, each, mark)))


def _mediation(design: Layout, explanation: Explanation, mark: str) -> Iterator[Block]:
    result = explanation.result
    if isinstance(result, stats.NotEstimable):
        yield Paragraph(f"Not estimable, because {result.reason}.")
        result = []
    yield from map(caution, explanation.warnings)
    for model in result:
        later, earlier = (design.label({model.factor: level}) for level in (model.later, model.earlier))
        yield Paragraph(_sentence(model, later, earlier, explanation.outcome))
        yield Figure(
            path_diagram.draw(model, f"{later} against {earlier}", explanation.outcome, mark),
            "Paths are in the measures’ own units. A dashed one has an interval that holds zero.",
            "A path diagram. The table below has the same figures.",
        )
        yield _paths(model)
        yield Details("The same paths with classical errors", [_classical_paths(model)])


def _sentence(model: stats.Mediation, later: str, earlier: str, outcome: str) -> str:
    clear = [
        f"{each.mediator} ({numbers.interval(each.effect)})"
        for each in model.indirect
        if (each.effect.low or 0) > 0 or (each.effect.high or 0) < 0
    ]
    start = f"For “{later}” against “{earlier}”"
    if not clear:
        return f"{start}, no indirect path to {outcome} is clear."
    return f"{start}, the data fit an indirect path to {outcome} through {' and through '.join(clear)}."


def _paths(model: stats.Mediation) -> Table:
    def path(name: str, each: stats.Coefficient) -> Row:
        return Row(name, [numbers.interval(each.interval), numbers.p_value(each.test.p), numbers.NONE])

    rows = [path("Total effect", model.total), path("Direct effect", model.direct)]
    for each in model.indirect:
        cells = [numbers.interval(each.effect), numbers.NONE, numbers.number(each.standardised)]
        rows.append(Row(f"Through {each.mediator} (a × b)", cells))
        rows += [path(f"a: to {each.mediator}", each.a), path(f"b: from {each.mediator}", each.b)]
    caption = f"{model.method}: {model.n} testers, {model.resamples:,} resamples, seed {model.seed}"
    return Table(caption, ["Path", "Estimate [95% CI]", "p", "In SDs of the outcome"], rows)


def _classical_paths(model: stats.Mediation) -> Table:
    rows = [
        Row(each.name, [numbers.interval(each.interval), numbers.p_value(each.test.p)])
        for each in model.classical
    ]
    return Table("Least squares with one pooled variance", ["Path", "Estimate [95% CI]", "p"], rows)
