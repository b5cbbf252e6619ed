"""From an effect size to the number of testers and their cost. It needs no Django."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Any

from analysis.planning import power
from analysis.planning.power import PowerTest
from core.errors import InputError

_MOST_TESTERS = 10_000_000
_CURVE_POINTS = 24
_TEXTBOOK_TESTS: dict[str, PowerTest] = {"welch_anova": "anova", "fisher": "proportions"}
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
    """What a plan assumes. Shares run from 0 to 1, and money is in any one currency."""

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
        """The test that the report will use."""
        if self.baseline is not None:
            return "fisher"
        if self.design == "within":
            return "paired" if self.levels == 2 else "repeated"
        if self.levels == 2:
            return "t"
        return "welch_anova" if self.groups == 1 else "anova"

    @property
    def effect_name(self) -> str:
        if self.baseline is not None:
            return "difference in the share"
        if self.levels > 2:
            return "Cohen f"
        return "Cohen d" if self.design == "between" else "Cohen dz"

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
        """Return how many usable testers reach the power, in equal conditions, or None if it is too many."""
        exact = power.sample_size(test or self.test, self.effect, self.power, **self._options)
        return _round_up(exact / self.groups) * self.cells if exact < _MOST_TESTERS else None

    def detectable(self, testers: int) -> float | None:
        """Return the smallest detectable effect. A fall in a share is a rise in its complement."""
        options, sign = self._options, 1
        if self.baseline and self.effect < 0:
            options["baseline"], sign = 1 - self.baseline, -1
        size = power.detectable_effect(self.test, testers * self.groups / self.cells, self.power, **options)
        return size and sign * size


@dataclass(frozen=True)
class Size:
    """A sample's size at each stage, from those whose data is used back to those who have to start."""

    analysed: int
    per_condition: int
    completed: int
    admitted: int
    started: int
    cost: float
    power: float


@dataclass(frozen=True)
class SignificanceScenario:
    alpha: float
    wanted_power: float
    size: Size | None


@dataclass(frozen=True)
class CarelessScenario:
    """The sample needed if careless testers are caught and replaced, or stay and weaken the effect."""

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
    significance: list[SignificanceScenario]
    data_quality: list[CarelessScenario]


def _round_up(number: float) -> int:
    return math.ceil(number - 1e-9)


def _size(assumed: Assumptions, analysed: int) -> Size:
    completed = _round_up(analysed / (1 - assumed.careless))
    admitted = _round_up(completed / (1 - assumed.dropout))
    started = _round_up(admitted / (1 - assumed.screen_out))
    pay = completed * assumed.pay + (admitted - completed) * assumed.dropout_pay
    cost = round((pay + (started - admitted) * assumed.screen_out_pay) * (1 + assumed.fee), 2)
    per_condition, achieved = analysed // assumed.cells, assumed.power_at(analysed)
    return Size(analysed, per_condition, completed, admitted, started, cost, achieved)


def _needed(assumed: Assumptions) -> Size | None:
    return _size(assumed, analysed) if (analysed := assumed.needed()) else None


def _available(assumed: Assumptions) -> Size | None:
    """Return the largest sample that the testers and the budget at hand allow, if either is given."""
    if assumed.testers is None and assumed.budget is None:
        return None
    usable = math.floor((assumed.testers or _MOST_TESTERS) * (1 - assumed.careless) + 1e-9)
    sizes = range(2 * assumed.cells, usable + 1, assumed.cells)
    if assumed.budget is not None:
        sizes = sizes[: bisect_right(sizes, assumed.budget, key=lambda size: _size(assumed, size).cost)]
    if not sizes:
        raise InputError(
            "The testers or the budget at hand give fewer than two usable testers in each condition."
        )
    return _size(assumed, sizes[-1])


def plan(assumed: Assumptions) -> Plan:
    if (needed := _needed(assumed)) is None:
        raise InputError(f"An effect of {assumed.effect:g} would need more than {_MOST_TESTERS:,} testers.")
    available = _available(assumed)
    top = max(2 * needed.per_condition, available.per_condition if available else 0, 12)
    sizes = sorted({max(2, round(top * step / _CURVE_POINTS)) for step in range(_CURVE_POINTS + 1)})
    return Plan(
        assumed,
        _TESTS[assumed.test],
        assumed.effect_name,
        needed,
        assumed.needed(_TEXTBOOK_TESTS[assumed.test]) if assumed.test in _TEXTBOOK_TESTS else None,
        available,
        assumed.detectable((available or needed).analysed),
        [_size(assumed, size * assumed.cells) for size in sizes],
        [
            SignificanceScenario(alpha, wanted, _needed(replace(assumed, alpha=alpha, power=wanted)))
            for alpha in sorted({0.05, 0.01, assumed.alpha}, reverse=True)
            for wanted in sorted({0.8, 0.9, 0.95, assumed.power})
        ],
        [
            CarelessScenario(
                share,
                _needed(replace(assumed, careless=share)),
                _needed(replace(assumed, careless=0, effect=assumed.effect * (1 - share))),
            )
            for share in sorted({0, 0.05, 0.1, 0.2, assumed.careless})
        ],
    )
