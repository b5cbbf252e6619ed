"""A plan in sentences and tables, for the page and the command."""

from typing import NamedTuple

from analysis.planning.budget import Plan, Size


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


def sentences(plan: Plan) -> list[str]:
    assumed, needed = plan.assumptions, plan.needed
    each = f", {needed.per_condition:,} in each of {assumed.cells} conditions" if assumed.cells > 1 else ""
    if not assumed.is_balanced:
        each = f", of whom {needed.per_condition:,} are in the smallest of {assumed.cells} conditions"
    holm = f", with Holm’s correction for {assumed.tests} planned tests" if assumed.tests > 1 else ""
    lines = [
        f"You need {needed.analysed:,} usable testers{each}. That gives {needed.power:.1%} power "
        f"for an effect of {assumed.effect:.3g} ({plan.effect_name}).",
        f"This assumes the report’s method for such a design: {plan.test}, "
        f"two-sided at {assumed.alpha:g}{holm}.",
    ]
    if assumed.is_binary and assumed.baseline is None:
        lines.append(
            "The shares of yes are taken to lie around a half. Give the first share to plan for others."
        )
    if needed.started > needed.analysed:
        lines.append(
            f"Set the target to {needed.completed:,}. About {needed.admitted:,} must get a place, "
            f"and {needed.started:,} start."
        )
    if cost := needed.cost:
        lines.append(f"It costs about {cost:,.2f}, or {cost / needed.analysed:,.2f} a usable tester.")
    if plan.classical and plan.classical != needed.analysed:
        lines.append(
            f"Other tools give {plan.classical:,}, for the classical test, which the report does not use."
        )
    if plan.detectable_effect:
        smallest = f"the smallest effect that has {assumed.power:.0%} power is {plan.detectable_effect:.3g}"
    else:
        smallest = f"no effect has {assumed.power:.0%} power"
    if size := plan.available:
        lines.append(
            f"With {size.analysed:,} usable testers at hand, power is {size.power:.1%} and {smallest}."
        )
    else:
        lines.append(f"With {needed.analysed:,} usable testers, {smallest}.")
    return lines


def tables(plan: Plan) -> list[Table]:
    names = ["target", "cost"] if plan.needed.cost else ["target"]

    def figures(size: Size | None) -> list[str]:
        cells = {"target": f"{size.completed:,}", "cost": f"{size.cost:,.2f}"} if size else {}
        return [cells.get(name, "–") for name in names]

    def headings(prefix: str = "") -> list[str]:
        return [f"{prefix}{name}".capitalize() for name in names]

    return [
        Table(
            "The price of certainty",
            ["Significance level", "Power", *headings()],
            [
                [f"{each.alpha:g}", f"{each.wanted_power:.0%}", *figures(each.size)]
                for each in plan.significance
            ],
        ),
        Table(
            "The price of careless testers: caught and replaced, or kept and watering the effect down",
            ["Careless", *headings("replaced: "), *headings("kept: ")],
            [
                [f"{each.careless:.0%}", *figures(each.replaced), *figures(each.kept)]
                for each in plan.data_quality
            ],
        ),
        Table(
            "The power curve",
            ["Usable testers", "Power", *headings()],
            [[f"{each.analysed:,}", f"{each.power:.1%}", *figures(each)] for each in plan.curve],
        ),
    ]
