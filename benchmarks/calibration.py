"""False positives, interval coverage and power of each main analysis, on simulated data.

    .venv/bin/python benchmarks/calibration.py [--runs 2000] [--only WORD]

It prints the table of docs/explanation/calibration.md.
Each design is run with no effect and with one, at n = 24 and 100.
"""

import argparse
import math
import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import special

from analysis import stats

SIZES = (24, 100)
Reading = tuple[float | None, stats.Interval | None]
"""p, and the interval of the last level against the first."""
Simulation = Callable[[Generator, int, float], Reading]
"""Simulates and analyses one study, given the number of people and the size of the effect."""


@dataclass(frozen=True)
class Design:
    name: str
    run: Simulation
    effect: float
    """The effect at n = 24. It shrinks with the root of n, to keep power where a wrong figure would show."""
    truth: Callable[[float], float] = lambda effect: effect
    is_normal: bool = False
    """Whether it is a t or F test on normal data, which must not be conservative either."""
    planned: Callable[[int, float], float] | None = None


def _levels(count: int) -> list[str]:
    return [str(level) for level in range(count)]


def _table(values: Any, groups: int = 1, **more: Any) -> pd.DataFrame:
    """Make a long table of people × conditions × trials, with rotating groups `g` and conditions `w`."""
    values = np.atleast_3d(np.asarray(values, dtype=float).reshape(len(values), *np.shape(values)[1:] or [1]))
    person, condition, trial = np.indices(values.shape).reshape(3, -1)
    columns = {"participant": person, "g": person % groups, "w": condition, "trial": trial}
    return pd.DataFrame({**columns, "value": values.ravel(), **more})


def _analyse(table: pd.DataFrame, kind: stats.Kind = "number", factor: str = "", **design: Any) -> Reading:
    """Analyse the table, taking `g` and `h` as between factors and `w` as a within factor."""
    sizes = {name: table[name].max() + 1 for name in ("g", "h", "w") if name in table and table[name].any()}
    between = {name: _levels(count) for name, count in sizes.items() if name != "w"}
    within = {"w": _levels(sizes["w"])} if "w" in sizes else {}
    result = stats.compare(table, kind=kind, between=between, within=within, checks=False, **design)
    if result.planned:
        return getattr(result.planned[0].test, "p", None), result.planned[0].interval
    effect = next(each for each in result.effects if factor in ("", *each.factors))
    ends = ("0", str(sizes[effect.factors[0]] - 1))
    pair = next((each for each in effect.contrasts if (each.earlier, each.later) == ends), None)
    if pair and pair.equivalence:
        return getattr(pair.equivalence, "p", None), pair.interval
    if kind == "ordinal" and pair and pair.scale == "difference":  # means stood in: no odds ratio to cover
        pair = None
    return getattr(effect.test, "p", None), pair.interval if pair else None


def _ramp(n: int, levels: int) -> Any:
    """Return each person's place among the groups, from 0 in the first to 1 in the last."""
    return np.arange(n) % levels / (levels - 1)


def _correlated(rng: Generator, n: int, conditions: int, r: float = 0.5) -> Any:
    covariance = r + (1 - r) * np.eye(conditions)
    return rng.standard_normal((n, conditions)) @ np.linalg.cholesky(covariance).T


def _groups(levels: int, **design: Any) -> Simulation:
    return lambda rng, n, d: _analyse(_table(rng.standard_normal(n) + d * _ramp(n, levels), levels), **design)


def _unequal(rng: Generator, n: int, d: float) -> Reading:
    few = np.arange(n) % 3 == 0
    values = rng.standard_normal(n) * np.where(few, 2, 1) + np.where(few, d, 0)
    return _analyse(_table(values).assign(g=few.astype(int)))


def _crossed(rng: Generator, n: int, d: float) -> Reading:
    other = np.arange(n) // 2 % 2
    return _analyse(_table(rng.standard_normal(n) + d * _ramp(n, 2) + 0.5 * other, 2, h=other))


def _covariate(rng: Generator, n: int, d: float) -> Reading:
    trait = rng.standard_normal(n)
    return _analyse(
        _table(rng.standard_normal(n) + 0.6 * trait + d * _ramp(n, 2), 2, x=trait), covariates=["x"]
    )


def _within(levels: int, missing: float = 0) -> Simulation:
    def run(rng: Generator, n: int, d: float) -> Reading:
        values = _correlated(rng, n, levels) + d * _ramp(levels, levels)
        return _analyse(_table(np.where(rng.random(values.shape) < missing, np.nan, values)))

    return run


def _mixed(factor: str, r: float = 0.5) -> Simulation:
    def run(rng: Generator, n: int, d: float) -> Reading:
        shift = _ramp(n, 2)[:, None] if factor == "g" else _ramp(2, 2)
        return _analyse(_table(_correlated(rng, n, 2, r) + d * shift, 2), factor=factor)

    return run


def _waves(rng: Generator, n: int, d: float) -> Reading:
    covariance = 0.6 ** np.abs(np.subtract.outer(range(3), range(3)))
    values = rng.standard_normal((n, 3)) @ np.linalg.cholesky(covariance).T + d * _ramp(3, 3)
    stayed = np.cumprod(np.column_stack([np.ones(n), rng.random((n, 2)) > 0.15]), axis=1)
    return _analyse(_table(np.where(stayed, values, np.nan), 2), factor="w", waves="w")


def _periods(rng: Generator, n: int, d: float) -> Reading:
    period = (np.arange(n)[:, None] + np.arange(2)) % 2
    values = _correlated(rng, n, 2) + d * _ramp(2, 2) + 0.7 * period
    return _analyse(_table(values, period=period.ravel()), period="period")


def _trials_between(rng: Generator, n: int, d: float) -> Reading:
    people = rng.normal(0, 0.8, n) + d * _ramp(n, 2)
    return _analyse(_table(people[:, None, None] + rng.normal(0, 1.2, (n, 1, 4)), 2))


def _trials(rng: Generator, n: int, d: float) -> Any:
    slopes = (d + rng.normal(0, 0.6, n))[:, None, None] * np.array([[-0.5], [0.5]])
    return rng.standard_normal((n, 1, 1)) + slopes + rng.normal(0, 0.8, (n, 2, 4))


def _items(rng: Generator, n: int, d: float) -> Reading:
    """Give each condition different items, which is where ignoring them misleads most."""
    items = rng.random((n, 2, 20)).argsort()[..., :4] + np.array([[0], [20]])
    values = _trials(rng, n, d) + rng.normal(0, 0.5, 40)[items]
    return _analyse(_table(values, item=items.ravel()), item="item")


def _recurring_items(rng: Generator, n: int, d: float) -> Reading:
    """Use the same eight items under both conditions, with an effect that varies by item."""
    items = np.broadcast_to(np.arange(8), (n, 2, 8))
    item_effects = rng.normal(0, 0.5, 8) + rng.normal(0, 0.35, (2, 8)) + d * np.array([[0], [1]])
    values = (
        rng.standard_normal((n, 1, 1))
        + rng.normal(0, 0.4, (n, 2, 1))
        + item_effects
        + rng.standard_normal((n, 2, 8))
    )
    return _analyse(_table(values, item=items.ravel()), item="item")


def _equivalent_shares(rng: Generator, n: int, d: float) -> Reading:
    bound = 0.4 * math.sqrt(24 / n)
    shares = 0.9 - (0 if d else bound) * _ramp(n, 2)
    return _analyse(_table(rng.random(n) < shares, 2), "binary", equivalence={"g": bound})


def _binary(groups: int, conditions: int, trials: int = 1, factor: str = "") -> Simulation:
    def run(rng: Generator, n: int, d: float) -> Reading:
        ramp = (
            _ramp(n, groups)[:, None, None]
            if factor == "g" or conditions == 1
            else _ramp(conditions, conditions)[:, None]
        )
        latent = _correlated(rng, n, conditions * trials).reshape(n, conditions, trials)
        return _analyse(_table(latent < special.ndtri(0.4 + d * ramp), groups), "binary", factor)

    return run


def _likert(levels: int) -> Simulation:
    def run(rng: Generator, n: int, d: float) -> Reading:
        answers = np.digitize(rng.logistic(size=n) + d * _ramp(n, levels), [-2, -0.7, 0.5, 2])
        return _analyse(_table(answers, levels), "ordinal")

    return run


def _times(rng: Generator, n: int, d: float) -> Reading:
    return _analyse(_table(np.exp(3 + 0.6 * rng.standard_normal(n) + d * _ramp(n, 2)), 2), "time")


def _cut_off(rng: Generator, n: int, d: float) -> Reading:
    times = rng.exponential(size=n) / np.exp(d * _ramp(n, 2))
    return _analyse(_table(times.clip(max=1.4), 2, done=times < 1.4), "time", event="done")


def _equivalent(rng: Generator, n: int, d: float) -> Reading:
    """With no effect planted, the groups differ by exactly the bound, so equivalence is a false finding."""
    bound = 1.3 * math.sqrt(24 / n)
    return _groups(2, equivalence={"g": bound})(rng, n, 0 if d else bound)


def _weighted(rng: Generator, n: int, d: float) -> Reading:
    weights = np.where(np.arange(n) % 3 == 0, 2.0, 1.0)
    return _analyse(_table(rng.standard_normal(n) + d * _ramp(n, 2), 2, weight=weights), weight="weight")


def _mediated(is_within: bool) -> Simulation:
    def run(rng: Generator, n: int, d: float) -> Reading:
        shape, ramp = ((n, 2), _ramp(2, 2)) if is_within else ((n, 1), _ramp(n, 2)[:, None])
        felt = _correlated(rng, *shape) + d * ramp
        table = _table(0.5 * felt + _correlated(rng, *shape), 2, m=felt.ravel())
        role: Any = {"within": {"w": _levels(2)}} if is_within else {"between": {"g": _levels(2)}}
        paths = stats.mediate(table, mediators=["m"], seed=int(rng.integers(2**31)), **role)
        if isinstance(paths, stats.NotEstimable):
            return None, None
        effect = paths[0].indirect[0].effect
        return float(_covers(effect, 0)), effect

    return run


_SPREAD_OF_THREE = math.sqrt(1 / 6)  # the standard deviation of the means 0, 1/2 and 1
_TREND = stats.Weights("trend", "g", {"0": -1, "2": 1})


def _t(n: int, d: float) -> float:
    return stats.power("t", d, n / 2)


def _paired(n: int, d: float) -> float:
    return stats.power("paired", d, n)


def _repeated(n: int, d: float) -> float:
    return stats.power("repeated", d * _SPREAD_OF_THREE * math.sqrt(3 / 2 / 0.5), n, levels=3)


DESIGNS = [
    Design("Two groups", _groups(2), 1.0, is_normal=True, planned=_t),
    Design("Two unequal groups", _unequal, 1.5, is_normal=True),
    Design(
        "Three groups",
        _groups(3),
        1.4,
        is_normal=True,
        planned=lambda n, d: stats.power("welch_anova", d * _SPREAD_OF_THREE, n / 3, levels=3),
    ),
    Design(
        "Crossed, 2 × 2",
        _crossed,
        1.0,
        is_normal=True,
        planned=lambda n, d: stats.power("t", d, n / 2, crossed=2),
    ),
    Design("Covariate", _covariate, 1.0, is_normal=True, planned=_t),
    Design(
        "Planned contrast",
        _groups(3, contrasts=[_TREND]),
        1.2,
        is_normal=True,
        planned=lambda n, d: stats.power("t", d, n / 3),
    ),
    Design("Equivalence", _equivalent, 1.0, lambda _: 0, is_normal=True),
    Design("Two within", _within(2), 0.5, is_normal=True, planned=_paired),
    Design("Three within", _within(3), 0.55, is_normal=True, planned=_repeated),
    Design("Trials, between", _trials_between, 1.0, is_normal=True, planned=_t),
    Design(
        "Trials, within",
        lambda rng, n, d: _analyse(_table(_trials(rng, n, d))),
        0.4,
        is_normal=True,
        planned=lambda n, d: _paired(n, d / math.sqrt(0.68)),
    ),
    Design(
        "Mixed, between effect",
        _mixed("g"),
        0.9,
        is_normal=True,
        planned=lambda n, d: _t(n, d / math.sqrt(0.75)),
    ),
    Design(
        "Mixed, within effect",
        _mixed("w"),
        0.5,
        is_normal=True,
        planned=lambda n, d: stats.power("paired", d, n, crossed=2),
    ),
    Design("Missing cells", _within(3, missing=0.2), 0.6, is_normal=True),
    Design(
        "Periods", _periods, 0.5, is_normal=True, planned=lambda n, d: stats.power("paired", d, n, crossed=2)
    ),
    Design("Waves with dropout", _waves, 0.6, is_normal=True),
    Design("Shared items", _items, 0.6, is_normal=True),
    Design("Recurring items", _recurring_items, 0.7, is_normal=True),
    Design("Weighted", _weighted, 1.0),
    Design("Yes or no, two groups", _binary(2, 1), 0.4),
    Design("Yes or no, three groups", _binary(3, 1), 0.45),
    Design("Yes or no, two within", _binary(1, 2), 0.3),
    Design("Yes or no, three within", _binary(1, 3), 0.3),
    Design("Yes or no, rates", _binary(2, 1, 4), 0.3),
    Design("Yes or no, mixed, between", _binary(2, 2, 4, "g"), 0.3),
    Design("Yes or no, mixed, within", _binary(2, 2, 4, "w"), 0.15),
    Design("Yes or no, equivalence", _equivalent_shares, 1.0, lambda _: 0),
    Design("One Likert question, two groups", _likert(2), 1.7, math.exp),
    Design("One Likert question, three groups", _likert(3), 2.2, math.exp),
    Design("Times", _times, 0.6, math.exp, is_normal=True, planned=lambda n, d: _t(n, d / 0.6)),
    Design("Times cut off", _cut_off, 1.0, math.exp),
    Design("Mediation, between", _mediated(False), 1.2, lambda d: d / 2),
    Design("Mediation, within", _mediated(True), 0.6, lambda d: d / 2),
    Design("Mixed, conditions compete", _mixed("w", r=-0.4), 0.8),
]


def _covers(interval: stats.Interval | None, truth: float) -> bool:
    if interval is None or interval.low is None or interval.high is None:
        return False
    return interval.low <= truth <= interval.high


def _measure(job: tuple[int, int, int]) -> str:
    """Return one row of the table. A run without a result counts as no finding and a missed interval."""
    place, n, runs = job
    design = DESIGNS[place]
    rng = np.random.default_rng([zlib.crc32(design.name.encode()), n])
    effect = design.effect * math.sqrt(24 / n)
    null, planted = ([design.run(rng, n, size) for _ in range(runs)] for size in (0.0, effect))
    errors, power = (
        100 * sum(p is not None and p < 0.05 for p, _ in readings) / runs for readings in (null, planted)
    )
    covered = 100 * sum(_covers(interval, design.truth(effect)) for _, interval in planted) / runs
    planned = 100 * design.planned(n, effect) if design.planned else None
    low, high = (3.5, 97) if design.is_normal else (0, 100)
    cells = [
        _cell(errors, low <= errors <= 6.5),
        _cell(covered, 93 <= covered <= high),
        _cell(power, planned is None or abs(power - planned) <= 3),
        "" if planned is None else f"{planned:.1f}",
        str(sum(interval is None for _, interval in null + planted) or ""),
    ]
    return f"| {design.name} | {n} | {' | '.join(cells)} |"


def _cell(value: float, is_met: bool) -> str:
    return f"{value:.2f}" if is_met else f"**{value:.2f}**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--only", default="", help="Run the designs whose names hold this.")
    options = parser.parse_args()
    jobs = [
        (at, n, options.runs) for at, each in enumerate(DESIGNS) if options.only in each.name for n in SIZES
    ]
    print("| Design | n | False positives | Coverage | Power | Planned | No interval |\n" + "|---" * 7 + "|")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the workers share the cores
    with get_context("spawn").Pool() as pool:
        for line in pool.imap(_measure, jobs):
            print(line, flush=True)


if __name__ == "__main__":
    main()
