"""Charts, as SVG images to embed."""

import base64
import io
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from analysis import stats
from analysis.data.design import Layout
from analysis.document.blocks import visible
from analysis.results.result_types import Outcome
from studies.protocol import conditions

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
INK, FAINT = "#1c2330", "#6b7585"
_MOST_DOTS = 150
_STYLE = {
    "svg.fonttype": "none",  # text stays text, in any script that the reader's fonts cover
    "svg.hashsalt": "report",
    "text.parse_math": False,
    "font.size": 10,
    "font.family": ["DejaVu Sans", "sans-serif"],
}
# Matplotlib's settings are global, and a worker makes reports in threads.
_lock = threading.Lock()

Chart = tuple[str, str]
"""An image and its caption."""


def colour(design: Layout, levels: dict[str, str]) -> str:
    """One colour per between condition or, with no between factor, per level of the first factor."""
    for place, group in enumerate(conditions.cross(design.between or design.factors[:1])):
        if group.items() <= levels.items():
            return COLOURS[place % len(COLOURS)]
    return COLOURS[-1]


@dataclass
class Image:
    uri: str = ""


@contextmanager
def figure(height: float, mark: str) -> Iterator[tuple[Axes, Image]]:
    """Axes to draw on, and the image that they become afterwards. `mark` flags the data's mode."""
    with _lock, mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        strip = 0.2 * bool(mark)  # inches, for the mark
        layout = ConstrainedLayoutEngine(rect=(0, strip / (height + strip), 1, height / (height + strip)))
        whole, image, file = Figure(figsize=(7.4, height + strip), layout=layout), Image(), io.BytesIO()
        yield whole.subplots(), image
        whole.text(0.005, 0.002, mark, color="#8a4b00", fontweight="bold", fontsize=9, va="bottom")
        whole.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    image.uri = (
        "data:image/svg+xml;base64," + base64.b64encode(visible(file.getvalue().decode()).encode()).decode()
    )


def finish(axes: Axes, across: str, up: str, has_legend: bool = True) -> None:
    axes.set(xlabel=across, ylabel=up, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e4e8ee")
    if has_legend:
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def legend_name(name: str) -> str:
    """The space keeps Matplotlib from hiding a name that begins with an underscore."""
    return " " + shortened(name, 30)


def _label(design: Layout, levels: dict[str, str]) -> str:
    return textwrap.fill(design.label(levels), 40, max_lines=2, placeholder="…")


def by_condition(design: Layout, outcome: Outcome, mark: str) -> str | None:
    """Each condition's centre and interval over its testers' values, as a data URI."""
    cells = outcome.comparison.cells
    if not any(cell.values for cell in cells):
        return None
    with figure(0.85 + 0.4 * len(cells), mark) as (axes, image):
        for row, cell in enumerate(cells):
            _draw_cell(axes, row, cell, colour(design, cell.levels), outcome.comparison.kind)
        axes.set_yticks(range(len(cells)), [_label(design, cell.levels) for cell in cells])
        axes.set_ylim(len(cells) - 0.5, -0.5)
        _style_axes(axes, outcome)
    return image.uri


def survival(design: Layout, outcome: Outcome, mark: str) -> str:
    """The share that had finished by each time."""
    with figure(3.2, mark) as (axes, image):
        lines, curves = [], outcome.comparison.survival
        for place, curve in enumerate(curves):
            done = [0, *(1 - share for share in curve.shares)]
            style: dict[str, Any] = {
                "color": colour(design, curve.levels),
                "linestyle": ("-", "--", "-.", ":")[place % 4],
            }
            lines += axes.step([0, *curve.times, curve.last_time], [*done, done[-1]], where="post", **style)
        axes.legend(
            lines,
            [_label(design, curve.levels) for curve in curves],
            frameon=False,
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
        axes.spines[["top", "right"]].set_visible(False)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlim=(0, None), ylim=(0, 1.02), xlabel=_time_unit(outcome), ylabel="Finished")
        axes.grid(axis="y", color="#e4e8ee")
    return image.uri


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


def lighten(axes: Axes) -> None:
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color("#aab3c2")
    axes.tick_params(which="both", length=0, pad=6)
    axes.grid(axis="x", color="#e4e8ee")


def log_scale(axes: Axes, most_ticks: int | None = None) -> None:
    """Across, with plain numbers in place of powers of ten."""
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=most_ticks))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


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
