"""False positives, interval coverage and power of each default method, on simulated data.

    .venv/bin/python benchmarks/calibration.py [--runs 2000] [--only WORD] [--processes N]

It prints the table of docs/explanation/calibration.md.
"""

import argparse
import math
import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from multiprocessing import get_context
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis import stats
from analysis.stats.data.reading import Roles, read_sample
from analysis.stats.data.sample import Sample
from analysis.stats.inference.findings import Findings
from analysis.stats.regression import linear, mixed, ordinal
from analysis.stats.results import NotEstimableError
from benchmarks.calibration_data import (
    DESIGNS,
    HARD_CASES,
    PLAIN,
    POWER_WITH_UNEQUAL_SIZES,
    SIZES,
    Design,
    Strain,
    simulate,
    strains,
)

_MOST_FALSE, _LEAST_COVERED = 6.5, 93


@dataclass(frozen=True)
class Reading:
    p: dict[str, float]
    """Of each term that could be tested. The term that has the effect is under its factor's name."""
    interval: stats.Interval | stats.EffectSize | None = None
    """Of the last level against the first."""


def _arguments(design: Design, table: pd.DataFrame) -> dict[str, Any]:
    def factors(names: str) -> dict[str, list[str]]:
        return {name: [str(at) for at in range(table[name].max() + 1)] for name in names if table[name].any()}

    columns = {"item": "item", "period": "period", "event": "done", "weight": "weight"}
    roles = {role: column for role, column in columns.items() if column in table}
    roles |= {"waves": "w"} if "waves" in design.extras else {}
    return {
        "between": factors("gh"),
        "within": factors("wv"),
        "covariates": ["x"] if "x" in table else [],
        **roles,
    }


def _analyse(rng: Generator, design: Design, table: pd.DataFrame, bound: float) -> Reading:
    """Analyse a study as its report would."""
    factor, arguments = design.factor, _arguments(design, table)
    levels = (arguments["between"] | arguments["within"])[factor]
    if "correlation" in design.extras:
        related = stats.correlate(table, "m", "value", within=factor == "w")
        return (
            Reading({factor: related.test.p}, related.size)
            if isinstance(related, stats.Association)
            else Reading({})
        )
    if "mediation" in design.extras:
        role: Any = {"within" if factor == "w" else "between": {factor: levels}}
        paths = stats.mediate(table, mediators=["m"], resamples=1000, seed=int(rng.integers(2**31)), **role)
        if isinstance(paths, stats.NotEstimable):
            return Reading({})
        return Reading({factor: float(_covers(paths[0].indirect[0].effect, 0))}, paths[0].indirect[0].effect)
    if "contrast" in design.extras:
        arguments["contrasts"] = [stats.Weights("rest", factor, {"0": -1, "1": 0.5, "2": 0.5})]
    if "equivalence" in design.extras:
        arguments["equivalence"] = {factor: bound}
    result = stats.compare(table, kind=design.kind, checks=False, **arguments)
    tests: dict[str, Any] = {" × ".join(effect.factors): effect.test for effect in result.effects}
    contrasts = next(effect.contrasts for effect in result.effects if effect.factors == [factor])
    pair = next((each for each in contrasts if (each.earlier, each.later) == (levels[0], levels[-1])), None)
    interval = pair.interval if pair else None
    if result.planned:
        tests, interval = {factor: result.planned[0].test}, result.planned[0].interval
    if "equivalence" in design.extras:
        tests = {factor: pair and pair.equivalence}
    return Reading({term: test.p for term, test in tests.items() if hasattr(test, "p")}, interval)


def _classical(design: Design) -> Callable[[Sample], Findings] | None:
    """Return the method that pools variances, or None if the default is itself the classical one."""
    if set(design.extras) & {"cut off", "weights", "mediation", "correlation", "contrast", "equivalence"}:
        return None
    if "items" in design.extras or "recurring items" in design.extras:
        return mixed.trials_model
    if design.conditions > 1:
        return mixed.means_model
    return ordinal.proportional_odds if design.kind == "ordinal" else linear.anova


def _classical_finds(design: Design, table: pd.DataFrame, method: Callable[[Sample], Findings]) -> bool:
    arguments = _arguments(design, table)
    waves = arguments.pop("waves", None)
    sample, _ = read_sample(
        table, design.kind, arguments.pop("between"), arguments.pop("within"), Roles(**arguments)
    )
    sample = replace(sample, waves=waves)
    try:
        findings = method(sample.with_unfinished_slowest() if sample.is_cut_off else sample)
    except NotEstimableError:
        return False
    return getattr(findings.terms[(design.factor,)].test, "p", 1) < 0.05


def _truth(rng: Generator, design: Design, strain: Strain, effect: float) -> float:
    """Return what the interval should hold. For answers, it is taken from a study 5,000 times as large."""
    if design.kind in ("binary", "ordinal"):
        table = simulate(rng, design, strain, effect, scale=5_000)
        is_ranked = design.kind == "ordinal" and design.groups > 1
        values = table["value"].rank(pct=True) if is_ranked else table["value"]
        means = values.groupby([table[name] for name in "ghwv"]).mean().groupby(design.factor).mean()
        return float(means.iloc[-1] - means.iloc[0])
    if design.kind == "time":
        return math.exp(effect if "cut off" in design.extras else 0.6 * effect)
    return effect * (0.5 if "mediation" in design.extras else 0.75 if "contrast" in design.extras else 1)


def _covers(interval: stats.Interval | stats.EffectSize | None, truth: float) -> bool:
    if interval is None or interval.low is None or interval.high is None:
        return False
    return interval.low <= truth <= interval.high


def _measure(job: tuple[Design, Strain, int]) -> str:
    """Return one row of the table."""
    design, strain, runs = job
    rng = np.random.default_rng(zlib.crc32(f"{design.name} {strain.name}".encode()))
    effect = design.effect * math.sqrt(24 / sum(strain.sizes) if design.groups > 1 else 1)
    is_equivalence = "equivalence" in design.extras  # its false finding is one at the bound
    bound = _truth(rng, design, strain, effect) if is_equivalence else 0.0
    null_effect, planted_effect = (effect, 0.0) if is_equivalence else (0.0, effect)
    null = [_analyse(rng, design, simulate(rng, design, strain, null_effect), bound) for _ in range(runs)]
    terms = {term for reading in null for term in reading.p}
    false = max(100 * sum(reading.p.get(term, 1) < 0.05 for reading in null) / runs for term in terms)

    # An effect only moves a test of means and its interval, so their coverage needs no further runs.
    needs_effect = design.kind in ("binary", "ordinal") or bool({"cut off", "mediation"} & set(design.extras))
    planted, wins = list[Reading](), 0
    has_power = strain == PLAIN or (strain == SIZES and design.name in POWER_WITH_UNEQUAL_SIZES)
    classical = _classical(design) if has_power else None
    for _ in range(runs if needs_effect or has_power else 0):
        table = simulate(rng, design, strain, planted_effect)
        planted.append(_analyse(rng, design, table, bound))
        wins += bool(classical and _classical_finds(design, table, classical))
    judged, size = (planted, planted_effect) if needs_effect and not is_equivalence else (null, null_effect)
    truth, intervals = _truth(rng, design, strain, size), [each.interval for each in judged if each.interval]
    covered = 100 * sum(_covers(interval, truth) for interval in intervals) / len(intervals)
    power = 100 * sum(reading.p.get(design.factor, 1) < 0.05 for reading in planted) / runs
    cells = [
        _cell(false, false <= _MOST_FALSE),
        _cell(covered, covered >= _LEAST_COVERED),
        f"{power:.0f}" if has_power else "",
        f"{100 * wins / runs - power:.1f}".replace("-", "−") if classical else "",
        str(runs - len(intervals) or ""),
    ]
    return f"| {design.name} | {strain.name} | {' | '.join(cells)} |"


def _cell(value: float, is_met: bool) -> str:
    return f"{value:.2f}" if is_met else f"**{value:.2f}**"


def _skip_what_is_not_measured() -> None:
    """Leave out descriptives and the limits of effect sizes, which take half the time and decide nothing."""
    skipped = {
        "comparison.compare._Analysis.cell": None,
        "comparison.compare.summarise": None,
        "comparison.compare.curves": [],
        "inference.effect_sizes._solve": math.nan,
        "one_factor.proportions._odds_ratio": None,
        "one_factor.proportions._paired_odds_ratio": None,
    }
    for name, result in skipped.items():
        mock.patch(f"analysis.stats.{name}", lambda *_, result=result, **__: result).start()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--only", action="append", help="Run the designs whose names hold this.")
    parser.add_argument("--processes", type=int)
    options = parser.parse_args()
    cells = [*HARD_CASES, *((design, strain) for design in DESIGNS for strain in strains(design))]
    jobs = [
        (*cell, options.runs) for cell in cells if any(word in cell[0].name for word in options.only or [""])
    ]
    print("| Design | Data | False positives | Coverage | Power | Power given up | No interval |")
    print("|---" * 7 + "|")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the workers share the cores
    with get_context("spawn").Pool(options.processes, _skip_what_is_not_measured) as pool:
        for line in pool.imap(_measure, jobs):
            print(line, flush=True)


if __name__ == "__main__":
    main()
