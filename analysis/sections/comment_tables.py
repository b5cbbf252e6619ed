"""What the templates show of the joint display."""

from collections.abc import Iterator
from typing import Any

from analysis import stats
from analysis.data.design import Layout
from analysis.document import numbers
from analysis.document.tables import Row, Table
from analysis.qualitative.agreement import Agreement
from analysis.qualitative.remarks import Quote
from analysis.results.joint_display import JointDisplay, ThemeFigures, Versus
from analysis.results.result_types import ALPHA, Outcome
from analysis.sections import findings

_OUTCOMES_IN_A_TABLE = 4


def agreement(found: list[Agreement]) -> Table:
    rows = []
    for code in found:
        alpha = numbers.NONE if isinstance(code.alpha, stats.NotEstimable) else numbers.number(code.alpha)
        for pair, kappa in code.kappas.items():
            name = code.name + f": {pair}" * (len(code.kappas) > 1)
            if isinstance(kappa, stats.NotEstimable):
                rows.append(
                    Row(name, [], note="Not estimable, because they gave it to every comment or to none.")
                )
            else:
                rows.append(
                    Row(name, [kappa.n, f"{kappa.agreement:.0%}", numbers.interval(kappa.kappa), alpha])
                )
    header = ["Code", "Decisions", "Agreed", "Cohen’s κ [95% CI]", "Krippendorff’s α, all coders"]
    return Table("Agreement between coders", header, rows)


def _by_condition(layout: Layout, themes: list[ThemeFigures], kind: str) -> Iterator[Table]:
    for place, first in enumerate(themes[0].spreads):
        factors, rows = [effect.factors[0] for effect in first.effects], []
        for theme in themes:
            for each in (theme, *theme.codes):
                spread = each.spreads[place]
                shares = [numbers.share(*pair) for pair in zip(spread.raised, spread.people, strict=True)]
                tests = [numbers.p_value(spread.p_holm.get(factor)) for factor in factors]
                rows.append(Row("– " * (each is not theme) + each.name, [*shares, *tests]))
        header = [
            f"{layout.label(levels)} (n = {n})"
            for levels, n in zip(first.conditions, first.people, strict=True)
        ]
        tested = ["Corrected p" + f", {layout.factor_title(key)}" * (len(factors) > 1) for key in factors]
        own = [factor for factor in layout.factors if factor.key in first.conditions[0]]
        where = "under one" if any(factor.design == "within" for factor in own) else "outside any"
        by = " and ".join(layout.factor_title(factor.key) for factor in own)
        by = (
            f"{by}, in what was written {where} within condition"
            if len(themes[0].spreads) > 1
            else "condition"
        )
        yield Table(f"Testers who raised each {kind} theme, by {by}", ["Theme", *header, *tested], rows)


def _centres(versus: Versus) -> list[str]:
    """The raisers', then the rest's."""
    kind = versus.comparison.kind
    centres = [cell.summary.centre for cell in reversed(versus.comparison.cells)]
    return [numbers.centre(each and stats.Interval(each.estimate, None, None), kind) for each in centres]


def _is_clear(versus: Versus) -> bool:
    return versus.p_holm is not None and versus.p_holm < ALPHA


def _against_the_rest(themes: list[ThemeFigures], titles: dict[str, str], kind: str) -> Iterator[Table]:
    for start in range(0, len(themes[0].versus), _OUTCOMES_IN_A_TABLE):
        part = slice(start, start + _OUTCOMES_IN_A_TABLE)
        rows = [
            Row(
                theme.name,
                [theme.people, *(" / ".join(_centres(v)) + " *" * _is_clear(v) for v in theme.versus[part])],
            )
            for theme in themes
        ]
        header = ["Theme", "Testers", *(titles[each.outcome] for each in themes[0].versus[part])]
        yield Table(f"Those who raised a {kind} theme / the rest", header, rows)


def _links(layout: Layout, theme: ThemeFigures, titles: dict[str, str]) -> Iterator[tuple[bool, str]]:
    """Each clear link as a sentence, after whether it is one to a condition."""
    for spread in theme.spreads:
        for effect in spread.effects:
            if (p := spread.p_holm.get(effect.factors[0], 1)) < ALPHA:
                rates = [
                    (c.summary.centre.estimate, layout.label(c.levels))
                    for c in effect.levels
                    if c.summary.centre
                ]
                (most, where), (least, elsewhere) = max(rates), min(rates)
                shares = f"{most:.0%} of testers with “{where}”, and by {least:.0%} with “{elsewhere}”"
                yield True, f"Raised by {shares} ({numbers.p_clause(p, 'corrected p')})."
    for versus in filter(_is_clear, theme.versus):
        own, rest = _centres(versus)
        evidence = numbers.p_clause(versus.p_holm or 0, "corrected p")
        yield (
            False,
            f"{titles[versus.outcome]} was {own} among those who raised it, and {rest} among the rest "
            f"({evidence}).",
        )


def _level(layout: Layout, factor: str, level: str) -> str:
    """A bare number or letter says nothing without its factor."""
    label = layout.label({factor: level})
    return label if len(label) > 2 else f"{layout.factor_title(factor)} {label}"


def of_display(
    layout: Layout, display: JointDisplay | None, outcomes: list[Outcome]
) -> dict[str, Any] | None:
    if display is None:
        return None
    named, titles = {each.name: each for each in outcomes}, {each.name: each.title for each in outcomes}

    def shown(quotes: list[Quote]) -> list[tuple[Quote, str]]:
        return [(each, " / ".join(_level(layout, *pair) for pair in each.levels.items())) for each in quotes]

    def group(kind: str) -> dict[str, Any] | None:
        themes = [each for each in display.themes if each.is_machine_made == (kind == "machine-made")]
        if not themes:
            return None
        return {
            "tables": [*_by_condition(layout, themes, kind), *_against_the_rest(themes, titles, kind)],
            "themes": [
                (each, [text for _, text in _links(layout, each, titles)], shown(each.quotes))
                for each in themes
            ],
        }

    def finding(outcome: Outcome, factor: str) -> list[findings.Finding]:
        effects = [each for each in outcome.comparison.effects if each.factors == [factor]]
        return (
            [findings.main_effect(layout, outcome, effects[0])]
            if effects
            else findings.primary(layout, outcome)
        )

    return {
        "display": display,
        "coded": group("coded"),
        "suggested": group("machine-made"),
        "agreement": agreement(display.coding.agreement),
        "leads": [
            (each, text)
            for each in display.themes
            for is_condition, text in _links(layout, each, titles)
            if is_condition
        ][:3],
        "commonest": [
            each for each in display.themes if each.is_machine_made == display.themes[0].is_machine_made
        ][:3],
        "findings": [
            (
                titles[each.outcome],
                each.factor,
                finding(named[each.outcome], each.factor),
                shown(each.quotes),
                shown(each.dissent),
            )
            for each in display.findings
        ],
        "misfits": shown(display.misfits),
        "starred": shown(display.starred),
    }
