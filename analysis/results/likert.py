"""How the answers to questions spread over their scale, and diverging bars of it."""

import textwrap
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.ticker import FuncFormatter

from analysis.data.design import Layout
from analysis.results.result_types import Answers
from analysis.results.variables import Variable
from analysis.sections import charts

_MOST_ROWS, _MOST_POINTS = 48, 11


def count(variable: Variable, question: str, labels: Sequence[str] = ()) -> list[Answers]:
    """Overall and at each level of each factor. It is empty unless the values are the points of a scale."""
    rows = variable.rows.dropna(subset="value")
    if rows.empty or (rows["value"] % 1).any():
        return []
    low, high = variable.measure.bounds or (rows["value"].min(), rows["value"].max())
    if not 0 < high - low < _MOST_POINTS or low % 1 or not rows["value"].between(low, high).all():
        return []
    points = range(int(low), int(high) + 1)
    groups = [
        {},
        *({key: level} for key, own in (variable.between | variable.within).items() for level in own),
    ]
    chosen = [
        rows["value"][rows[next(iter(g))] == next(iter(g.values()))] if g else rows["value"] for g in groups
    ]
    counts = [np.bincount((own - low).astype(int), minlength=len(points)).tolist() for own in chosen]
    names = [
        f"{point} {label}".strip() for point, label in zip(points, labels or [""] * len(points), strict=True)
    ]
    return [Answers(question, names, groups, counts)]


def draw(layout: Layout, answers: list[Answers], mark: str) -> str | None:
    answers = [each for each in answers if len(each.points) == len(answers[0].points)][:_MOST_ROWS]
    if not answers:
        return None
    is_split = len(answers[0].groups) > 1 and sum(len(each.groups) for each in answers) <= _MOST_ROWS
    part = slice(1, None) if is_split else slice(1)
    places, names, counts, headings = list[float](), [], [], []
    for each in answers:
        top = places[-1] + 1.4 if places else 0
        headings.append((top, textwrap.shorten(each.question, 92, placeholder=" …")))
        places += [top + 1 + row for row in range(len(each.groups[part]))]
        names += [textwrap.shorten(layout.label(levels), 30, placeholder="…") for levels in each.groups[part]]
        counts += each.counts[part]
    shares = np.array(counts) / np.maximum(np.sum(counts, axis=1, keepdims=True), 1)
    size = shares.shape[1]
    starts = shares.cumsum(axis=1) - shares - shares[:, : size // 2].sum(axis=1, keepdims=True)
    starts -= shares[:, [size // 2]] / 2 * (size % 2)
    is_alike = all(each.points == answers[0].points for each in answers)
    points = answers[0].points if is_alike else [name.split()[0] for name in answers[0].points]
    with charts.figure(1.25 + 0.2 * (places[-1] + 1), mark) as (axes, image):
        shades = mpl.colormaps["RdBu"](np.linspace(0.1, 0.9, size))
        shades[size // 2] = (0.84, 0.84, 0.84, 1) if size % 2 else shades[size // 2]
        for point, shade in enumerate(shades):
            spans = zip(places, starts[:, point], starts[:, point] + shares[:, point], strict=True)
            boxes = [[(a, y - 0.4), (b, y - 0.4), (b, y + 0.4), (a, y + 0.4)] for y, a, b in spans]
            axes.add_collection(
                PolyCollection(
                    boxes, facecolors=shade, label=textwrap.shorten(points[point], 24, placeholder="…")
                )
            )
        for top, heading in headings:
            axes.text(
                0,
                top,
                heading,
                transform=axes.get_yaxis_transform(),
                va="center",
                fontsize=8,
                backgroundcolor="white",
                in_layout=False,
            )
        axes.set_yticks(places, names, fontsize=8)
        axes.set(xlim=(-1, 1), ylim=(places[-1] + 0.7, -0.6))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(value):.0%}"))
        axes.axvline(0, color="#545e6e", linewidth=0.8)
        charts.lighten(axes)
        axes.figure.legend(loc="outside upper center", ncols=min(size, 4), frameon=False, fontsize=8)
    return image.uri
