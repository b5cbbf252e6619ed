"""The charts of recruitment: the flow of testers, and quotas."""

import textwrap
from typing import Any, cast

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.charts import canvas
from analysis.charts.canvas import FAINT, INK, shortened
from analysis.data.design import Layout
from analysis.results.result_types import Recruitment

_MOST_ARMS, _MOST_ROWS = 5, 36


def _lines(counts: dict[str, int]) -> str:
    return "\n".join(f"{name}: {count:,}" for name, count in counts.items() if count)


def flow(design: Layout, counts: Recruitment, mark: str) -> str:
    """Return the SVG of the way from those who started, through each condition, to those in the results."""
    started, eligible, placed = list(counts.funnel.values())[:3]
    refused = {"Declined": counts.states["declined"], "Screened out": counts.states["screened_out"]}
    refused |= {
        "Left, or still at the screener": started - eligible - sum(refused.values()),
        "No place left": eligible - placed,
    }
    has_room = len(counts.conditions) <= _MOST_ARMS
    groups = [[each] for each in counts.conditions] if has_room else [counts.conditions]
    font_size = 8 if len(groups) > 3 else 9
    with canvas.figure(4.2, mark) as (axes, image):
        axes.set(xlim=(0, 1), ylim=(0, 1))
        axes.axis("off")

        def box(x: float, y: float, text: str, shade: str = FAINT, fill: str = "#eef1f6") -> Any:
            frame = {"boxstyle": "round,pad=0.5", "facecolor": fill, "edgecolor": shade}
            return axes.text(x, y, text, ha="center", va="center", bbox=frame, fontsize=font_size, zorder=3)

        def arrow(start: tuple[float, float], end: Any) -> None:
            style = {"arrowstyle": "-|>", "color": INK, "patchB": end.get_bbox_patch()}
            is_level = start[1] == end.get_position()[1]
            axes.annotate("", end.get_position(), start, arrowprops=style, zorder=4 if is_level else 2)

        first, second = box(0.5, 0.95, f"Started: {started:,}"), box(0.5, 0.68, f"Got a place: {placed:,}")
        arrow(first.get_position(), second)
        if started > placed:
            arrow((0.5, 0.82), box(0.8, 0.82, _lines(refused), fill="white"))
        for place, group in enumerate(groups):
            x, levels = (place + 0.5) / len(groups), group[0].levels if len(group) == 1 else {}
            total = {
                name: sum(getattr(each, name) for each in group)
                for name in ("assigned", "completed", "active", "dropped_out", "withdrew", "excluded")
            }
            name = textwrap.fill(design.label(levels), 80 // len(groups), max_lines=2, placeholder="…")
            lost = {
                "Under way": total["active"],
                "Dropped out": total["dropped_out"] - total["withdrew"],
                "Withdrew": total["withdrew"],
                "Excluded": total["excluded"],
            }
            shade = canvas.colour(design, levels)
            assigned = box(x, 0.48, f"{name}\nAssigned: {total['assigned']:,}", shade)
            box(x, 0.27, _lines(lost) or "None lost", fill="white")
            axes.plot([0.5, 0.5, x, x], [0.68, 0.59, 0.59, 0.48], color=INK, linewidth=1)
            analysed = box(x, 0.07, f"In the results: {total['completed'] - total['excluded']:,}", shade)
            arrow(assigned.get_position(), analysed)
        # Arrows are drawn before the boxes, and can end at the edge of one only if it has been placed.
        cast(Figure, axes.figure).draw_without_rendering()
    return image.svg


def quotas(counts: Recruitment, mark: str) -> str:
    """Return the SVG of how many completed in each quota, against its cap."""
    rows = [("All testers", counts.places["completed"], counts.target)]
    rows += [(each.key, each.completed, each.target) for each in counts.quotas[:_MOST_ROWS]]
    names, completed, caps = zip(*rows, strict=True)
    with canvas.figure(0.8 + 0.28 * len(rows), mark) as (axes, image):
        axes.barh(range(len(rows)), caps, 0.7, color="#dfe3ea")
        axes.barh(range(len(rows)), completed, 0.4, color="#1d4f91")
        for row, (_, done, cap) in enumerate(rows):
            label, end = f"{done:,} of {cap:,}", (max(done, cap), row)
            axes.annotate(label, end, (5, 0), textcoords="offset points", va="center", fontsize=9)
        axes.set_yticks(range(len(rows)), [shortened(name, 36) for name in names])
        axes.set(xlim=(0, 1.22 * max(*caps, *completed)), ylim=(len(rows) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        canvas.lighten(axes)
    return image.svg
