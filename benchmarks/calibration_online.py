"""Measure the false positives, coverage and power of the online and offline reports on simulated users.

    .venv/bin/python -m benchmarks.calibration_online [RUNS]

It prints Markdown. The samples of a cell are drawn at once, and each goes through the reports' own tests.
An interval holds the values that its test does not reject, so coverage is read from the test of the truth.
"""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import django
import numpy as np
from scipy import stats

from analysis.inversion import means, shares
from analysis.inversion.limits import ALPHA, critical_z
from analysis.inversion.means import Moments
from analysis.stats import Interval
from catalogues.data import Array

MOST_FALSE, LEAST_COVERED = 0.065, 0.93
CRITICAL = critical_z()

rng = np.random.default_rng(2024)
Shape = tuple[int, int]
Draw = Callable[[Shape, float], dict[str, Array]]
"""Draws runs by users of a metric whose true mean is the second argument."""


def normal(shape: Shape, mean: float) -> dict[str, Array]:
    return {"values": rng.normal(mean, 1, shape)}


def wide(shape: Shape, mean: float) -> dict[str, Array]:
    return {"values": rng.normal(mean, 3, shape)}


def exponential(shape: Shape, mean: float) -> dict[str, Array]:
    return {"values": rng.exponential(mean, shape)}


def lognormal(shape: Shape, mean: float) -> dict[str, Array]:
    return {"values": mean * rng.lognormal(-0.5, 1, shape)}


def revenue(shape: Shape, mean: float) -> dict[str, Array]:
    """One user in ten buys, for a lognormal amount."""
    return {"values": np.where(rng.random(shape) < 0.1, 10 * lognormal(shape, mean)["values"], 0)}


def stars(shape: Shape, mean: float) -> dict[str, Array]:
    return {"values": 1.0 + rng.binomial(4, (mean - 1) / 4, shape)}


def share(shape: Shape, mean: float) -> dict[str, Array]:
    return {"values": (rng.random(shape) < mean).astype(float)}


def clicks(shape: Shape, mean: float) -> dict[str, Array]:
    shown = rng.geometric(0.1, shape)
    return {"values": rng.binomial(shown, rng.beta(1, 1 / mean - 1, shape)) * 1.0, "per": shown * 1.0}


def amount_with_earlier(shape: Shape, mean: float) -> dict[str, Array]:
    habit = rng.exponential(1, shape)
    return {"values": mean * habit * rng.gamma(4, 0.25, shape), "earlier": habit * rng.gamma(4, 0.25, shape)}


def share_with_earlier(shape: Shape, mean: float) -> dict[str, Array]:
    habit = rng.uniform(0, 2, shape)
    return {"values": (rng.random(shape) < mean * habit).astype(float), "earlier": habit}


def ndcg(shape: Shape, mean: float) -> dict[str, Array]:
    """Zero for a user without a hit, and otherwise 0.4 on average."""
    return {"values": np.where(rng.random(shape) < mean / 0.4, rng.beta(2, 3, shape), 0)}


def reciprocal_rank(shape: Shape, mean: float) -> dict[str, Array]:
    return {"values": rng.beta(0.3, 0.3 / mean - 0.3, shape)}


def squared_errors(shape: Shape, mean: float) -> dict[str, Array]:
    ratings = rng.geometric(0.1, shape)
    return {"values": mean * rng.gamma(4, 0.25, shape) * rng.chisquare(ratings), "per": ratings * 1.0}


@dataclass(frozen=True)
class Cell:
    name: str
    draw: Draw
    sizes: tuple[int, int]
    """Of the control and the arm."""
    means: tuple[float, float]
    """Without an effect, and with one."""
    draw_arm: Draw | None = None


class Rates(NamedTuple):
    false: float
    covered: list[float]
    power: float
    classical_false: float
    classical_power: float


ONLINE = [
    Cell("Normal", normal, (12, 12), (5, 6)),
    Cell("Normal, the small arm 3 times as spread", normal, (60, 12), (5, 7.5), wide),
    Cell("Normal, the large arm 3 times as spread", wide, (60, 12), (5, 6.5), normal),
    Cell("Exponential", exponential, (12, 12), (1, 3)),
    Cell("Exponential", exponential, (120, 12), (1, 2)),
    Cell("Lognormal", lognormal, (12, 12), (1, 3)),
    Cell("Lognormal", lognormal, (120, 12), (1, 2)),
    Cell("Lognormal", lognormal, (500, 3), (1, 3)),
    Cell("Stars near the ceiling", stars, (120, 12), (4.4, 4.85)),
    Cell("Stars near the ceiling", stars, (500, 3), (4.4, 4.85)),
    Cell("Revenue, 10% buy", revenue, (12, 12), (1, 3)),
    Cell("Revenue, 10% buy", revenue, (500, 12), (1, 2)),
    Cell("Revenue, 10% buy", revenue, (900, 100), (1, 2)),
    Cell("Revenue, 10% buy", revenue, (1_000, 1_000), (1, 1.7)),
    Cell("Share of 27%", share, (500, 2), (0.27, 0.6)),
    Cell("Share of 27%", share, (12, 12), (0.27, 0.8)),
    Cell("Share of 27%", share, (300, 100), (0.27, 0.4)),
    Cell("Share of 1%", share, (500, 12), (0.01, 0.2)),
    Cell("Share of 1%", share, (1_000, 1_000), (0.01, 0.025)),
    Cell("Click-through", clicks, (500, 2), (0.12, 0.35)),
    Cell("Click-through", clicks, (12, 12), (0.12, 0.35)),
    Cell("Click-through", clicks, (120, 12), (0.12, 0.3)),
    Cell("Click-through", clicks, (900, 100), (0.12, 0.17)),
    Cell("Skewed, with earlier data", amount_with_earlier, (120, 12), (1, 2)),
    Cell("Skewed, with earlier data", amount_with_earlier, (200, 200), (1, 1.25)),
    Cell("Share of 27%, with earlier data", share_with_earlier, (300, 50), (0.27, 0.45)),
]
SEQUENTIAL = [
    Cell("Share of 3%", share, (1_800, 600), (0.03, 0.03)),
    Cell("Revenue, 10% buy", revenue, (1_800, 300), (1, 1)),
    Cell("Click-through", clicks, (600, 600), (0.12, 0.12)),
]
LOOKS = 10
OFFLINE = [
    Cell(name, draw, (users, users), (mean, mean + (better - mean) * (12 / users) ** 0.5))
    for name, draw, mean, better in (
        ("NDCG of 0.15", ndcg, 0.15, 0.38),
        ("NDCG of 0.02", ndcg, 0.02, 0.2),
        ("Hit rate of 0.2", share, 0.2, 0.7),
        ("MRR of 0.1", reciprocal_rank, 0.1, 0.4),
        ("MSE", squared_errors, 0.8, 1.7),
    )
    for users in (12, 100)
]


def covers(interval: Interval, truth: float) -> bool:
    """An estimate without limits claims nothing, so it is no miss."""
    return interval.low is None or interval.high is None or interval.low <= truth <= interval.high


def online(cell: Cell, runs: int) -> Rates:
    from analysis.online.columns import Column
    from analysis.online.inference import Comparison

    arms, (base, raised) = np.arange(2).repeat(cell.sizes), cell.means
    is_binary = cell.draw in (share, share_with_earlier)

    def z_scores(mean: float, claims: list[tuple[float, float]]) -> tuple[Array, dict[str, Array]]:
        control = cell.draw((runs, cell.sizes[0]), base)
        arm = (cell.draw_arm or cell.draw)((runs, cell.sizes[1]), mean)
        both, scores = {name: np.hstack([control[name], arm[name]]) for name in arm}, []
        for run in range(runs):
            column = Column(is_binary=is_binary, **{name: rows[run] for name, rows in both.items()})
            pair = Comparison(column, arms, ["control", "arm"], len(arms)).pair("arm")
            scores.append([pair.test.z(*claim) if pair and pair.test.error else 0 for claim in claims])
        return np.abs(scores), both

    null_scores, alike = z_scores(base, [(1, 0)])
    scores, both = z_scores(raised, [(1, 0), (1, raised - base), (raised / base, 0)])
    power, *missed = (scores > CRITICAL).mean(axis=0)
    of_arm = {name: rows[:, arms == 1] for name, rows in both.items()}
    level = np.mean([covers(each, raised) for each in levels(of_arm, is_binary)])
    classical = (classical_rate(each, arms, is_binary) for each in (alike, both))
    return Rates((null_scores > CRITICAL).mean(), [*(1 - each for each in missed), level], power, *classical)


def sequential(cell: Cell, runs: int) -> float:
    """Return how often any of the looks at an experiment without an effect signals one."""
    from analysis.online.columns import Column
    from analysis.online.inference import Comparison

    arms, signals = rng.permutation(np.arange(2).repeat(cell.sizes)), np.zeros(runs, bool)
    drawn = cell.draw((runs, len(arms)), cell.means[0])
    for run, look in product(range(runs), range(1, LOOKS + 1)):
        seen = len(arms) * look // LOOKS
        column = Column(
            is_binary=cell.draw is share, **{name: rows[run, :seen] for name, rows in drawn.items()}
        )
        comparison = Comparison(column, arms[:seen], ["control", "arm"], len(arms))
        if (pair := comparison.pair("arm", True)) and (limit := comparison.sequential_limit("arm", ALPHA)):
            signals[run] |= abs(pair.z or 0) > limit
    return float(signals.mean())


def levels(drawn: dict[str, Array], is_binary: bool) -> Iterator[Interval]:
    for run, values in enumerate(drawn["values"]):
        if is_binary:
            yield shares.interval(int(values.sum()), len(values))
        else:
            yield means.interval(values, drawn["per"][run] if "per" in drawn else None)


def classical_rate(both: dict[str, Array], arms: Array, is_binary: bool) -> float:
    """Return how often Welch's test rejects, or for shares Student's, which is all but Pearson's."""
    samples = []
    for place in (0, 1):
        values = both["values"][:, arms == place]
        per = both["per"][:, arms == place] if "per" in both else np.ones_like(values)
        ratio = values.sum(axis=1, keepdims=True) / per.sum(axis=1, keepdims=True)
        samples.append(ratio + (values - ratio * per) / per.mean(axis=1, keepdims=True))
    return float((stats.ttest_ind(*samples, axis=1, equal_var=is_binary).pvalue < ALPHA).mean())


def offline(cell: Cell, runs: int) -> Rates:
    base, raised = cell.means
    drawn = [cell.draw((runs, cell.sizes[0]), mean) for mean in (base, base, raised)]
    first, alike, better = (each["values"] / each.get("per", 1) for each in drawn)

    def rejected(differences: Array, value: float) -> float:
        samples = map(Moments.of, differences)
        return float(
            np.mean([abs(each.variance and means.one_mean(each)(value)) > CRITICAL for each in samples])
        )

    figures = levels(drawn[0], False) if "per" in drawn[0] else map(means.bounded_interval, first)
    covered = [1 - rejected(better - first, raised - base), np.mean([covers(each, base) for each in figures])]
    classical = ((stats.ttest_rel(each, first, axis=1).pvalue < ALPHA).mean() for each in (alike, better))
    return Rates(rejected(alike - first, 0), covered, rejected(better - first, 0), *classical)


def percent(rate: float, is_miss: bool) -> str:
    return f"**{100 * rate:.1f}**" if is_miss else f"{100 * rate:.1f}"


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyplatform.settings")
    django.setup()
    warnings.filterwarnings("ignore", "Precision loss")  # SciPy's tests, of a sample without variance
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000
    tables = ((online, ONLINE, ["difference", "lift", "arm"]), (offline, OFFLINE, ["difference", "figure"]))
    for measure, cells, intervals in tables:
        header = ["Data", "Users", "False positives", *(f"Coverage: {name}" for name in intervals)]
        header += ["Power", "Classical false positives", "Classical power"]
        print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
        for cell in cells:
            false, covered, power, classical_false, classical_power = measure(cell, runs)
            users = " and ".join(f"{size:,}" for size in cell.sizes[: 2 if measure is online else 1])
            row = [cell.name, users, percent(false, false > MOST_FALSE)]
            row += [percent(rate, rate < LEAST_COVERED) for rate in covered]
            row += [f"{100 * power:.0f}", f"{100 * classical_false:.1f}", f"{100 * classical_power:.0f}"]
            print(f"| {' | '.join(row)} |", flush=True)
    print(f"\n| Data | Users | False positives in {LOOKS} looks |\n|---|---|---|")
    for cell in SEQUENTIAL:
        false, (control, arm) = sequential(cell, runs), cell.sizes
        print(f"| {cell.name} | {control:,} and {arm:,} | {percent(false, false > MOST_FALSE)} |")


if __name__ == "__main__":
    main()
