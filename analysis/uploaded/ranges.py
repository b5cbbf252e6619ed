"""The range of each scale and question: as it was stated, or else as its answers show it."""

from collections.abc import Iterable, Sequence

from analysis.uploaded import labels
from analysis.uploaded.request import Bounds, Request
from analysis.uploaded.source import Column, Source
from core.errors import InputError
from core.schema.specs import suggestion
from core.tables import cells

_SHORT_SCALES: tuple[Bounds, ...] = ((1, 5), (0, 4), (-2, 2), (1, 7), (0, 6), (-3, 3))
"""The usual ways to number five and seven points."""
_FEWEST_AT_THE_TOP, _SMALLEST_SHARE_AT_THE_TOP = 3, 0.05


def written(bounds: Bounds) -> str:
    return f"{bounds[0]:g} to {bounds[1]:g}"


def shown_by(answers: Sequence[float]) -> Bounds | None:
    """Return the usual range whose ends the answers clearly reach, or None if they leave it open.

    A stray 5 may be the highest answer to a seven-point scale. Many of them, with no 6 or 7, hardly are.
    """
    if not answers or any(value % 1 for value in answers):
        return None
    ends = min(answers), max(answers)
    needed = max(_FEWEST_AT_THE_TOP, _SMALLEST_SHARE_AT_THE_TOP * len(answers))
    return ends if ends in (*_SHORT_SCALES, (0, 10)) and answers.count(ends[1]) >= needed else None


def _shorter_scales(answers: Sequence[float], bounds: Bounds) -> list[Bounds]:
    """Return the usual ranges inside `bounds` that hold all the answers."""
    if not answers or any(value % 1 for value in answers):
        return []
    lowest, highest = min(answers), max(answers)
    return [
        (low, high)
        for low, high in _SHORT_SCALES
        if (low, high) != bounds and bounds[0] <= low <= lowest and highest <= high <= bounds[1]
    ]


class Ranges:
    """Decides each measure's range. `named` are the columns of all the table's measures."""

    def __init__(
        self, source: Source, request: Request, scales: Sequence[str], named: Iterable[Column]
    ) -> None:
        self._notes, self.general = source.notes, request.bounds
        self._of_scales, self._of_columns = dict[str, Bounds](), dict[int, Bounds]()
        self._named = {column.place: column for column in named}
        for name, bounds in request.named_bounds:
            if name in scales:
                self._of_scales[name] = bounds
            elif source.find(name) and (place := source.column(name).place) in self._named:
                self._of_columns[place] = bounds
            else:
                known = [*scales, *(column.name for column in self._named.values())]
                raise InputError(
                    f"A range is given for {name!r}, which is no scale, question or outcome; "
                    f"{suggestion(name, known)}"
                )

    def of_column(self, column: Column) -> Bounds | None:
        """Return the range that was stated for this very column."""
        return self._of_columns.get(column.place)

    def of_scale(self, name: str, columns: Sequence[Column]) -> Bounds | None:
        """Return the range that was stated for the scale, or alike for each of its questions."""
        stated = {self.of_column(column) for column in columns}
        return self._of_scales.get(name) or (stated.pop() if len(stated) == 1 else None)

    def is_meant_for_another(self, columns: Sequence[Column]) -> bool:
        """Return whether another measure needs the general range, so that it may not be meant for these."""
        places = {column.place for column in columns}
        return any(self._needs_general(each) for place, each in self._named.items() if place not in places)

    def _needs_general(self, column: Column) -> bool:
        if not self.general:
            return False
        texts = set(column.cells)
        if {1, 2} <= {abs(label.lean) for label in map(labels.label, texts) if label}:
            return True
        numbers = [value for value in map(cells.number, texts) if value is not None]
        is_inside = all(self.general[0] <= value <= self.general[1] and value % 1 == 0 for value in numbers)
        is_yes_or_no = set(numbers) <= {0, 1}
        return is_inside and not is_yes_or_no and not _shorter_scales(numbers, self.general)

    def from_answers(
        self, name: str, columns: Sequence[Column], answers: Sequence[float], is_reversed: bool
    ) -> Bounds | None:
        """Return the range of a measure that has none of its own. Refuse to reverse one that is in doubt."""
        general, shown = self.general, shown_by(answers)
        shorter = _shorter_scales(answers, general) if general else []
        if general and not shorter:
            return general
        seen = f"The answers to {name} run from {written((min(answers), max(answers)))}" if answers else ""
        advice = f"such as --range {name}=" + "{:g}:{:g}".format(*shown or next(iter(shorter), (1, 7)))
        if general and not self.is_meant_for_another(columns):
            self._notes.append(
                f"{seen}, and its range was taken to be {written(general)}, as given. "
                f"If it is shorter, give it its own, {advice}."
            )
            return general
        if shown:
            instead = f" and not {written(general)}" if general else ""
            self._notes.append(f"{seen}, so that was taken for its range{instead}.")
            return shown
        if is_reversed:
            doubt = f" {seen}, which does not show where its scale ends." if answers else ""
            raise InputError(f"To reverse a question of {name}, give the scale's range, {advice}.{doubt}")
        if general:
            self._notes.append(
                f"{seen}, which does not show whether its range is {written(general)}. "
                f"For its floor and ceiling, give it its own, {advice}."
            )
        return None
