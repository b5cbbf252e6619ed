"""The wide table as an SPSS file, with labels for variables and values."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyreadstat

from analysis.data import columns, wide
from analysis.data.dataset import Dataset
from analysis.data.design import level_column
from analysis.exports import tables
from core.background.jobs import Progress
from studies.protocol.measures import Measure

_RESERVED = {"all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"}
_NAME_BYTES, _LABEL_BYTES, _VALUE_LABEL_BYTES, _TEXT_BYTES = 64, 255, 120, 32_000


class _Variable(NamedTuple):
    heading: str
    values: pd.Series
    label: str
    value_labels: dict[float, str]
    scale: str


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _names(headings: list[str]) -> Iterator[str]:
    """Yield a legal name for each heading. SPSS takes few characters, ignores case and reserves words."""
    used = set(_RESERVED)
    for heading in headings:
        stem = re.sub(r"^(?![A-Za-z])", "v", re.sub(r"[^A-Za-z0-9_]", "_", heading))
        name, number = stem[:_NAME_BYTES], 1
        while name.lower() in used:
            number += 1
            name = f"{stem[: _NAME_BYTES - 6]}_{number}"
        used.add(name.lower())
        yield name


def _coded(values: list[Any], options: dict[str, str]) -> tuple[list[Any], dict[float, str]]:
    """Return categories as numbers from 1, as SPSS needs, with labels. A loop's joined answers stay text."""
    are_options = all(value is None or (isinstance(value, str) and value in options) for value in values)
    if not options or not are_options:
        return values, {}
    numbers = {key: float(number) for number, key in enumerate(options, start=1)}
    return [numbers.get(value) for value in values], {numbers[key]: text for key, text in options.items()}


def _value_labels(measure: Measure | None, values: list[Any]) -> dict[float, str]:
    if (measure and measure.kind == "binary") or any(isinstance(value, bool) for value in values):
        return {0.0: "No", 1.0: "Yes"}
    return {
        float(point): text for point, text in enumerate(measure.labels if measure else (), start=1) if text
    }


def _parts(values: list[Any]) -> list[pd.Series]:
    """Return the values as one column, or as several if texts are too long for one."""
    if all(value is None or isinstance(value, int | float) for value in values):
        return [pd.Series([None if value is None else float(value) for value in values], dtype=float)]
    if all(value is None or isinstance(value, datetime) for value in values):
        return [pd.to_datetime(pd.Series(values), utc=True).dt.tz_localize(None)]
    texts = ["" if value is None else tables.as_text(value) for value in values]
    parts = list[pd.Series]()
    while any(texts) or not parts:
        parts.append(pd.Series([_cut(text, _TEXT_BYTES) for text in texts], dtype=object))
        texts = [text[len(part) :] for text, part in zip(texts, parts[-1], strict=True)]
    return parts


def _variables(dataset: Dataset) -> Iterator[_Variable]:
    table = tables.wide_table(dataset)
    measures, descriptions = wide.measure_columns(dataset), columns.of_tables(dataset.design)["participants"]
    levels = {
        level_column(f.key): {x.key: x.title or x.key for x in f.levels} for f in dataset.design.between
    }
    rows = list(table.rows())
    for place, (column, heading) in enumerate(zip(table.columns, table.header, strict=True)):
        measure = measures.get(column)
        options = dict(measure.options) if measure and measure.kind == "category" else levels.get(column, {})
        values, labels = _coded([row[place] for row in rows], options)
        label = f"{measure.title} [{column}]" if measure else descriptions[column]
        scale = "ordinal" if measure and measure.is_ordinal else "scale"
        for part in _parts(values):
            if labels or part.dtype != float:
                yield _Variable(heading, part, label, labels, "nominal")
            else:
                yield _Variable(heading, part, label, _value_labels(measure, values), scale)


def write(dataset: Dataset, folder: Path, progress: Progress) -> list[Path]:
    progress(0, "Writing wide.sav")
    variables = list(_variables(dataset))
    named = dict(zip(_names([each.heading for each in variables]), variables, strict=True))
    pyreadstat.write_sav(
        pd.DataFrame({name: each.values for name, each in named.items()}),
        folder / "wide.sav",
        file_label=f"{dataset.mode} testers of {dataset.study.slug}"[:64],
        column_labels=[_cut(each.label, _LABEL_BYTES) for each in variables],
        variable_value_labels={
            name: {value: _cut(text, _VALUE_LABEL_BYTES) for value, text in each.value_labels.items()}
            for name, each in named.items()
            if each.value_labels
        },
        variable_measure={name: each.scale for name, each in named.items()},
        row_compress=True,
    )
    return [folder / "wide.sav"]
