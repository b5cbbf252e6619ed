"""A table's outcomes and scales, as numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean

from analysis.uploaded.request import KINDS, Request
from analysis.uploaded.source import MEASURE, Column, Source
from analysis.uploaded.values import Bounds, Reader
from core.errors import InputError
from core.schema.specs import suggestion

_TIMES = re.compile(r"(?<![a-z])(time|seconds?|secs?|duration|latency|rt|ms)(?![a-z])", re.IGNORECASE)


@dataclass
class Measured:
    """An outcome, a scale or a mediator."""

    name: str
    kind: str
    values: list[float | None]
    bounds: Bounds | None = None
    description: str = ""
    questions: dict[str, list[float | None]] = field(default_factory=dict)
    """A scale's answers, reversed where they are to be."""


class Measures:
    def __init__(self, source: Source, reader: Reader, request: Request) -> None:
        self.source, self._reader, self.request = source, reader, request
        self.scales = [self._scale(text) for text in request.scale]

    def _questions(self, text: str) -> Iterator[tuple[Column, bool]]:
        """Yield each column and whether it is reversed. A heading may hold commas, and A..B is a run."""
        parts, start = text.split("|" if "|" in text else ","), 0
        while start < len(parts):
            joined = (
                ",".join(parts[start:end]).strip().lstrip("-") for end in range(len(parts), start + 1, -1)
            )
            name = next((each for each in joined if self.source.find(each)), parts[start].strip().lstrip("-"))
            is_reversed = parts[start].strip().startswith("-")
            start += 1 if "|" in text else name.count(",") + 1
            first, dots, last = name.partition("..")
            if dots and not self.source.find(name):
                run = range(self.source.column(first).place, self.source.column(last).place + 1)
                yield from ((self.source.claim(f"#{place + 1}", MEASURE), is_reversed) for place in run)
            elif name:
                yield self.source.claim(name, MEASURE), is_reversed

    def _scale(self, text: str) -> Measured:
        name, _, rest = (part.strip() for part in text.partition("="))
        # Naming a question again with a minus reverses it, so that Q1..Q9,-Q4 works.
        asked = {column.place: (column, is_reversed) for column, is_reversed in self._questions(rest)}
        if not name or not asked:
            raise InputError(f"Write the scale {text!r} as NAME=Q1,Q2,-Q3.")
        columns = [column for column, _ in asked.values()]
        read = self._reader.numbers(columns)
        bounds, questions = read.bounds or self._reader.bounds, {}
        for (column, is_reversed), values in zip(asked.values(), read.columns, strict=True):
            self._reader.check_range(column, values, bounds)
            if is_reversed and not bounds:
                raise InputError(f"To reverse {column.name}, give the scale's range, such as --range 1:7.")
            top = sum(bounds or ())
            questions[column.name] = [top - v if is_reversed and v is not None else v for v in values]
        answered = (
            [value for value in row if value is not None] for row in zip(*questions.values(), strict=True)
        )
        description = "The mean of the answered questions: " + "; ".join(
            f"{column.name} (reversed)" if is_reversed else column.name
            for column, is_reversed in asked.values()
        )
        return Measured(
            name, "number", [fmean(row) if row else None for row in answered], bounds, description, questions
        )

    def outcome(self, text: str) -> Measured:
        """Read an outcome that is written as COLUMN, COLUMN:KIND or the name of a scale."""
        name, colon, kind = text.rpartition(":")
        if not colon or (kind not in KINDS and (self.source.find(text) or not self.source.find(name))):
            name, kind = text, ""
        elif kind not in KINDS:
            raise InputError(f"{kind!r} is no kind of outcome; {suggestion(kind, KINDS)}")
        if scale := next((each for each in self.scales if each.name == name), None):
            return scale
        column = self.source.claim(name, MEASURE)
        read = self._reader.numbers([column], may_be_two=kind in ("", "binary"))
        [values], bounds = read.columns, read.bounds or self._reader.bounds
        distinct = {value for value in values if value is not None}
        if not kind:
            kind = self._guess(column, distinct, read.bounds)
            self.source.notes.append(f"{column.name} was taken for an outcome of the kind {kind}.")
        description = column.question
        if kind == "binary" and len(distinct) == 2:
            description = f"The share of “{column.cells[values.index(max(distinct))]}”"
        if (
            kind == "binary"
            and len(distinct) == 2
            and not distinct <= {0, 1}
            and all(v % 1 == 0 for v in distinct)
        ):
            values = [None if value is None else float(value == max(distinct)) for value in values]
            self.source.notes.append(
                f"In {column.name}, {max(distinct):g} counts as yes and {min(distinct):g} as no."
            )
        self._reader.check_range(column, values, {"binary": (0, 1), "ordinal": bounds}.get(kind))
        is_on_scale = kind == "ordinal" or (kind == "number" and read.bounds)
        return Measured(column.name, kind, values, bounds if is_on_scale else None, description)

    def _guess(self, column: Column, distinct: set[float], labelled: Bounds | None) -> str:
        """Guess an outcome's kind from its values and its heading."""
        low, high = self._reader.bounds or (1, 7)
        is_only_timed = self.request.event and len(self.request.outcome) == 1 and not self.request.mediator
        if labelled:
            return "ordinal"
        if distinct and distinct <= {0, 1}:
            return "binary"
        if distinct and min(distinct) > 0 and (is_only_timed or _TIMES.search(column.heading)):
            return "time"
        is_point = high - low <= 10 and all(value % 1 == 0 and low <= value <= high for value in distinct)
        return "ordinal" if distinct and is_point else "number"
