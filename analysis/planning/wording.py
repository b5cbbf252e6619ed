"""A plan in sentences and tables, for the page and the command."""

from typing import NamedTuple

from analysis.planning.budget import Plan, Size


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


def sentences(plan: Plan) -> list[str]:
    given, needed = plan.assumptions, plan.needed
    each = f", {needed.per_condition:,} in each of {given.cells} conditions" * (given.cells > 1)
    level = f"{given.alpha:g}" + f" shared among {given.tests} planned tests" * (given.tests > 1)
    found = [
        f"You need {needed.analysed:,} usable testers{each}. That gives {needed.power:.1%} power "
        f"for an effect of {given.effect:.3g} ({plan.effect_name}) with {plan.test}, two-sided at {level}."
    ]
    if needed.started > needed.analysed:
        found.append(
            f"Set the target to {needed.completed:,}. About {needed.admitted:,} must get a place, "
            f"and {needed.started:,} start."
        )
    if needed.cost:
        found.append(
            f"It costs about {needed.cost:,.2f}, or {needed.cost / needed.analysed:,.2f} a usable tester."
        )
    if plan.classical and plan.classical != needed.analysed:
        found.append(
            f"Other tools give {plan.classical:,}, for the classical test, which the report does not use."
        )
    size = plan.detectable_effect
    smallest = (
        f"the smallest effect that has {given.power:.0%} power is {size:.3g}"
        if size
        else f"no effect has {given.power:.0%} power"
    )
    if at_hand := plan.available:
        found.append(
            f"With {at_hand.analysed:,} usable testers at hand, power is {at_hand.power:.1%} and {smallest}."
        )
    else:
        found.append(f"With {needed.analysed:,} usable testers, {smallest}.")
    return found


def tables(plan: Plan) -> list[Table]:
    has_cost = bool(plan.needed.cost)

    def figures(size: Size | None) -> list[str]:
        return [f"{size.completed:,}" if size else "–", *[f"{size.cost:,.2f}" if size else "–"] * has_cost]

    def headings(prefix: str = "") -> list[str]:
        return [f"{prefix}{name}".capitalize() for name in ("target", *["cost"] * has_cost)]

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
