"""The tables of one outcome."""

from analysis import stats
from analysis.data.design import Layout
from analysis.document import numbers
from analysis.document.model import Row, Table
from analysis.results.result_types import Outcome, PlannedTest, ScaleReliability
from analysis.results.variables import factor_names, term_name
from analysis.sections.findings import adjusted_for, planned_name
from analysis.sections.rows import condition_row, not_estimable

_CENTRES = {"number": "Mean", "ordinal": "Mean", "time": "Geometric mean", "binary": "Rate"}


def summaries(design: Layout, comparison: stats.Comparison, caption: str) -> Table:
    kind = comparison.kind
    extras = {"time": ("Median",), "binary": ()}.get(kind, ("SD", "Median"))
    digits = 1 if kind == "time" else 2
    rows = [
        condition_row(
            design,
            cell.levels,
            cell.summary.n,
            numbers.centre(cell.summary.centre, kind),
            *(numbers.number(getattr(cell.summary, extra.lower()), digits) for extra in extras),
        )
        for cell in comparison.cells or [stats.Cell({}, comparison.overall, [])]
    ]
    return Table(caption, ["Condition", "Testers", f"{_CENTRES[kind]} [95% CI]", *extras], rows)


def adjusted(design: Layout, comparison: stats.Comparison) -> Table:
    rows = [
        condition_row(
            design, cell.levels, numbers.estimate(stats.Interval(cell.adjusted, None, None), comparison.kind)
        )
        for effect in comparison.effects
        for cell in effect.levels
        if cell.adjusted is not None
    ]
    return Table(f"Adjusted for {adjusted_for(comparison)}", ["Level", _CENTRES[comparison.kind]], rows)


def finishes(design: Layout, outcome: Outcome) -> Table:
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
    caption = "Completion, and the times of those who finished"
    header = ["Condition", "Attempts", "Finished", "Geometric mean of finishes [95% CI]"]
    return Table(f"{caption}, in seconds" if outcome.measure.step else caption, header, rows)


def survival(design: Layout, comparison: stats.Comparison) -> Table:
    def time(value: float | None) -> str:
        return "not reached" if value is None else numbers.number(value, 1)

    rows = []
    for curve in comparison.survival:
        median = f"{time(curve.median)} [{time(curve.median_low)}, {time(curve.median_high)}]"
        rows.append(
            condition_row(design, curve.levels, curve.n, numbers.share(curve.events, curve.n), median)
        )
    return Table(
        "Time to finish (Kaplan-Meier)", ["Condition", "Testers", "Finished", "Median [95% CI]"], rows
    )


def tests(design: Layout, comparison: stats.Comparison, p_holm: dict[str, float]) -> Table:
    """Return the test of each effect. One without a corrected p is exploratory."""
    rows = []
    for effect in comparison.effects:
        name, test = factor_names(design, effect), effect.test
        if isinstance(test, stats.NotEstimable):
            rows.append(not_estimable(name, test))
            continue
        corrected = (
            numbers.p_value(p_holm[term_name(effect)]) if term_name(effect) in p_holm else "exploratory"
        )
        figures = [numbers.statistic(test), numbers.effect_size(effect.effect_size), numbers.p_value(test.p)]
        rows.append(Row(name, [*figures, corrected]))
    for check in comparison.adjustments:
        name, test = f"Adjusted for {check.factors[0]}", check.test
        rows.append(
            Row(name, [numbers.statistic(test), numbers.NONE, numbers.p_value(test.p), numbers.NONE])
            if isinstance(test, stats.Test)
            else not_estimable(name, test)
        )
    caption = f"{comparison.method}, {comparison.n} testers"
    return Table(caption, ["Effect", "Test", "Effect size [95% CI]", "p", "Corrected p"], rows)


def pair_name(design: Layout, factor: str, pair: stats.Contrast) -> str:
    sign = " ÷ " if "ratio" in pair.scale else " − "
    return sign.join(design.label({factor: level}) for level in (pair.later, pair.earlier))


def pairs(design: Layout, comparison: stats.Comparison) -> Table:
    every = [(effect.factors[0], pair) for effect in comparison.effects for pair in effect.contrasts]
    scale = every[0][1].scale if every else ""
    has_size = scale != "hazard ratio"  # that is its own effect size
    rows = []
    for factor, pair in every:
        size = [numbers.effect_size(pair.effect_size)] if has_size else []
        amount = numbers.contrast(pair.interval, comparison.kind, pair.scale).replace(" in mean rank", "")
        rows.append(
            Row(pair_name(design, factor, pair), [pair.n, amount, *size, numbers.p_value(pair.p_holm)])
        )
    header = [
        "Pair",
        "Testers",
        f"{'Difference in mean rank' if scale == 'mean rank' else scale.capitalize()} [95% CI]",
    ]
    if has_size:
        header.append("Effect size [95% CI]")
    return Table("Pairs of levels", [*header, "p (Holm, per factor)"], rows)


def planned(design: Layout, outcome: Outcome) -> Table:
    header = ["Question", "Testers", "Estimate", "Effect size [95% CI]", "p", "Corrected p"]
    rows = [_planned_row(design, test, outcome.comparison.kind) for test in outcome.planned_tests]
    return Table("Contrasts [95% CI] and equivalence tests [90% CI]", header, rows)


def _planned_row(design: Layout, test: PlannedTest, kind: stats.Kind) -> Row:
    name, contrast = planned_name(design, test, kind), test.result
    if isinstance(contrast, stats.NotEstimable):
        return not_estimable(name, contrast)
    result = contrast.test if isinstance(contrast, stats.Planned) else contrast.equivalence
    if isinstance(result, stats.NotEstimable):
        return not_estimable(name, result)
    if isinstance(result, stats.Equivalence):
        estimate = numbers.contrast(stats.Interval(result.estimate, result.low90, result.high90), kind)
    else:
        estimate = numbers.contrast(contrast.interval, kind, contrast.scale)
    corrected = numbers.p_value(test.p_holm) if test.is_planned else "exploratory"
    return Row(
        name,
        [contrast.n, estimate, numbers.effect_size(contrast.effect_size), numbers.p_value(test.p), corrected],
    )


def checks(design: Layout, comparison: stats.Comparison) -> Table:
    rows = []
    for check in comparison.checks:
        terms = " × ".join(map(design.factor_title, check.factors))
        name = f"{check.method}: {terms}" if len(comparison.effects) > 1 else check.method
        if isinstance(check.test, stats.NotEstimable):
            rows.append(not_estimable(name, check.test))
        else:
            cells = (
                numbers.statistic(check.test),
                numbers.figures(check.figures),
                numbers.p_value(check.test.p),
            )
            rows.append(Row(name, cells))
    return Table("The same question by other methods", ["Method", "Test", "Size", "p"], rows)


def model(fitted: stats.Model) -> Table:
    rows = []
    for term in fitted.coefficients:
        test = [numbers.statistic(term.test), numbers.p_value(term.test.p)]
        rows.append(Row(term.name, [numbers.interval(term.interval), numbers.number(term.se, 3), *test]))
    for name, figures in (("Variances", fitted.variances), ("Other figures", fitted.figures)):
        if figures:
            rows.append(Row(name, note=numbers.figures(figures, 3)))
    caption = f"{fitted.method}: {fitted.observations:,} values of {fitted.n:,} testers"
    return Table(caption, ["Coefficient", "Estimate [95% CI]", "SE", "Test", "p"], rows)


def reliability(design: Layout, scales: list[ScaleReliability], caption: str = "Reliability") -> Table:
    rows = []
    for scale in scales:
        name, result = design.label(scale.levels), scale.result
        if isinstance(result, stats.NotEstimable):
            rows.append(not_estimable(name, result))
        else:
            omega = result.omega
            text = "not estimable" if isinstance(omega, stats.NotEstimable) else numbers.number(omega)
            rows.append(Row(name, [result.n, len(scale.questions), numbers.interval(result.alpha), text]))
    return Table(caption, ["Answers from", "Testers", "Questions", "Cronbach’s α [95% CI]", "Omega"], rows)


def questions(design: Layout, scales: list[ScaleReliability]) -> Table:
    rows = []
    for scale in scales:
        if isinstance(result := scale.result, stats.Reliability):
            where = f" ({design.label(scale.levels)})" if scale.levels else ""
            for key, correlation in result.item_rest.items():
                alpha = result.alpha_if_dropped[key]
                rows.append(Row(key + where, [numbers.number(correlation), numbers.number(alpha)]))
            if isinstance(result.omega, stats.NotEstimable):
                rows.append(not_estimable(f"Omega{where}", result.omega))
    return Table("Each question", ["Question", "Correlation with the rest", "α without it"], rows)


def floors_and_ceilings(outcomes: list[Outcome]) -> Table:
    rows = [
        Row(each.title, [f"{each.at_floor:.0%}", f"{each.at_ceiling:.0%}"])
        for each in outcomes
        if each.at_floor is not None and each.at_ceiling is not None and each.comparison.kind != "binary"
    ]
    return Table("Floors and ceilings", ["Outcome", "At the lowest value", "At the highest"], rows)
