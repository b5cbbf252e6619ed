"""From an effect size to testers and their cost. No Django."""

import math
from dataclasses import dataclass, replace
from typing import Any

from analysis.planning import power
from analysis.planning.power import PowerTest
from core.errors import InputError

_MOST_TESTERS = 10_000_000
_CURVE_POINTS = 24
_TESTS: dict[PowerTest, str] = {
    "t": "a t test, or the F test of a factor with two levels",
    "welch_anova": "Welch ANOVA",
    "anova": "ANOVA",
    "paired": "a paired t test",
    "repeated": "repeated-measures ANOVA",
    "fisher": "Fisher's exact test",
}


@dataclass(frozen=True)
class Assumptions:
    """Shares run from 0 to 1. Money is in any one currency."""

    effect: float
    design: str = "between"
    levels: int = 2
    groups: int = 1
    baseline: float | None = None
    """Given for a yes-or-no outcome."""
    power: float = 0.8
    alpha: float = 0.05
    tests: int = 1
    screen_out: float = 0
    dropout: float = 0
    careless: float = 0
    pay: float = 0
    screen_out_pay: float = 0
    dropout_pay: float = 0
    fee: float = 0
    testers: int | None = None
    budget: float | None = None

    @property
    def test(self) -> PowerTest:
        """The one that the report will use."""
        if self.baseline is not None:
            return "fisher"
        if self.design == "within":
            return "paired" if self.levels == 2 else "repeated"
        return "t" if self.levels == 2 else "welch_anova" if self.groups == 1 else "anova"

    @property
    def effect_name(self) -> str:
        if self.baseline is not None:
            return "difference in the share"
        return "Cohen f" if self.levels > 2 else "Cohen d" if self.design == "between" else "Cohen dz"

    @property
    def cells(self) -> int:
        """How many between conditions there are."""
        return self.groups * (self.levels if self.design == "between" else 1)

    @property
    def _options(self) -> dict[str, Any]:
        # Under Holm's correction, the smallest p of a family has to pass alpha over its size.
        options = {"levels": self.levels, "crossed": self.groups, "alpha": self.alpha / self.tests}
        return options | ({} if self.baseline is None else {"baseline": self.baseline})

    def power_at(self, testers: float) -> float:
        return power.power(self.test, self.effect, testers * self.groups / self.cells, **self._options)

    def needed(self, test: PowerTest | None = None) -> int | None:
        """Usable testers, in equal conditions. None if there are not enough in the world."""
        exact = power.sample_size(test or self.test, self.effect, self.power, **self._options)
        return _up(exact / self.groups) * self.cells if exact < _MOST_TESTERS else None

    def detectable(self, testers: int) -> float | None:
        mirrored = self.baseline is not None and self.effect < 0
        options: dict[str, Any] = self._options | (
            {"baseline": 1 - self.baseline} if mirrored and self.baseline else {}
        )
        found = power.detectable_effect(self.test, testers * self.groups / self.cells, self.power, **options)
        return -found if found and mirrored else found


@dataclass(frozen=True)
class Size:
    """A sample, from those whose data is used back to those who have to start."""

    analysed: int
    per_condition: int
    completed: int
    admitted: int
    started: int
    cost: float
    power: float


@dataclass(frozen=True)
class Choice:
    alpha: float
    wanted_power: float
    size: Size | None


@dataclass(frozen=True)
class Care:
    """Careless testers either are caught and replaced, or stay and water the effect down."""

    careless: float
    replaced: Size | None
    kept: Size | None


@dataclass(frozen=True)
class Plan:
    assumptions: Assumptions
    test: str
    effect_name: str
    needed: Size
    classical: int | None
    """Usable testers by the textbook formula, where that is for another test than the report's."""
    available: Size | None
    """What the testers or the budget at hand give."""
    detectable_effect: float | None
    """With the available sample, or else the needed one."""
    curve: list[Size]
    significance: list[Choice]
    data_quality: list[Care]


def _up(number: float) -> int:
    return math.ceil(number - 1e-9)


def _size(given: Assumptions, analysed: int) -> Size:
    completed = _up(analysed / (1 - given.careless))
    admitted = _up(completed / (1 - given.dropout))
    started = _up(admitted / (1 - given.screen_out))
    pay = completed * given.pay + (admitted - completed) * given.dropout_pay
    cost = (pay + (started - admitted) * given.screen_out_pay) * (1 + given.fee)
    return Size(
        analysed,
        analysed // given.cells,
        completed,
        admitted,
        started,
        round(cost, 2),
        given.power_at(analysed),
    )


def _needed(given: Assumptions) -> Size | None:
    return _size(given, analysed) if (analysed := given.needed()) else None


def _available(given: Assumptions) -> Size | None:
    if given.testers is None and given.budget is None:
        return None
    low, high = 1, math.floor((given.testers or _MOST_TESTERS) * (1 - given.careless) + 1e-9) // given.cells
    while low < high:
        middle = (low + high + 1) // 2
        is_affordable = given.budget is None or _size(given, middle * given.cells).cost <= given.budget
        low, high = (middle, high) if is_affordable else (low, middle - 1)
    if low < 2:
        raise InputError(
            "The testers or the budget at hand give fewer than two usable testers in each condition."
        )
    return _size(given, low * given.cells)


def plan(given: Assumptions) -> Plan:
    if (needed := _needed(given)) is None:
        raise InputError(f"An effect of {given.effect:g} would need more than {_MOST_TESTERS:,} testers.")
    available = _available(given)
    textbook: dict[str, PowerTest] = {"welch_anova": "anova", "fisher": "proportions"}
    top = max(2 * needed.per_condition, available.per_condition if available else 0, 12)
    sizes = sorted({max(2, round(top * step / _CURVE_POINTS)) for step in range(_CURVE_POINTS + 1)})
    return Plan(
        given,
        _TESTS[given.test],
        given.effect_name,
        needed,
        given.needed(textbook[given.test]) if given.test in textbook else None,
        available,
        given.detectable((available or needed).analysed),
        [_size(given, size * given.cells) for size in sizes],
        [
            Choice(alpha, wanted, _needed(replace(given, alpha=alpha, power=wanted)))
            for alpha in sorted({0.05, 0.01, given.alpha}, reverse=True)
            for wanted in sorted({0.8, 0.9, 0.95, given.power})
        ],
        [
            Care(
                share,
                _needed(replace(given, careless=share)),
                _needed(replace(given, careless=0, effect=given.effect * (1 - share))),
            )
            for share in sorted({0, 0.05, 0.1, 0.2, given.careless})
        ],
    )
