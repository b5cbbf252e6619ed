"""A mediation model as boxes and arrows."""

import textwrap
from typing import Any

from analysis import stats
from analysis.charts import canvas
from analysis.charts.canvas import FAINT, INK
from analysis.document import numbers
from analysis.results.result_types import ALPHA

_ROW = 0.8


def draw(model: stats.Mediation, condition: str, outcome: str, mark: str) -> str:
    """Return an SVG with the mediators above the direct path. A dashed arrow's interval holds zero."""
    count = len(model.indirect)
    with canvas.figure(0.9 + _ROW * (count + 0.6), mark) as (axes, image):
        axes.set(xlim=(0, 10), ylim=(-0.55, count + 0.5))
        axes.axis("off")

        def box(x: float, y: float, text: str) -> Any:
            frame = {"boxstyle": "round,pad=0.5", "facecolor": "#eef1f6", "edgecolor": FAINT}
            words = textwrap.fill(text, 20, max_lines=3, placeholder="…")
            return axes.text(x, y, words, ha="center", va="center", bbox=frame, zorder=3)

        def arrow(
            start: Any, end: Any, path: stats.Coefficient, name: str, bend: str, at: tuple[float, float]
        ) -> None:
            is_clear = path.test.p < ALPHA
            style = {
                "arrowstyle": "-|>",
                "connectionstyle": bend,
                "color": INK if is_clear else FAINT,
                "linestyle": "-" if is_clear else (0, (4, 3)),
                "patchA": start.get_bbox_patch(),
                "patchB": end.get_bbox_patch(),
            }
            axes.annotate("", end.get_position(), start.get_position(), arrowprops=style, zorder=4)
            axes.text(*at, f"{name} = {numbers.number(path.interval.estimate)}", ha="center", va="bottom")

        first, last = box(1.2, 0, condition), box(8.8, 0, outcome)
        for place, each in enumerate(model.indirect):
            height = count - place
            middle = box(5, height, each.mediator)
            arrow(first, middle, each.a, "a", "angle,angleA=90,angleB=0,rad=8", (2.5, height + 0.05))
            arrow(middle, last, each.b, "b", "angle,angleA=0,angleB=90,rad=8", (7.5, height + 0.05))
        arrow(first, last, model.direct, "direct", "arc3", (5, 0.05))
    return image.svg
