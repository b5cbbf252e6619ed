"""The charts of one outcome: its values by condition, the time to finish, and the spread of answers."""

import textwrap
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import FuncFormatter, PercentFormatter

from analysis import stats
from analysis.charts.canvas import colour, figure, lighten, log_scale
from analysis.data.design import Layout
from analysis.results.result_types import Answers, Outcome

_MOST_DOTS, _MOST_ROWS = 150, 48


def _label(design: Layout, levels: dict[str, str]) -> str:
    return textwrap.fill(design.label(levels), 40, max_lines=2, placeholder="…")


def by_condition(design: Layout, outcome: Outcome, mark: str) -> str:
    """Return the SVG of each condition's centre and interval, drawn over its testers' values."""
    cells = outcome.comparison.cells
    with figure(0.85 + 0.4 * len(cells), mark) as (axes, image):
        for row, cell in enumerate(cells):
            _draw_cell(axes, row, cell, colour(design, cell.levels), outcome.comparison.kind)
        axes.set_yticks(range(len(cells)), [_label(design, cell.levels) for cell in cells])
        axes.set_ylim(len(cells) - 0.5, -0.5)
        _style_axes(axes, outcome)
    return image.svg


def survival(design: Layout, outcome: Outcome, mark: str) -> str:
    """Return the SVG of the share that had finished by each time."""
    with figure(3.2, mark) as (axes, image):
        lines, curves = [], outcome.comparison.survival
        for place, curve in enumerate(curves):
            done = [0, *(1 - share for share in curve.shares)]
            style: dict[str, Any] = {
                "color": colour(design, curve.levels),
                "linestyle": ("-", "--", "-.", ":")[place % 4],
            }
            lines += axes.step([0, *curve.times, curve.last_time], [*done, done[-1]], where="post", **style)
        labels = [_label(design, curve.levels) for curve in curves]
        axes.legend(lines, labels, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlim=(0, None), ylim=(0, 1.02), xlabel=_time_unit(outcome), ylabel="Finished")
        axes.grid(axis="y", color="#e4e8ee")
    return image.svg


def _time_unit(outcome: Outcome) -> str:
    return "Seconds" if outcome.measure.step else "Time"


def _draw_cell(axes: Axes, row: int, cell: stats.Cell, shade: str, kind: stats.Kind) -> None:
    if kind != "binary":
        rng = np.random.default_rng(row)
        dots = rng.permutation(cell.values)[:_MOST_DOTS]
        axes.plot(dots, row + rng.uniform(-0.24, 0.24, len(dots)), "o", color=shade, alpha=0.28, ms=4, mew=0)
    if centre := cell.summary.centre:
        if centre.low is not None and centre.high is not None:
            axes.plot(
                [centre.low, centre.high], [row, row], color=shade, linewidth=2.5, solid_capstyle="butt"
            )
        axes.plot(centre.estimate, row, "D", color=shade, markersize=8, markeredgecolor="white")


def _style_axes(axes: Axes, outcome: Outcome) -> None:
    lighten(axes)
    kind, bounds = outcome.comparison.kind, outcome.measure.bounds
    if kind == "time":
        seconds = [value for cell in outcome.comparison.cells for value in cell.values]
        log_scale(axes)
        axes.set_xlim(min(seconds) / 1.6, max(seconds) * 1.6)
        axes.set_xlabel(f"{_time_unit(outcome)} (log scale)")
    elif kind == "binary":
        axes.set_xlim(-0.02, 1.02)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlabel(outcome.measure.title)
    elif bounds:
        axes.set_xlim(bounds[0] - 0.15, bounds[1] + 0.15)
        axes.set_xlabel(f"From {bounds[0]:g} to {bounds[1]:g}")
    else:
        axes.set_xlabel("Value")


def answer_bars(layout: Layout, answers: list[Answers], mark: str) -> str:
    """Return the SVG of bars that diverge from the scale's middle, split by level if there is room."""
    answers = [each for each in answers if len(each.points) == len(answers[0].points)][:_MOST_ROWS]
    is_split = len(answers[0].groups) > 1 and sum(len(each.groups) for each in answers) <= _MOST_ROWS
    part = slice(1, None) if is_split else slice(1)  # the first group is all testers
    places, names, counts, headings = list[float](), [], [], []
    for each in answers:
        top = places[-1] + 1.4 if places else 0
        headings.append((top, textwrap.shorten(each.question, 92, placeholder=" …")))
        places += [top + 1 + row for row in range(len(each.groups[part]))]
        names += [textwrap.shorten(layout.label(levels), 30, placeholder="…") for levels in each.groups[part]]
        counts += each.counts[part]
    shares = np.array(counts) / np.maximum(np.sum(counts, axis=1, keepdims=True), 1)
    size = shares.shape[1]
    middle, shades = size // 2, mpl.colormaps["RdBu"](np.linspace(0.1, 0.9, size))
    starts = shares.cumsum(axis=1) - shares - shares[:, :middle].sum(axis=1, keepdims=True)
    if size % 2:  # the neutral point is grey, and lies half on each side
        starts -= shares[:, [middle]] / 2
        shades[middle] = (0.84, 0.84, 0.84, 1)
    is_alike = all(each.points == answers[0].points for each in answers)
    points = answers[0].points if is_alike else [name.split()[0] for name in answers[0].points]
    with figure(1.25 + 0.2 * (places[-1] + 1), mark) as (axes, image):
        for point, shade in enumerate(shades):
            spans = zip(places, starts[:, point], starts[:, point] + shares[:, point], strict=True)
            boxes = [[(a, y - 0.4), (b, y - 0.4), (b, y + 0.4), (a, y + 0.4)] for y, a, b in spans]
            label = textwrap.shorten(points[point], 24, placeholder="…")
            axes.add_collection(PolyCollection(boxes, facecolors=shade, label=label))
        style: dict[str, Any] = {"va": "center", "fontsize": 8, "backgroundcolor": "white"}
        for top, heading in headings:
            axes.text(0, top, heading, transform=axes.get_yaxis_transform(), in_layout=False, **style)
        axes.set_yticks(places, names, fontsize=8)
        axes.set(xlim=(-1, 1), ylim=(places[-1] + 0.7, -0.6))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(value):.0%}"))
        axes.axvline(0, color="#545e6e", linewidth=0.8)
        lighten(axes)
        axes.figure.legend(loc="outside upper center", ncols=min(size, 4), frameon=False, fontsize=8)
    return image.svg
