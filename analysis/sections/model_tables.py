"""The tables of factor analyses, mediation and correlations, as rows of text."""

from analysis import stats
from analysis.document import numbers
from analysis.document.tables import Row, Table, not_estimable
from analysis.results.result_types import Perception


def structure(found: stats.FactorAnalysis) -> tuple[list[Table], Table]:
    """Its main tables, and the loadings."""
    fits = []
    if fit := found.fit:
        rmsea = numbers.interval(stats.Interval(fit.rmsea, fit.rmsea_low, fit.rmsea_high), digits=3)
        cfi, tli, srmr = (numbers.number(each, 3) for each in (fit.cfi, fit.tli, fit.srmr))
        fits.append(Row(numbers.statistic(fit.test), [numbers.p_value(fit.test.p), cfi, tli, rmsea, srmr]))
    factors = [
        Row(
            each.name,
            [len(each.loadings), numbers.number(each.ave), numbers.number(each.composite_reliability)],
        )
        for each in found.factors
    ]
    pairs = [
        Row(
            f"{p.first} and {p.second}",
            [numbers.number(p.correlation), numbers.number(p.htmt), "yes" if p.is_distinct else "no"],
        )
        for p in found.pairs
    ]
    loadings = [
        Row(
            f"{factor.name}: {each.question}",
            [numbers.number(x) for x in (each.estimate, each.se, each.standardised)],
        )
        for factor in found.factors
        for each in factor.loadings
    ]
    return [
        Table(f"Fit, {found.n} testers", ["Test", "p", "CFI", "TLI", "RMSEA [90% CI]", "SRMR"], fits),
        Table("Convergent validity", ["Construct", "Questions", "AVE", "Composite reliability"], factors),
        Table("Discriminant validity", ["Pair", "Correlation", "HTMT", "Both AVEs exceed its square"], pairs),
    ], Table("Loadings", ["Question", "Loading", "SE", "Standardised"], loadings)


def mediation(found: stats.Mediation) -> Table:
    def path(name: str, each: stats.Coefficient) -> Row:
        return Row(name, [numbers.interval(each.interval), numbers.p_value(each.test.p), numbers.NONE])

    rows = [path("Total effect", found.total), path("Direct effect", found.direct)]
    for each in found.indirect:
        rows += [
            Row(
                f"Through {each.mediator} (a × b)",
                [numbers.interval(each.effect), numbers.NONE, numbers.number(each.standardised)],
            ),
            path(f"a: to {each.mediator}", each.a),
            path(f"b: from {each.mediator}", each.b),
        ]
    caption = f"{found.method}: {found.n} testers, {found.resamples:,} resamples, seed {found.seed}"
    return Table(caption, ["Path", "Estimate [95% CI]", "p", "In SDs of the outcome"], rows)


def perceptions(found: list[Perception]) -> Table:
    rows = []
    for each in found:
        for scope, result in (("between testers", each.between), ("within testers", each.within)):
            name = f"{each.perceived} against {each.measured}, {scope}"
            if isinstance(result, stats.NotEstimable):
                rows.append(not_estimable(name, result))
            elif result:
                rows.append(
                    Row(name, [result.n, numbers.interval(result.size), numbers.p_value(result.test.p)])
                )
    return Table("Perceived against measured (exploratory)", ["Pair", "Testers", "r [95% CI]", "p"], rows)
