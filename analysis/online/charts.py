"""The charts of an experiment's report."""

from collections.abc import Iterator

from matplotlib.ticker import MaxNLocator

from analysis.online import wording
from analysis.online.results import Metric, Results
from analysis.sections.charts import Chart, figure, finish, legend_name
from experiments.design import Design, retention_day


def looks(design: Design, results: Results, mark: str) -> Iterator[Chart]:
    if len(results.looks) < 2:
        return
    metric = results.metrics[design.primary]
    scale = 100 if metric.is_share else 1
    with figure(3, mark) as (axes, image):
        axes.axhline(0, color="#555555", linewidth=1)
        for arm in design.arms[1:]:
            if own := [
                (look.day, *(scale * end for end in vars(look.sequential[arm.key]).values()))
                for look in results.looks
                if arm.key in look.sequential
            ]:
                days, estimates, lows, highs = zip(*own, strict=True)
                axes.plot(
                    days,
                    estimates,
                    marker=".",
                    color=wording.colour(design, arm.key),
                    label=legend_name(arm.name),
                )
                axes.fill_between(
                    days, lows, highs, color=wording.colour(design, arm.key), alpha=0.15, linewidth=0
                )
        finish(
            axes,
            "Days since the first exposure",
            "Difference from the control" + ", points" * metric.is_share,
        )
    yield (
        image.uri,
        f"{metric.title} against the control as the experiment went on, with sequential intervals.",
    )


def retention(design: Design, days: list[Metric], mark: str) -> Iterator[Chart]:
    if len(days) < 3:
        return
    with figure(2.8, mark) as (axes, image):
        for place, arm in enumerate(design.arms):
            if points := [
                (retention_day(day.name), 100 * own.estimate)
                for day in days
                if (own := day.arms[place].value)
            ]:
                axes.plot(
                    *zip(*points, strict=True),
                    marker=".",
                    color=wording.colour(design, arm.key),
                    label=legend_name(arm.name),
                )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_ylim(bottom=0)
        finish(axes, "Day after a user’s first exposure", "Active, %")
    yield image.uri, "Retention by day. A later day has only the users who came early enough."
