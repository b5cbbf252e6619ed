"""A request worked out against a table: its factors, outcomes and scales as plain lists. No pandas."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from analysis.uploaded import unfinished
from analysis.uploaded.measures import Measured, Measures
from analysis.uploaded.request import Request, listed
from analysis.uploaded.source import Source
from analysis.uploaded.values import Reader, loose
from core.errors import InputError
from core.schema.specs import suggestion
from core.tables import cells, identifier
from core.tables.uploads import Upload

_MOST_LEVELS, _MOST_CONDITIONS, _MOST_OUTCOMES = 50, 256, 200
_LONG_FORM = (
    " A within factor is one column that names the level, in a table with a row for each person and level."
)


@dataclass(frozen=True)
class Grouping:
    """A factor of the table, with each row's level."""

    name: str
    role: str
    levels: list[str]
    values: list[str | None]


class Prepared:
    """A table read as a request asks. Whatever is wrong with either raises InputError here."""

    def __init__(self, upload: Upload, request: Request) -> None:
        self.request, self.source = request, Source(upload, request.likely_headings, request.keep_unfinished)
        self._reader = Reader(self.source, listed(request.labels))
        self.sha256 = hashlib.sha256(upload.content).hexdigest()
        for rule in request.where:
            self._keep(rule)
        self._names: dict[object, str] = {}
        self.people = self._people()
        self.factors = [self._factor(role, name, not at) for at, (role, name) in enumerate(request.factors)]
        self._drop_strays()
        measures = Measures(self.source, self._reader, request)
        self.scales, self.outcomes, self.mediators = measures.scales, measures.outcomes, measures.mediators
        self.columns: dict[str, list[Any]] = {}
        """The values of the columns that `roles` names."""
        self.roles = dict(self._further_roles())
        self.texts = [self.source.column(name) for name in request.text]
        self.contrasts = [(name, self._weights(name, weights)) for name, weights in request.contrasts]
        self._check()
        self._score_unfinished()

    def _keep(self, rule: str) -> None:
        """Keep only the rows that meet a rule, which is written as COLUMN=VALUE."""
        name, sign, wanted = rule.partition("=")
        if not sign:
            raise InputError(f"Write the filter {rule!r} as COLUMN=VALUE.")
        column, allowed = self.source.column(name), {loose(each) for each in (wanted, *listed(wanted))}
        flags = [loose(cell) not in allowed for cell in column.cells]
        if all(flags):
            raise InputError(
                f"No row has {wanted!r} in {column.name}; {suggestion(wanted, dict.fromkeys(column.cells))}"
            )
        self.source.leave_out(f"{column.name} is not {wanted}", flags)

    def _people(self) -> list[str | None]:
        if self.request.participant:
            ids = self.source.claim(self.request.participant, "the participant").cells
            return [None if cells.is_missing(cell) else identifier(cell) for cell in ids]
        if within := [name for role, name in self.request.factors if role != "between"]:
            raise InputError(
                f"The within factor {within[0]} needs the column that says who each row is (--participant)."
            )
        return [f"line {line}" for line in self.source.lines]

    def _factor(self, role: str, name: str, is_first: bool) -> Grouping:
        try:
            column = self.source.claim(name, "a factor")
        except InputError as error:
            raise InputError(f"{error}{'' if role == 'between' else _LONG_FORM}") from None
        values = self._reader.categories(column)
        levels = sorted(set(filter(None, values)), key=_natural)
        if is_first and self.request.levels:
            known = {loose(level): level for level in levels}
            wanted = listed(self.request.levels)
            for level in (each for each in wanted if loose(each) not in known):
                raise InputError(f"{column.name} has no level {level!r}; {suggestion(level, levels)}")
            levels = list(dict.fromkeys(known[loose(level)] for level in wanted))
        elif role == "waves" and not all(re.search(r"\d", level) for level in levels):
            levels = list(dict.fromkeys(filter(None, values)))
        if role == "waves":
            self.source.notes.append(f"The waves were taken in this order: {', '.join(levels)}.")
        if not 0 < len(levels) <= _MOST_LEVELS:
            raise InputError(
                f"{column.name} has {len(levels)} different values; a factor has up to {_MOST_LEVELS}."
            )
        return Grouping(self._name(column.place, column.name), role, levels, values)

    def _drop_strays(self) -> None:
        """Drop the rows that no result can use, so that they are counted once and sway no guess."""
        groups = defaultdict[str | None, set[object]](set)
        placed = [all(f.values[row] in f.levels for f in self.factors) for row in range(len(self.people))]
        for row, person in enumerate(self.people):
            if placed[row]:
                groups[person].add(tuple(f.values[row] for f in self.factors if f.role == "between"))

        def fault_of(person: str | None, is_placed: bool) -> str:
            if person is None:
                return "no participant"
            if not is_placed:
                return "in no condition"
            return "the participant is in several groups" if len(groups[person]) > 1 else ""

        faults = list(map(fault_of, self.people, placed))
        if all(faults):
            raise InputError(f"No row of {self.source.name} can be used: {faults[0]}.")
        self.people = [person for person, fault in zip(self.people, faults, strict=True) if not fault]
        for factor in self.factors:
            factor.values[:] = [
                level for level, fault in zip(factor.values, faults, strict=True) if not fault
            ]
        for why in dict.fromkeys(filter(None, faults)):
            self.source.leave_out(why, [fault == why for fault in faults])
            faults = [fault for fault in faults if fault != why]

    def _further_roles(self) -> Iterator[tuple[str, Any]]:
        """Read the columns that are neither factor nor outcome, and yield their roles in `stats.compare`."""
        reader, covariates = self._reader, []
        for role in ("item", "period", "event", "weight"):
            if name := getattr(self.request, role):
                column = self.source.claim(name, f"the {role}")
                key = self._name(column.place, column.name)
                if role == "item" or (role == "period" and not reader.is_numeric(column)):
                    self.columns[key] = reader.categories(column)
                else:
                    [self.columns[key]] = reader.numbers([column]).columns
                    reader.check_range(column, self.columns[key], (0, 1) if role == "event" else None)
                yield role, key
        for name in dict.fromkeys(self.request.covariate):
            if scale := next((each for each in self.scales if each.name == name), None):
                covariates.append(self.covariate_name(scale))
                self.columns[covariates[-1]] = scale.values
                continue
            column = self.source.claim(name, "a covariate")
            covariates.append(self._name(column.place, column.name))
            if reader.is_numeric(column):
                is_in_doubt = bool(self.request.scale or self.request.outcome)
                [self.columns[covariates[-1]]] = reader.numbers(
                    [column], self.request.bounds, is_in_doubt
                ).columns
            else:
                self.columns[covariates[-1]] = reader.categories(column)
        yield "covariates", covariates
        yield from (("waves", factor.name) for factor in self.factors if factor.role == "waves")

    def _name(self, owner: object, wanted: str) -> str:
        """Return a name for a column of the statistics' table that no other has, and that is not reserved."""
        if owner not in self._names:
            name = wanted.capitalize() if wanted in ("participant", "value") else wanted
            while name in self._names.values():
                name += " (2)"
            self._names[owner] = name
        return self._names[owner]

    def covariate_name(self, scale: Measured) -> str:
        return self._name(scale.name, f"{scale.name} (scale)")

    def _score_unfinished(self) -> None:
        """Keep the times of those who gave up, or were cut off early, from counting as fast."""
        rows, event = range(len(self.people)), self.roles.get("event")
        is_given_up = [False for _ in rows]
        if self.request.gave_up:
            column = self.source.claim(self.request.gave_up, "the mark of giving up")
            [marks] = self._reader.numbers([column]).columns
            self._reader.check_range(column, marks, (0, 1))
            is_given_up = [mark == 1 for mark in marks]
            self.roles["event"] = finished = event or self._name(column.place, f"not {column.name}")
            before = self.columns.get(finished, [1.0 for _ in rows])
            self.columns[finished] = [0.0 if is_given_up[row] else before[row] for row in rows]
        elif not event:
            return
        # Only a model of one plain row for each person can treat a time as cut off. The others average it.
        is_averaged = len(set(self.people)) < len(self.people) or bool({"item", "weight"} & self.roles.keys())
        is_unfinished = [each == 0 for each in self.columns[self.roles["event"]]]
        tasks = self.columns[self.roles["item"]] if "item" in self.roles else [None for _ in rows]
        for measured in {
            each.name: each for each in (*self.outcomes, *self.mediators) if each.kind == "time"
        }.values():
            times = measured.values
            flags = [
                is_unfinished[row] and (is_averaged or is_given_up[row] or not times[row]) for row in rows
            ]
            measured.values = unfinished.at_the_longest(times, flags, tasks)
            if count := sum(old != new for old, new in zip(times, measured.values, strict=True)):
                self.source.notes.append(
                    f"In {measured.name}, {count} unfinished task(s) count as taking the longest time that "
                    "anybody took, so that stopping early does not look fast."
                )
            longest = max(filter(None, times), default=0)
            early = sum(is_unfinished[row] and not flags[row] and times[row] != longest for row in rows)
            if early and not self.request.gave_up:
                self.source.notes.append(
                    f"In {measured.name}, {early} time(s) were cut off before the longest, and count as "
                    "interrupted. If those people gave up, mark that in a column of its own."
                )

    def _weights(self, name: str, weights: dict[str, float]) -> dict[str, float]:
        levels = {loose(level): level for factor in self.factors[:1] for level in factor.levels}
        for level in (each for each in weights if loose(each) not in levels):
            raise InputError(
                f"The first factor has no level {level!r} for {name}; {suggestion(level, levels.values())}"
            )
        return {levels[loose(level)]: weight for level, weight in weights.items()}

    @property
    def primary(self) -> list[Measured]:
        """The outcomes, or with none the scales that are no mediator or covariate."""
        helpers = [*self.request.mediator, *self.request.covariate]
        return self.outcomes or [each for each in self.scales if each.name not in helpers]

    def _check(self) -> None:
        request, bound = self.request, self.request.bound
        conditions = math.prod(len(factor.levels) for factor in self.factors)
        kinds = {each.kind for each in self.primary}
        needs_factor = request.mediator or request.equivalence or request.levels
        if not (self.primary or self.scales or self.texts):
            raise InputError("Name an outcome, a scale or a column of comments.")
        if needs_factor and not self.factors:
            raise InputError("Mediation, equivalence and the order of levels need a factor.")
        if self.mediators and all(each in self.mediators for each in self.primary):
            raise InputError("Mediation needs an outcome besides its mediators.")
        if any(each.options for each in self.mediators):
            raise InputError("A choice among options cannot be a mediator.")
        if request.weight and "choice" in kinds:
            raise InputError(
                "A choice among options cannot be weighted. Analyse it on its own, without weights."
            )
        if kinds == {"choice"} and (request.mediator or request.equivalence or request.contrast):
            raise InputError("Mediation, equivalence and contrasts need an outcome that is no choice.")
        if request.event and "time" not in kinds:
            raise InputError("An event column needs an outcome of the kind time.")
        if request.gave_up and "time" not in kinds:
            raise InputError("A column that marks giving up needs an outcome of the kind time.")
        if conditions > _MOST_CONDITIONS:
            raise InputError(f"The factors make {conditions:,} conditions; the limit is {_MOST_CONDITIONS}.")
        if len(self.outcomes + self.scales) > _MOST_OUTCOMES:
            raise InputError(f"Name at most {_MOST_OUTCOMES} outcomes and scales.")
        if "binary" in kinds and (bound or 0) >= 1:
            raise InputError("For a yes-or-no outcome, the equivalence bound is a share, such as 0.1.")
        if "time" in kinds and bound == 1:
            raise InputError("For a time, the equivalence bound is a ratio, such as 1.25.")


def _natural(text: str) -> list[tuple[float, str]]:
    """Return a key that sorts 2 before 10."""
    if (value := cells.number(text)) is not None:
        return [(value, "")]
    return [
        (float(digits or "inf"), rest) for digits, rest in re.findall(r"([0-9]+)|([^0-9]+)", text.casefold())
    ]
