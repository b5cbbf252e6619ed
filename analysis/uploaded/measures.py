"""A table's outcomes and scales, as numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean

from analysis.uploaded import ranges
from analysis.uploaded.request import KINDS, Bounds, Request
from analysis.uploaded.source import MEASURE, Column, Source
from analysis.uploaded.values import MOST_OPTIONS, Reader, Values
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
    options: list[str] = field(default_factory=list)
    """A choice's options. Its values are places in this list."""


class Measures:
    def __init__(self, source: Source, reader: Reader, request: Request) -> None:
        self.source, self._reader, self.request = source, reader, request
        definitions = [self._definition(text) for text in request.scale]
        self._asked = dict(definitions)
        if len(self._asked) < len(definitions):
            raise InputError("Two scales have the same name.")
        wanted = [self._meant_by(text, may_be_both=True) for text in request.outcome]
        mediating = [self._meant_by(text, may_be_both=False) for text in request.mediator]
        columns = [each for meant in (*wanted, *mediating) for each, _ in meant if isinstance(each, Column)]
        columns += [column for questions in self._asked.values() for column, _ in questions]
        self._ranges = ranges.Ranges(source, request, list(self._asked), columns)
        self._scales = {name: self._scale(name, questions) for name, questions in self._asked.items()}
        self._columns: dict[tuple[int, str], Measured] = {}
        self.scales = list(self._scales.values())
        self.outcomes, self.mediators = (
            list(
                {
                    id(each): each for each in (self._measured(*pair) for meant in group for pair in meant)
                }.values()
            )
            for group in (wanted, mediating)
        )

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

    def _definition(self, text: str) -> tuple[str, list[tuple[Column, bool]]]:
        """Return a scale's name, and each of its columns with whether it is reversed."""
        name, _, rest = (part.strip() for part in text.partition("="))
        # Naming a question again with a minus reverses it, so that Q1..Q9,-Q4 works.
        asked = {column.place: (column, is_reversed) for column, is_reversed in self._questions(rest)}
        if not name or not asked:
            raise InputError(f"Write the scale {text!r} as NAME=Q1,Q2,-Q3.")
        if re.fullmatch(r"#\d+", name):
            raise InputError(f"{name!r} names a column by its position, so give the scale another name.")
        return name, list(asked.values())

    def _read(self, columns: list[Column], stated: Bounds | None, may_be_two: bool = False) -> Values:
        """Read a measure's columns on the range that was stated for it, or else on the general one."""
        is_in_doubt = not stated and self._ranges.is_meant_for_another(columns)
        return self._reader.numbers(columns, stated or self._ranges.general, is_in_doubt, may_be_two)

    def _scale(self, name: str, asked: list[tuple[Column, bool]]) -> Measured:
        columns = [column for column, _ in asked]
        stated = self._ranges.of_scale(name, columns)
        read = self._read(columns, stated)
        bounds, questions = read.bounds or stated, {}
        if not bounds:
            answers = [value for values in read.columns for value in values if value is not None]
            bounds = self._ranges.from_answers(name, columns, answers, any(flag for _, flag in asked))
        for (column, is_reversed), values in zip(asked, read.columns, strict=True):
            if self._ranges.of_column(column) not in (None, bounds):
                raise InputError(
                    f"{column.name} has another range than the rest of {name}, so their mean has no meaning. "
                    "Give the whole scale one range, or leave that question out."
                )
            self._reader.check_range(column, values, bounds)
            shown = ranges.shown_by([value for value in values if value is not None])
            if is_reversed and bounds and shown and shown != bounds and not read.bounds:
                self.source.notes.append(
                    f"{column.name} was reversed on {ranges.written(bounds)}, the range of {name}, "
                    f"although its own answers run from {ranges.written(shown)}. "
                    "If it has fewer points, leave it out."
                )
            top = sum(bounds or ())
            questions[column.name] = [top - v if is_reversed and v is not None else v for v in values]
        answered = (
            [value for value in row if value is not None] for row in zip(*questions.values(), strict=True)
        )
        description = "The mean of the answered questions: " + "; ".join(
            f"{column.name} (reversed)" if is_reversed else column.name for column, is_reversed in asked
        )
        return Measured(
            name, "number", [fmean(row) if row else None for row in answered], bounds, description, questions
        )

    def _meant_by(self, text: str, may_be_both: bool) -> list[tuple[Column | str, str]]:
        """Return the scale's name or the column that NAME or NAME:KIND stands for, each with the kind.

        An outcome that names both a scale and a column of numbers stands for both, so that neither is lost.
        """
        name, colon, kind = text.rpartition(":")
        if kind == "scale" and name in self._asked:
            return [(name, "")]
        is_whole = text in self._asked or self.source.find(text) or not self.source.find(name)
        if not colon or (kind not in KINDS and is_whole):
            name, kind = text, ""
        elif kind not in KINDS:
            raise InputError(f"{kind!r} is no kind of outcome; {suggestion(kind, KINDS)}")
        if name not in self._asked:
            return [(self.source.claim(name, MEASURE), kind)]
        namesakes = [column for column in map(self.source.at, self.source.find(name)) if column.name == name]
        for column in namesakes:
            if may_be_both and self._reader.is_numeric(column) and self.source.may_be_measure(column):
                self.source.notes.append(
                    f"{name} is both a scale and a column, so both are outcomes. For one alone, write "
                    f"{name}:scale or #{column.place + 1}."
                )
                return [(name, ""), (self.source.claim(f"#{column.place + 1}", MEASURE), kind)]
            self.source.notes.append(
                f"{name} was taken for the scale, and not for column #{column.place + 1}."
            )
        return [(name, "")]

    def _measured(self, meant: Column | str, kind: str) -> Measured:
        """Return a scale or a column's measure. Each is made once, and has a name that no other has."""
        if isinstance(meant, str):
            return self._scales[meant]
        measured = self._outcome(meant, kind)
        if (key := (meant.place, measured.kind)) not in self._columns:
            taken = {*self._scales, *(each.name for each in self._columns.values())}
            while measured.name in taken:
                measured.name += " (column)" if measured.name in self._scales else f" ({measured.kind})"
            self._columns[key] = measured
        return self._columns[key]

    def _choice(self, column: Column) -> Measured:
        named = zip(column.cells, self._reader.categories(column), strict=True)
        answers = [None if self._reader.is_missing(cell) else option for cell, option in named]
        options = sorted(set(filter(None, answers)))
        if not 1 < len(options) <= MOST_OPTIONS:
            raise InputError(
                f"{column.name} has {len(options)} different answers; a choice has 2 to {MOST_OPTIONS}."
            )
        values = [float(options.index(answer)) if answer else None for answer in answers]
        return Measured(column.name, "choice", values, description=column.question, options=options)

    def _outcome(self, column: Column, kind: str) -> Measured:
        if not kind and self._reader.is_choice(column):
            kind = "choice"
            self.source.notes.append(
                f"{column.name} was taken for a choice among options that have no order. "
                "If they are the points of a scale, list its labels from lowest to highest."
            )
        if kind == "choice":
            return self._choice(column)
        stated = self._ranges.of_column(column) or self._range_of_its_scale(column)
        read = self._read([column], stated, may_be_two=kind in ("", "binary"))
        [values], bounds = read.columns, read.bounds or stated
        distinct = {value for value in values if value is not None}
        if not kind:
            kind = self._guess(column, distinct, read.bounds, stated)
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
        if kind == "ordinal" and not bounds and self._ranges.general:
            answers = [value for value in values if value is not None]
            bounds = self._ranges.from_answers(column.name, [column], answers, is_reversed=False)
        self._reader.check_range(column, values, (0, 1) if kind == "binary" else bounds)
        is_on_scale = kind in ("ordinal", "number")
        return Measured(column.name, kind, values, bounds if is_on_scale else None, description)

    def _range_of_its_scale(self, column: Column) -> Bounds | None:
        """Return the range of a scale that has this column among its questions."""
        owners = (name for name, asked in self._asked.items() if column.place in {c.place for c, _ in asked})
        return next((self._scales[name].bounds for name in owners), None)

    def _guess(
        self, column: Column, distinct: set[float], labelled: Bounds | None, stated: Bounds | None
    ) -> str:
        """Guess an outcome's kind from its values and its heading."""
        low, high = stated or self._ranges.general or (1, 7)
        is_only_timed = (
            (self.request.event or self.request.gave_up)
            and len(self.request.outcome) == 1
            and not self.request.mediator
        )
        if labelled:
            return "ordinal"
        if distinct and distinct <= {0, 1}:
            return "binary"
        if distinct and min(distinct) > 0 and (is_only_timed or _TIMES.search(column.heading)):
            return "time"
        is_point = high - low <= 10 and all(value % 1 == 0 and low <= value <= high for value in distinct)
        return "ordinal" if distinct and is_point else "number"
