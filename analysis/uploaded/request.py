"""What is asked of a table, in the words of the command line. The admin's form writes the same."""

import re
from dataclasses import dataclass, field

from core.errors import InputError
from core.tables import cells

KINDS = ("number", "binary", "ordinal", "time", "choice")

Bounds = tuple[float, float]


@dataclass
class Request:
    participant: str = ""
    factors: list[list[str]] = field(default_factory=list)
    """Each one's role (between, within or waves) and column, in the order given."""
    levels: str = ""
    outcome: list[str] = field(default_factory=list)
    scale: list[str] = field(default_factory=list)
    range: str = ""
    """The general range, as MIN:MAX, for the measures that have none of their own."""
    ranges: list[str] = field(default_factory=list)
    """The ranges of single scales and columns, each as NAME=MIN:MAX."""
    labels: str = ""
    item: str = ""
    period: str = ""
    event: str = ""
    gave_up: str = ""
    weight: str = ""
    covariate: list[str] = field(default_factory=list)
    mediator: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    contrast: list[str] = field(default_factory=list)
    equivalence: str = ""
    where: list[str] = field(default_factory=list)
    keep_unfinished: bool = False
    seed: int = 0
    themes: int | None = None
    embeddings: bool = False

    @property
    def likely_headings(self) -> list[str]:
        questions = [name.lstrip("-") for text in self.scale for name in listed(text.partition("=")[2])]
        outcomes = [text.rpartition(":")[0] or text for text in self.outcome]
        named = [self.participant, *(name for _, name in self.factors), *outcomes, *questions, *self.text]
        return [name for name in named if name and not re.fullmatch(r"#?\d+", name)]

    @property
    def bounds(self) -> Bounds | None:
        return _bounds(self.range) if self.range else None

    @property
    def named_bounds(self) -> list[tuple[str, Bounds]]:
        named: dict[str, Bounds] = {}
        for text in self.ranges:
            name, _, ends = (part.strip() for part in text.rpartition("="))
            if not name:
                raise InputError(
                    f"Write a scale's range as NAME=LOWEST:HIGHEST, such as trust=1:5, not {text!r}."
                )
            if named.setdefault(name, _bounds(ends)) != _bounds(ends):
                raise InputError(f"Two different ranges are given for {name}.")
        return list(named.items())

    @property
    def bound(self) -> float | None:
        bound = cells.number(self.equivalence.strip())
        if self.equivalence and (bound is None or bound <= 0):
            raise InputError(f"The equivalence bound must be a number above zero, not {self.equivalence!r}.")
        return bound

    @property
    def contrasts(self) -> list[tuple[str, dict[str, float]]]:
        parsed = []
        for text in self.contrast:
            name, _, rest = text.partition("=")
            parts = (part.rpartition(":") for part in listed(rest))
            weights = {level.strip(): cells.number(weight.strip()) for level, _, weight in parts}
            known = {level: weight for level, weight in weights.items() if level and weight is not None}
            if not known or len(known) < len(listed(rest)):
                raise InputError(f"Write the contrast {text!r} as NAME=LEVEL:WEIGHT,LEVEL:WEIGHT.")
            size = sum(map(abs, known.values()))
            if not size or abs(sum(known.values())) > 0.005 * size:
                raise InputError(f"The weights of the contrast {name!r} must add up to zero.")
            parsed.append((name.strip(), known))
        return parsed


def _bounds(text: str) -> Bounds:
    low, _, high = text.partition(":")
    ends = cells.number(low.strip()), cells.number(high.strip())
    if ends[0] is None or ends[1] is None or not -1e9 < ends[0] < ends[1] < 1e9:
        raise InputError(f"Write the range as LOWEST:HIGHEST, such as 1:7, not {text!r}.")
    return ends[0], ends[1]


def listed(text: str) -> list[str]:
    """Split at commas, or at bars if the names hold commas themselves."""
    return [part.strip() for part in text.split("|" if "|" in text else ",") if part.strip()]
