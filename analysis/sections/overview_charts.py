"""The charts of a whole study: the flow of testers, quotas, and a forest plot."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from matplotlib.ticker import MaxNLocator

from analysis import stats
from analysis.data.design import Layout
from analysis.document import numbers
from analysis.results.result_types import ALPHA, Outcome, Recruitment
from analysis.sections import charts
from analysis.sections.charts import FAINT, INK, shortened

_MOST_ARMS, _MOST_ROWS = 5, 36


def _lines(counts: dict[str, int]) -> str:
    return "\n".join(f"{name}: {count:,}" for name, count in counts.items() if count)


def flow(design: Layout, counts: Recruitment, mark: str) -> str | None:
    """From those who started, through each condition, to those in the results."""
    started, eligible, placed = list(counts.funnel.values())[:3]
    if not started:
        return None
    refused = {"Declined": counts.states["declined"], "Screened out": counts.states["screened_out"]}
    refused |= {
        "Left, or still at the screener": started - eligible - sum(refused.values()),
        "No place left": eligible - placed,
    }
    groups = (
        [[each] for each in counts.conditions]
        if len(counts.conditions) <= _MOST_ARMS
        else [counts.conditions]
    )
    with charts.figure(4.2, mark) as (axes, image):
        axes.set(xlim=(0, 1), ylim=(0, 1))
        axes.axis("off")

        def box(x: float, y: float, text: str, shade: str = FAINT, fill: str = "#eef1f6") -> Any:
            frame = {"boxstyle": "round,pad=0.5", "facecolor": fill, "edgecolor": shade}
            return axes.text(
                x, y, text, ha="center", va="center", bbox=frame, fontsize=9 - (len(groups) > 3), zorder=3
            )

        def arrow(start: tuple[float, float], end: Any) -> None:
            style = {"arrowstyle": "-|>", "color": INK, "patchB": end.get_bbox_patch()}
            axes.annotate(
                "",
                end.get_position(),
                start,
                arrowprops=style,
                zorder=2 + 2 * (start[1] == end.get_position()[1]),
            )

        first, second = box(0.5, 0.95, f"Started: {started:,}"), box(0.5, 0.68, f"Got a place: {placed:,}")
        arrow(first.get_position(), second)
        if started > placed:
            arrow((0.5, 0.82), box(0.8, 0.82, _lines(refused), fill="white"))
        for place, own in enumerate(groups):
            x, levels = (place + 0.5) / len(groups), own[0].levels if len(own) == 1 else {}
            total = {
                name: sum(getattr(each, name) for each in own)
                for name in ("assigned", "completed", "active", "dropped_out", "withdrew", "excluded")
            }
            name = textwrap.fill(design.label(levels), 80 // len(groups), max_lines=2, placeholder="…")
            lost = {
                "Under way": total["active"],
                "Dropped out": total["dropped_out"] - total["withdrew"],
                "Withdrew": total["withdrew"],
                "Excluded": total["excluded"],
            }
            assigned = box(x, 0.48, f"{name}\nAssigned: {total['assigned']:,}", charts.colour(design, levels))
            box(x, 0.27, _lines(lost) or "None lost", fill="white")
            axes.plot([0.5, 0.5, x, x], [0.68, 0.59, 0.59, 0.48], color=INK, linewidth=1)
            arrow(
                assigned.get_position(),
                box(
                    x,
                    0.07,
                    f"In the results: {total['completed'] - total['excluded']:,}",
                    charts.colour(design, levels),
                ),
            )
    return image.uri


def quotas(counts: Recruitment, mark: str) -> str | None:
    if not counts.quotas:
        return None
    rows = [("All testers", counts.places["completed"], counts.target)]
    rows += [(each.key, each.completed, each.target) for each in counts.quotas[:_MOST_ROWS]]
    names, completed, caps = zip(*rows, strict=True)
    with charts.figure(0.8 + 0.28 * len(rows), mark) as (axes, image):
        axes.barh(range(len(rows)), caps, 0.7, color="#dfe3ea")
        axes.barh(range(len(rows)), completed, 0.4, color="#1d4f91")
        for row, (_, done, cap) in enumerate(rows):
            axes.annotate(
                f"{done:,} of {cap:,}",
                (max(done, cap), row),
                (5, 0),
                textcoords="offset points",
                va="center",
                fontsize=9,
            )
        axes.set_yticks(range(len(rows)), [shortened(name, 36) for name in names])
        axes.set(xlim=(0, 1.22 * max(*caps, *completed)), ylim=(len(rows) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        charts.lighten(axes)
    return image.uri


class _Size(NamedTuple):
    outcome: str
    pair: str
    size: stats.EffectSize
    is_finding: bool


def _sizes(design: Layout, outcomes: list[Outcome], has_all: bool) -> Iterator[_Size]:
    for outcome in (each for each in outcomes if each.is_primary):
        for effect in outcome.comparison.effects:
            factor = effect.factors[0]
            for pair in effect.contrasts:
                is_finding = max(outcome.p_holm.get(factor, 1), pair.p_holm) < ALPHA
                is_wanted = has_all or is_finding or pair.earlier == effect.contrasts[0].earlier
                size = pair.effect_size
                if is_wanted and size and size.low is not None and size.high is not None:
                    name = " vs ".join(design.label({factor: level}) for level in (pair.later, pair.earlier))
                    yield _Size(outcome.title, name, size, is_finding)


def forests(design: Layout, outcomes: list[Outcome], mark: str) -> list[str]:
    """One plot of standardised differences and one of ratios, as far as there are any."""
    every, found = list(_sizes(design, outcomes, True)), []
    every = every if len(every) <= _MOST_ROWS else list(_sizes(design, outcomes, False))
    for is_ratio in (False, True):
        rows = [row for row in every if ("ratio" in row.size.name) == is_ratio]
        # If there are still too many to read, the findings come first.
        kept = sorted(range(len(rows)), key=lambda at: not rows[at].is_finding)[:_MOST_ROWS]
        if kept:
            found.append(_forest([rows[at] for at in sorted(kept)], is_ratio, mark))
    return found


def _forest(rows: list[_Size], is_ratio: bool, mark: str) -> str:
    with charts.figure(0.9 + 0.23 * len(rows), mark) as (axes, image):
        for row, (outcome, _, size, is_finding) in enumerate(rows):
            line, fill = (INK, INK) if is_finding else (FAINT, "white")
            axes.plot([size.low or 0, size.high or 0], [row, row], color=line, linewidth=1.5)
            axes.plot(size.estimate, row, "s", color=INK, markerfacecolor=fill, markersize=6)
            if row and outcome != rows[row - 1].outcome:
                axes.axhline(row - 0.5, color="#d5dae3", linewidth=0.8)
        names = [f"{shortened(each.outcome, 28)}: {shortened(each.pair, 40)}" for each in rows]
        axes.set_yticks(range(len(rows)), names, fontsize=8)
        axes.set_ylim(len(rows) - 0.4, -0.6)
        if is_ratio:
            charts.log_scale(axes, most_ticks=12)
        axes.set_xlabel(", ".join(dict.fromkeys(numbers.size_name(each.size) for each in rows)), fontsize=9)
        axes.axvline(float(is_ratio), color=FAINT, linewidth=0.8)
        charts.lighten(axes)
    return image.uri
