"""The section that compares the arms on each metric."""

from collections.abc import Iterator

from analysis import stats
from analysis.document import numbers
from analysis.document.model import Block, Details, Paragraph, Row, Section, Table, quiet, tagged
from analysis.document.outline import section
from analysis.document.phrases import rounded
from analysis.online import charts, columns, wording
from analysis.online.results import Metric, OnlineReport
from analysis.online.wording import arm_row
from experiments.design import Design, Lifetime, retention_day, title_of

_UNFOLDED_DAYS = (1, 7, 30)
_DIRECTIONS = {1: ", where higher is better", -1: ", where lower is better", 0: ""}


@section(40, "Metrics")
def metrics(report: OnlineReport) -> Iterator[Block]:
    design, results = report.design, report.results
    yield quiet(
        "Brackets hold 95% intervals for one look at the end, each from the same test as the p beside it. "
        "While an experiment runs, go by the sequential interval. Nothing here is corrected for the number "
        "of metrics, so the findings rest on corrected tests instead."
    )
    if results.not_measured:
        yield Paragraph(
            f"Not measured, which is not zero: {', '.join(map(title_of, results.not_measured))}. "
            "No user in the experiment has an event of the kind, or none has been in long enough."
        )
    days = [metric for metric in results.metrics.values() if retention_day(metric.name)]
    days.sort(key=lambda day: retention_day(day.name) or 0)
    named = design.named_metrics()
    folded = [day for day in days if retention_day(day.name) not in _UNFOLDED_DAYS and day.name not in named]
    for metric in (each for each in results.metrics.values() if each not in folded):
        is_primary = metric.name == design.primary
        notes = [_assumptions(design.lifetime)] if metric.name == "lifetime_value" and results.events else []
        title = tagged(metric.title, "primary" if is_primary else "exploratory", is_primary)
        yield Section(title, [*notes, *_tables(design, metric)])
    if len(days) >= 3:
        yield Section(
            "Retention by day", [charts.retention(design, days, report.mark), _retention(design, days)]
        )
    yield Details(
        "The other days, with intervals", [table for day in folded for table in _tables(design, day)]
    )


def _assumptions(lifetime: Lifetime) -> Paragraph:
    return Paragraph(
        f"Over {lifetime.horizon_days} days from the first exposure, for users who have been in for "
        f"{lifetime.observed_days}. Those days’ revenue is measured. The daily rate of their last "
        f"{lifetime.observed_days // 2} is assumed to go on, falling to {lifetime.monthly_retention} of "
        f"itself every 30 days in every arm, which adds {rounded(columns.projection(lifetime), 1)} days’ "
        f"worth. The margin is {lifetime.margin} and the yearly discount {lifetime.yearly_discount}. "
        "The intervals take these assumptions as true."
    )


def _tables(design: Design, metric: Metric) -> Iterator[Table]:
    rows = [
        arm_row(design, arm.arm, f"{arm.users:,}", wording.value(metric, arm.value)) for arm in metric.arms
    ]
    yield Table(metric.title + _DIRECTIONS[metric.better], ["Arm", "Users", "Value"], rows)
    header = ["Arm", "Difference", "Lift", "p, for one look", "Sequential interval", "Sequential p"]
    rows = []
    if is_reduced := any(each.variance_removed is not None for each in metric.differences):
        header.append("Variance removed")
    for each in metric.differences:
        limits = wording.gap(metric, each.sequential).partition("[")[2].rstrip("]").replace(", ", " to ")
        cells = [wording.gap(metric, each.interval), numbers.interval(each.lift, "%", 100, 1)]
        cells += [numbers.p_value(each.p), limits or "Too few yet", numbers.p_value(each.sequential_p)]
        if is_reduced:
            cells.append(f"{numbers.number(100 * (each.variance_removed or 0), 0)}%")
        rows.append(arm_row(design, each.arm, *cells))
    yield Table(f"Against {design.arms[0].name}", header, rows)


def _retention(design: Design, days: list[Metric]) -> Table:
    def percent(rate: stats.Interval | None) -> str:
        return f"{numbers.number(100 * rate.estimate)}%" if rate else numbers.NONE

    rows = [Row(day.title, [percent(arm.value) for arm in day.arms]) for day in days]
    return Table("Retention by day", ["Day", *(arm.name for arm in design.arms)], rows)
