"""The numbers that a column's cells stand for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from analysis.uploaded import labels
from analysis.uploaded.request import Bounds
from analysis.uploaded.source import Column, Source
from core.errors import InputError
from core.tables import cells, identifier

_NO_ANSWER = {
    *("not applicable", "no answer", "data expired", "prefer not to say", "prefer not to answer"),
    *(f"{start}{verb}" for start in ("don t ", "i don t ", "do not ") for verb in ("know", "remember")),
}
_YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "correct", "success"), 1.0),
    **dict.fromkeys(("no", "n", "false", "incorrect", "wrong", "failure"), 0.0),
}
_NUMBERED = (
    re.compile(r"\(?(?P<point>-?\d\d?)(?:\)|\s*[-–=:.]|\s)\s*\(?(?P<words>[^\W\d].*)"),
    re.compile(r"(?P<words>[^\W\d]\D*?)\s+[-–=(\[]?\s*(?P<point>\d\d?)[)\]]?"),
    re.compile(r"(?P<words>)AO?0*(?P<point>\d\d?)"),  # LimeSurvey's answer codes
)
_DURATION = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_UNIT = re.compile(r"(m?s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)\b.*", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_MISSING_CODES = {-9, -99, -999, 99, 999, 9999}
_MOST_POINTS = 11
MOST_OPTIONS = 20


@dataclass(frozen=True)
class Values:
    columns: list[list[float | None]]
    bounds: Bounds | None
    """The ends of the scale, if its labels tell them."""


class Reader:
    """Reads cells as numbers or categories. `own_labels` run from a scale's lowest point to its highest."""

    def __init__(self, source: Source, own_labels: Sequence[str]) -> None:
        self._source = source
        self._listed = {labels.words(text) or text: place for place, text in enumerate(own_labels)}

    def is_missing(self, cell: str) -> bool:
        is_code = cell == "." or (self._source.tool == "Qualtrics" and cell == "-99")
        words = labels.words(cell)
        return (is_code or cells.is_missing(cell) or words in _NO_ANSWER) and words not in self._listed

    def categories(self, column: Column) -> list[str | None]:
        """Return each cell's category. Spellings that differ only in case or spaces count as the first."""
        first: dict[str, str] = {}
        named = {
            cell: None if cells.is_missing(cell) else first.setdefault(loose(cell), identifier(cell))
            for cell in dict.fromkeys(column.cells)
        }
        if merged := [cell for cell, name in named.items() if name and name != identifier(cell)]:
            self._source.notes.append(f"In {column.name}, {merged[0]!r} was taken for {named[merged[0]]!r}.")
        return [named[cell] for cell in column.cells]

    def is_numeric(self, column: Column) -> bool:
        """Return whether most cells are numbers, so that a slip is refused instead of making categories."""
        filled = [cell for cell in column.cells if not self.is_missing(cell)]
        return 2 * sum(_number(cell) is not None or bool(labels.label(cell)) for cell in filled) > len(filled)

    def is_choice(self, column: Column) -> bool:
        """Return whether the cells name three or more options, with no number or label among them."""
        texts = {loose(cell) for cell in column.cells if not self.is_missing(cell)}
        # A lone "y" or "n" among other letters is an option's name.
        known = {*self._listed, *(word for word in _YES_OR_NO if len(word) > 1)}
        is_point = any(
            text[0].isdigit()
            or _number(text) is not None
            or labels.label(text)
            or labels.words(text) in known
            for text in texts
        )
        is_numbered = any(pattern.fullmatch(cell) for cell in set(column.cells) for pattern in _NUMBERED)
        return 2 < len(texts) <= MOST_OPTIONS and not (is_point or is_numbered or labels.on_ladder(texts))

    @cached_property
    def _nearby(self) -> set[labels.Label]:
        every = {
            cell
            for place in range(self._source.width)
            for cell in self._source.at(place).cells
            if len(cell) < 40
        }
        return set(filter(None, map(labels.label, every)))

    def numbers(
        self,
        columns: Sequence[Column],
        stated: Bounds | None = None,
        is_in_doubt: bool = False,
        may_be_two: bool = False,
    ) -> Values:
        """Read columns that share a scale. With `may_be_two`, any two words can be 0 and 1.

        `stated` is the range that labels are laid out on. If it `is_in_doubt`, it may be meant for another
        scale, and what the labels show comes first.
        """
        texts = dict.fromkeys(cell for column in columns for cell in column.cells)
        filled = [cell for cell in texts if not self.is_missing(cell)]
        values = {cell: value for cell in filled if (value := _number(cell)) is not None}
        self._check_commas(columns, values)
        worded, bounds = self._worded(
            columns[0],
            [cell for cell in filled if cell not in values],
            list(values.values()),
            stated,
            is_in_doubt,
        )
        unknown = [cell for cell in filled if cell not in values and cell not in worded]
        if (
            may_be_two
            and not values
            and not worded
            and len(two := sorted({cell.casefold() for cell in unknown}, key=_positive_last)) == 2
        ):
            worded, unknown = {cell: float(two.index(cell.casefold())) for cell in unknown}, []
        if unknown:
            advice = "If it is a point of a scale, list the scale's labels from lowest to highest (--labels)"
            if unknown[0][0].isdigit():
                advice = "Write numbers without a unit, and durations as seconds or H:MM:SS"
            raise self.error(columns, unknown[0], f"is not a number or a known label. {advice}")
        where = columns[0].name if len(columns) == 1 else f"{columns[0].name} and {len(columns) - 1} more"
        if worded:
            meanings = "; ".join(
                f"{cell} = {value:g}" for cell, value in sorted(worded.items(), key=lambda pair: pair[1])[:22]
            )
            self._source.notes.append(f"In {where}, words were read as numbers: {meanings}.")
        if blanks := [cell for cell in texts if cell not in filled and not cells.is_missing(cell)]:
            self._source.notes.append(
                f"In {where}, these count as no answer: {', '.join(map(repr, blanks))}."
            )
        values |= worded
        codes = _MISSING_CODES.intersection(values.values())
        if codes and all(0 <= value <= _MOST_POINTS for value in set(values.values()) - codes):
            self._source.notes.append(
                f"In {where}, {min(codes)} was kept as a number. If it means no answer, empty its cells."
            )
        if self._source.tool == "LimeSurvey" and filled == ["Y"] and "" in texts:
            self._source.notes.append(f"In {where}, an empty cell is a box that was not ticked.")
            values[""] = 0.0
        return Values([[values.get(cell) for cell in column.cells] for column in columns], bounds)

    def _worded(
        self, column: Column, texts: list[str], numbers: list[float], stated: Bounds | None, is_in_doubt: bool
    ) -> tuple[dict[str, float], Bounds | None]:
        """Return the numbers that the texts stand for, and the scale's ends if its labels tell them."""
        values, taught = dict[str, float](), dict[str, float]()
        low, count = (stated[0], round(stated[1] - stated[0]) + 1) if stated else (1, None)
        # The listed labels may be those of a longer or shorter scale, which shares some words with this one.
        is_known = all(map(labels.label, texts))
        given = (
            {} if is_known and count not in (None, len(self._listed)) and not is_in_doubt else self._listed
        )
        for text in texts:
            match = next(filter(None, (pattern.fullmatch(text) for pattern in _NUMBERED)), None)
            if (listed := given.get(labels.words(text) or text)) is not None:
                values[text] = low + listed
            elif (
                match
                and abs(point := int(match["point"])) <= _MOST_POINTS
                and not _UNIT.fullmatch(match["words"])
            ):
                values[text] = taught[labels.words(match["words"])] = point
        known = _YES_OR_NO | taught
        values |= {
            text: known[key]
            for text in texts
            if text not in values and (key := labels.words(text)) and key in known
        }
        if any(labels.words(text) in given for text in texts):
            return values, (low, low + max(given.values()))
        ladder = labels.on_ladder([text for text in texts if text not in values])
        if ladder and (is_in_doubt or count in (None, 5)):
            low = low if count == 5 else 1
            return values | {text: low + step for text, step in ladder.items()}, (low, low + 4)
        leaning = {text: label for text in texts if text not in values and (label := labels.label(text))}
        if not leaning or len(leaning) + len(values) < len(texts):
            return values | dict.fromkeys(leaning, 0.0), None  # an unknown word is about to be refused
        if (is_in_doubt or not count) and not numbers and not values:
            if (shown := labels.count_shown(leaning.values())) and shown != count:
                low, count = 1, shown
            elif not shown and count and count > 5:
                raise InputError(
                    f"{self._source.name}: the labels in {column.name} ({', '.join(list(leaning)[:7])}) may "
                    f"have fewer than {count} points. Give their scale its own range, "
                    "such as --range NAME=1:5."
                )
        try:
            points, count = labels.points(leaning.values(), self._nearby, [*numbers, *values.values()], count)
        except labels.UnclearError:
            cause = (
                f"do not fit a scale of {count} points"
                if count
                else "do not show how many points their scale has"
            )
            raise InputError(
                f"{self._source.name}: the labels in {column.name} ({', '.join(list(leaning)[:7])}) {cause}. "
                "Give its range, such as --range NAME=1:5, or its labels from lowest to highest (--labels)."
            ) from None
        values |= {text: low - 1 + points[label.lean] for text, label in leaning.items()}
        return values, (low, low + count - 1)

    def _check_commas(self, columns: Sequence[Column], numbers: dict[str, float]) -> None:
        """Refuse a number such as 1,250 unless others show whether it is a decimal."""
        commas = [cell for cell in numbers if "," in cell and "." not in cell and cell.count(",") == 1]
        if commas and all(map(cells.may_be_thousands, commas)):
            raise self.error(
                columns, commas[0], "may have a decimal comma or a thousands separator. Write it with neither"
            )
        points = [cell for cell in numbers if "." in cell]
        has_hundreds = any(value >= 100 for cell, value in numbers.items() if "." not in cell)
        if self._source.has_semicolons and has_hundreds and points and all(map(_GROUPED.fullmatch, points)):
            raise self.error(columns, points[0], "may have a thousands separator. Write it without one")

    def check_range(self, column: Column, values: list[float | None], bounds: Bounds | None) -> None:
        for cell, value in zip(column.cells, values, strict=True):
            if bounds and value is not None and not bounds[0] <= value <= bounds[1]:
                raise self.error([column], cell, f"is outside the range {bounds[0]:g} to {bounds[1]:g}")

    def error(self, columns: Sequence[Column], cell: str, cause: str) -> InputError:
        column = next(each for each in columns if cell in each.cells)
        line = self._source.lines[column.cells.index(cell)]
        return self._source.error(line, f"{cell[:60]!r} in the column {column.name[:60]} {cause}")


def loose(text: str) -> str:
    """Return a form that is the same for every spelling of one category."""
    return identifier(" ".join(text.split())).casefold()


def _positive_last(word: str) -> tuple[bool, str]:
    return not word.startswith(("un", "not", "no ", "non", "dis", "fail", "miss")), word


def _number(cell: str) -> float | None:
    if match := _DURATION.fullmatch(cell):
        return 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3].replace(",", "."))
    return cells.amount(cell)
