"""The designs that the calibration covers, the strains that it puts on each, and their simulated data."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import special

from analysis import stats

Floats = np.ndarray[Any, np.dtype[np.float64]]
Extra = Literal[
    "crossed", "second within", "covariate", "periods", "waves", "items", "recurring items", "weights",
    "cut off", "give-ups", "contrast", "equivalence", "mediation", "correlation",
]  # fmt: skip


@dataclass(frozen=True)
class Design:
    """`g` is the between factor and `w` the within factor. The effect is on `w` if there is one."""

    name: str
    effect: float
    """The last level minus the first, in standard deviations, with 12 people a cell."""
    groups: int = 1
    conditions: int = 1
    trials: int = 1
    kind: stats.Kind = "number"
    extras: tuple[Extra, ...] = ()

    @property
    def factor(self) -> str:
        return "w" if self.conditions > 1 else "g"


@dataclass(frozen=True)
class Strain:
    name: str
    sizes: tuple[int, int] = (12, 12)
    """The people in each cell of the first group, and in each other cell."""
    group_spread: float = 1
    """The first group's standard deviation."""
    condition_spread: float = 1
    """The last condition's."""
    is_skewed: bool = False
    missing: float = 0
    """The share of a person's conditions without a value. From 1, it is their number in the whole study."""
    correlation: float = 0.5


PLAIN = Strain("12 a cell")
SIZES = Strain("Unequal sizes", (12, 36))
SPREAD = replace(SIZES, name="Unequal spread", group_spread=2, condition_spread=3)
SKEW = replace(SIZES, name="Skew", is_skewed=True)
MISSING = replace(SPREAD, name="Missing cells", missing=0.2)


def strains(design: Design) -> list[Strain]:
    """Return the strains that can be put on a design without making its null hypothesis false."""
    if "recurring items" in design.extras:  # its model is by far the slowest
        return [replace(MISSING, name="Missing cells and skew", is_skewed=True)]
    chosen = [PLAIN, SIZES] if design.groups > 1 else [PLAIN]
    has_one_spread = design.kind == "binary" and design.trials == 1
    if not has_one_spread and not {"cut off", "give-ups", "correlation"} & set(design.extras):
        chosen.append(SPREAD)
    chosen.append(SKEW)
    if design.conditions > 1:
        chosen.append(MISSING if SPREAD in chosen else replace(SIZES, name=MISSING.name, missing=0.2))
    return chosen


def _noise(rng: Generator, strain: Strain, design: Design, *shape: int) -> Floats:
    """Draw values with mean 0 and variance 1. Answers and times get their skew when they are cut."""
    is_exponential = strain.is_skewed and design.kind in ("number", "time")
    return rng.exponential(size=shape) - 1 if is_exponential else rng.standard_normal(shape)


def _latent(rng: Generator, design: Design, strain: Strain, n: int, k: int) -> Floats:
    """Return people × conditions × trials. Trials share half their variance, and conditions `correlation`."""
    r = strain.correlation
    cells = _noise(rng, strain, design, n, k, 1)
    if r < 0:
        cells = np.linalg.cholesky(r + (1 - r) * np.eye(k)) @ cells
    elif k > 1:
        cells = np.sqrt(r) * _noise(rng, strain, design, n, 1, 1) + np.sqrt(1 - r) * cells
    if design.trials == 1:
        return cells
    return (cells + _noise(rng, strain, design, n, k, design.trials)) / np.sqrt(2)


def simulate(rng: Generator, design: Design, strain: Strain, effect: float, scale: int = 1) -> pd.DataFrame:
    """Return one study's long table, with `scale` times the usual number of people."""
    extras, halves = design.extras, 2 if "crossed" in design.extras else 1
    sizes = [strain.sizes[0], *[strain.sizes[1]] * (design.groups - 1)]
    groups = np.repeat(np.arange(design.groups), np.array(sizes) * halves * scale)
    n, k = len(groups), design.conditions * (2 if "second within" in extras else 1)
    person, condition, trial = np.indices((n, k, design.trials)).reshape(3, -1)
    table = {"participant": person, "g": groups[person], "w": condition % design.conditions}
    table |= {"h": person % halves, "v": condition // design.conditions}
    spread = np.where(table["g"] == 0, strain.group_spread, 1) if design.groups > 1 else 1
    if design.conditions > 1:
        spread = spread * np.where(table["w"] == design.conditions - 1, strain.condition_spread, 1)
    values = _latent(rng, design, strain, n, k).ravel() * spread
    shift = effect * table[design.factor] / max(table[design.factor].max(), 1)
    if "covariate" in extras:
        table["x"] = rng.standard_normal(n)[person]
        values = 0.8 * values + 0.6 * table["x"]
    if "periods" in extras:
        table["period"] = (person + condition) % k
        values = values + 0.5 * (table["period"] - (k - 1) / 2)
    if "items" in extras:  # each level has 20 items of its own
        chosen = rng.random((n, k, 20)).argsort()[..., : design.trials].ravel()
        table["item"] = chosen + 20 * table[design.factor]
        values = values + rng.normal(0, 0.5, 20 * max(design.groups, k))[table["item"]]
    if "recurring items" in extras:
        table["item"] = trial
        values = (
            values
            + (rng.normal(0, 0.5, design.trials) + rng.normal(0, 0.35, (k, design.trials)))[condition, trial]
        )
    if "weights" in extras:
        table["weight"] = np.where(person % 3 == 0, 2.0, 1.0)
    if "mediation" in extras:
        table["m"] = values + shift
        values, shift = 0.5 * table["m"] + _latent(rng, design, strain, n, k).ravel() * spread, 0 * shift
    if "correlation" in extras:  # with several values each, people differ in their slopes
        table["m"] = _latent(rng, design, strain, n, k).ravel()
        shift = (effect + (rng.normal(0, 0.4, n)[person] if k > 1 else 0)) * table["m"]
    frame = pd.DataFrame(table | _observed(rng, design, strain, values, shift))
    return frame[_is_present(rng, design, strain, values.reshape(n, k, -1), groups)[person, condition]]


def _observed(
    rng: Generator, design: Design, strain: Strain, values: Floats, shift: Floats
) -> dict[str, Any]:
    """Turn latent values into the design's kind of outcome."""
    if "cut off" in design.extras:
        times, limit = -np.log(special.ndtr(rng.standard_normal(len(values)))) / np.exp(shift), 1.4
        limit = 0.5 if strain.is_skewed else limit
        return {"value": times.clip(max=limit), "done": times < limit}
    values = values + shift
    if design.kind == "binary":
        return {"value": values > (-1.28 if strain.is_skewed else 0)}
    if design.kind == "ordinal":
        return {"value": np.digitize(values + (1.4 if strain.is_skewed else 0), [-1.2, -0.4, 0.4, 1.2])}
    if "give-ups" in design.extras:  # those who would be slowest quit early
        return {"value": np.exp(3 + 0.6 * np.where(values < 1, values, -2)), "done": values < 1}
    return {"value": np.exp(3 + 0.6 * values) if design.kind == "time" else values}


def _is_present(rng: Generator, design: Design, strain: Strain, values: Floats, groups: Any) -> Any:
    """Return which conditions of each person have a value."""
    n, k, _ = values.shape
    if (
        "waves" in design.extras
    ):  # low scorers leave, and with missing cells twice as often in the first group
        chance = np.where((groups == 0) & (strain.missing > 0), 0.5, 0.25)[:, None]
        leaves = (values[:, :-1, 0] < 0) & (rng.random((n, k - 1)) < chance)
        return np.column_stack([np.ones(n, dtype=bool), np.cumsum(leaves, axis=1) == 0])
    if strain.missing >= 1:
        return rng.permutation(n * k).reshape(n, k) >= strain.missing
    return rng.random((n, k)) >= strain.missing


NUMBERS = [
    Design("Two groups", 1.05, 2),
    Design("Three groups", 1.15, 3),
    Design("Two within", 0.8, 1, 2),
    Design("Four within", 0.85, 1, 4),
    Design("Crossed, 2 × 2", 0.75, 2, extras=("crossed",)),
    Design("Covariate", 0.85, 2, extras=("covariate",)),
    Design("Mixed, 2 × 3", 0.6, 2, 3),
    Design("Within, 2 × 2", 0.55, 1, 2, extras=("second within",)),
    Design("Periods", 0.85, 1, 3, extras=("periods",)),
    Design("Periods of four trials", 0.5, 2, 2, 4, extras=("periods",)),
    Design("Waves with dropout", 0.65, 2, 3, extras=("waves",)),
    Design("Shared items, between", 1.0, 2, 1, 4, extras=("items",)),
    Design("Recurring items, within", 0.75, 1, 2, 8, extras=("recurring items",)),
    Design("Weighted", 1.15, 2, extras=("weights",)),
    Design("Weighted, mixed", 0.65, 2, 3, extras=("weights",)),
    Design("Planned contrast", 1.05, 3, extras=("contrast",)),
    Design("Equivalence", 1.2, 2, extras=("equivalence",)),
    Design("Mediation, between", 1.5, 2, extras=("mediation",)),
    Design("Mediation, within", 1.5, 1, 2, extras=("mediation",)),
    Design("Correlation", 0.6, 2, extras=("correlation",)),
    Design("Correlation within people", 0.5, 1, 4, extras=("correlation",)),
]
TIMES = [
    Design("Repeated times with give-ups", 0.6, 2, 2, 1, "time", ("give-ups",)),
    Design("Cut-off times", 1.1, 2, kind="time", extras=("cut off",)),
    Design("Cut-off times, crossed", 0.8, 2, kind="time", extras=("cut off", "crossed")),
]
LIKERT = [
    Design("Likert, two groups", 1.1, 2, kind="ordinal"),
    Design("Likert, three groups", 1.25, 3, kind="ordinal"),
    Design("Likert, covariate", 0.95, 2, kind="ordinal", extras=("covariate",)),
    Design("Likert, two within", 0.9, 1, 2, kind="ordinal"),
    Design("Likert, mixed", 0.65, 2, 3, kind="ordinal"),
]
YES_OR_NO = [
    Design("Yes or no, two groups", 1.5, 2, kind="binary"),
    Design("Yes or no, three groups", 1.6, 3, kind="binary"),
    Design("Yes or no, two within", 1.6, 1, 2, kind="binary"),
    Design("Yes or no, four within", 1.3, 1, 4, kind="binary"),
    Design("Yes or no, rates", 1.0, 2, 1, 4, "binary"),
    Design("Yes or no, crossed", 1.0, 2, kind="binary", extras=("crossed",)),
    Design("Yes or no, covariate", 1.3, 2, kind="binary", extras=("covariate",)),
    Design("Yes or no, mixed rates", 0.5, 2, 3, 4, "binary"),
    Design("Yes or no, equivalence", 1.3, 2, kind="binary", extras=("equivalence",)),
]
DESIGNS = [*NUMBERS, *TIMES, *LIKERT, *YES_OR_NO]

POWER_WITH_UNEQUAL_SIZES = {"Two groups", "Crossed, 2 × 2", "Covariate", "Mixed, 2 × 3", "Likert, two groups"}

_BY_NAME = {design.name: design for design in DESIGNS}
HARD_CASES = [
    (_BY_NAME["Crossed, 2 × 2"], Strain("20 and 60, SD 2:1", (10, 30), 2)),
    (_BY_NAME["Covariate"], Strain("20 and 60, SD 2:1", (20, 60), 2)),
    (Design("Mixed, 2 × 5", 0.6, 2, 5), Strain("15 a group, one level 5 times as spread", (15, 15), 1, 5)),
    (_BY_NAME["Mixed, 2 × 3"], Strain("12 and 36, SD 2:1", (12, 36), 2)),
    (Design("Mixed, 2 × 2", 0.9, 2, 2), Strain("Conditions correlate at −0.5", correlation=-0.5)),
    (_BY_NAME["Likert, two groups"], Strain("25 and 75, SD 2.2:1", (25, 75), 2.2)),
    (
        _BY_NAME["Four within"],
        Strain("24 people, one level 5 times as spread, one value missing", (24, 24), 1, 5, missing=1),
    ),
    (_BY_NAME["Two groups"], replace(SPREAD, name="Skew and unequal spread", is_skewed=True)),
]
