"""The charts of a whole study: the flow of testers, quotas, and a forest plot."""

import textwrap
from collections.abc import Iterator
from typing import Any

from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from analysis import stats
from analysis.design import Layout
from analysis.reports import charts
from analysis.reports.outcome_tables import pair_name
from analysis.reports.results import ALPHA, Outcome, Recruitment

_INK, _FAINT = "#1c2330", "#6b7585"
_MOST_ARMS, _MOST_ROWS = 5, 36


def _short(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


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

        def box(x: float, y: float, text: str, shade: str = _FAINT, fill: str = "#eef1f6") -> Any:
            frame = {"boxstyle": "round,pad=0.5", "facecolor": fill, "edgecolor": shade}
            return axes.text(
                x, y, text, ha="center", va="center", bbox=frame, fontsize=9 - (len(groups) > 3), zorder=3
            )

        def arrow(start: tuple[float, float], end: Any) -> None:
            style = {"arrowstyle": "-|>", "color": _INK, "patchB": end.get_bbox_patch()}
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
            axes.plot([0.5, 0.5, x, x], [0.68, 0.59, 0.59, 0.48], color=_INK, linewidth=1)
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
        axes.set_yticks(range(len(rows)), [_short(name, 36) for name in names])
        axes.set(xlim=(0, 1.22 * max(*caps, *completed)), ylim=(len(rows) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        charts.lighten(axes)
    return image.uri


def _sizes(
    design: Layout, outcomes: list[Outcome], has_all: bool
) -> Iterator[tuple[str, str, stats.EffectSize, bool]]:
    for outcome in (each for each in outcomes if each.is_primary):
        for effect in outcome.comparison.effects:
            for pair in effect.contrasts:
                is_finding = max(outcome.p_holm.get(effect.factors[0], 1), pair.p_holm) < ALPHA
                is_wanted = has_all or is_finding or pair.earlier == effect.contrasts[0].earlier
                if (
                    is_wanted
                    and (size := pair.effect_size)
                    and size.low is not None
                    and size.high is not None
                ):
                    yield (
                        outcome.title,
                        pair_name(design, effect.factors[0], pair)
                        .replace(" ÷ ", " vs ")
                        .replace(" − ", " vs "),
                        size,
                        is_finding,
                    )


def forests(design: Layout, outcomes: list[Outcome], mark: str) -> list[str]:
    """One plot of standardised differences and one of ratios, as far as there are any."""
    every, found = list(_sizes(design, outcomes, True)), []
    every = every if len(every) <= _MOST_ROWS else list(_sizes(design, outcomes, False))
    for is_ratio in (False, True):
        rows = [row for row in every if ("ratio" in row[2].name) == is_ratio]
        # If there are still too many to read, the findings come first.
        kept = sorted(range(len(rows)), key=lambda at: not rows[at][3])[:_MOST_ROWS]
        if not (rows := [rows[at] for at in sorted(kept)]):
            continue
        with charts.figure(0.9 + 0.23 * len(rows), mark) as (axes, image):
            for row, (title, _, size, is_finding) in enumerate(rows):
                axes.plot(
                    [size.low or 0, size.high or 0],
                    [row, row],
                    color=_INK if is_finding else _FAINT,
                    linewidth=1.5,
                )
                axes.plot(
                    size.estimate,
                    row,
                    "s",
                    color=_INK,
                    markerfacecolor=_INK if is_finding else "white",
                    markersize=6,
                )
                if row and title != rows[row - 1][0]:
                    axes.axhline(row - 0.5, color="#d5dae3", linewidth=0.8)
            axes.set_yticks(
                range(len(rows)), [f"{_short(t, 28)}: {_short(pair, 40)}" for t, pair, *_ in rows], fontsize=8
            )
            axes.set(ylim=(len(rows) - 0.4, -0.6), xscale="log" if is_ratio else "linear")
            axes.set_xlabel(
                ", ".join(dict.fromkeys(row[2].name.replace("d_z", "Cohen dz") for row in rows)), fontsize=9
            )
            axes.axvline(float(is_ratio), color=_FAINT, linewidth=0.8)
            if is_ratio:
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=12))
                axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
                axes.xaxis.set_minor_formatter(NullFormatter())
            charts.lighten(axes)
        found.append(image.uri)
    return found
