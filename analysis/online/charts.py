"""The charts of an experiment's report."""

from collections.abc import Iterator

from matplotlib.ticker import MaxNLocator

from analysis.charts.canvas import figure, finish, legend_name
from analysis.document.model import Figure
from analysis.online import wording
from analysis.online.results import Metric, Results
from experiments.design import Design, retention_day


def looks(design: Design, results: Results, mark: str) -> Iterator[Figure]:
    if len(results.looks) < 2:
        return
    metric = results.metrics[design.primary]
    scale = 100 if metric.is_share else 1
    with figure(3, mark) as (axes, image):
        axes.axhline(0, color="#555555", linewidth=1)
        for arm in design.arms[1:]:
            colour = wording.colour(design, arm.key)
            points = [
                (look.day, *(scale * end for end in vars(look.sequential[arm.key]).values()))
                for look in results.looks
                if arm.key in look.sequential
            ]
            if points:
                days, estimates, lows, highs = zip(*points, strict=True)
                axes.plot(days, estimates, marker=".", color=colour, label=legend_name(arm.name))
                axes.fill_between(days, lows, highs, color=colour, alpha=0.15, linewidth=0)
        unit = ", points" if metric.is_share else ""
        finish(axes, "Days since the first exposure", f"Difference from the control{unit}")
    caption = f"{metric.title} against the control as the experiment went on, with sequential intervals."
    yield Figure(image.svg, caption)


def retention(design: Design, days: list[Metric], mark: str) -> Figure:
    with figure(2.8, mark) as (axes, image):
        for place, arm in enumerate(design.arms):
            rates = {retention_day(day.name): day.arms[place].value for day in days}
            if points := [(day, 100 * rate.estimate) for day, rate in rates.items() if rate]:
                colour, label = wording.colour(design, arm.key), legend_name(arm.name)
                axes.plot(*zip(*points, strict=True), marker=".", color=colour, label=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_ylim(bottom=0)
        finish(axes, "Day after a user’s first exposure", "Active, %")
    return Figure(image.svg, "Retention by day. A later day has only the users who came early enough.")
