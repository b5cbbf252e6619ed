"""Mediation by least squares, with percentile bootstrap intervals over people."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ._findings import NotEstimableError, t_test
from ._intervals import TAIL, t_interval
from ._reading import is_blank, numbers, require_columns
from ._results import Coefficient, Interval, NotEstimable
from ._sample import as_factors
from ._scales import Floats, is_negligible, is_valid

_BETWEEN = "Mediation by least squares, percentile bootstrap"
_WITHIN = "Within-participant mediation of differences, percentile bootstrap"
_ENTRIES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Indirect:
    """The path `a` from the condition to a mediator, `b` from there to the outcome, and their product."""

    mediator: str
    a: Coefficient
    b: Coefficient
    effect: Interval
    sobel_se: float
    standardised: float
    """The product over the outcome's standard deviation."""


@dataclass(frozen=True)
class Mediation:
    """One level against the first. `total` is `direct` plus every indirect effect."""

    method: str
    factor: str
    earlier: str
    later: str
    n: int
    total: Coefficient
    direct: Coefficient
    indirect: list[Indirect]
    resamples: int
    seed: int
    warnings: list[str]


def mediate(
    table: pd.DataFrame,
    *,
    mediators: Sequence[str],
    between: Mapping[str, Sequence[str]] = {},
    within: Mapping[str, Sequence[str]] = {},
    covariates: Sequence[str] = (),
    resamples: int = 5000,
    seed: int = 0,
) -> list[Mediation] | NotEstimable:
    """How far one factor acts on "value" through parallel `mediators`, for each later level.

    Give the factor in `between` or in `within`. Rows are first averaged for each participant and level. A
    within factor uses each person's differences, with the mediators' centred means as controls (Montoya and
    Hayes), so that `covariates` of the person cancel out. A wrong call raises ValueError.
    """
    factors = as_factors({**between, **within})
    if len(between) + len(within) != 1 or not mediators or resamples < 100:
        raise ValueError("mediation needs exactly one factor, a mediator and 100 resamples or more")
    [(factor, levels)] = factors.items()
    require_columns(table, ["participant", "value", factor, *mediators, *covariates])
    measured = pd.DataFrame({name: numbers(table[name]) for name in [*mediators, "value"]}, index=table.index)
    measured = measured.where(is_valid(measured.to_numpy(), "number"))
    keys = [table["participant"], table[factor].astype(str)]
    means = measured.groupby(keys, observed=True).mean().dropna()
    levels = [level for level in levels if level in means.index.get_level_values(1)]
    if len(levels) < 2:
        return NotEstimable(f"fewer than two levels of {factor} have data")
    try:
        if within:
            designs = [_differences(means, levels[0], later) for later in levels[1:]]
        else:
            traits = table[list(covariates)].groupby(table["participant"], observed=True).first()
            designs = [_groups(means, levels, traits.infer_objects())]
        found = [paths for design in designs for paths in _paths(design, list(mediators), resamples, seed)]
    except NotEstimableError as error:
        return NotEstimable(str(error))
    everybody = table["participant"][measured["value"].notna()].nunique()
    return [
        Mediation(
            _WITHIN if within else _BETWEEN,
            factor,
            levels[0],
            later,
            n,
            total,
            direct,
            indirect,
            resamples,
            seed,
            [f"{everybody - n} of {everybody} people lack a value that it needs and are left out."]
            * (n < everybody),
        )
        for later, (n, total, direct, indirect) in zip(levels[1:], found, strict=True)
    ]


@dataclass(frozen=True)
class _Design:
    base: Floats  # predicts the mediators
    effects: list[int]  # its columns that are the factor's
    mediators: Floats
    controls: Floats  # predict the outcome alone
    outcome: Floats


def _groups(means: pd.DataFrame, levels: list[str], traits: pd.DataFrame) -> _Design:
    means = means[means.index.get_level_values(1).isin(levels)]
    means = means[~means.index.get_level_values(0).duplicated(keep=False)]
    traits = traits.reindex(means.index.get_level_values(0))
    is_known = np.ones(len(traits), dtype=bool)
    for name in traits:
        is_known &= ~is_blank(traits[name])
    values, own = means.to_numpy()[is_known], means.index.get_level_values(1)[is_known]
    base = np.column_stack([np.ones(len(own)), *(own == level for level in levels[1:])])
    if len(traits.columns) and len(own):
        for column in pd.get_dummies(traits[is_known], drop_first=True).to_numpy(dtype=float).T:
            wider = np.column_stack([base, (column - column.mean()) / (column.std() or 1)])
            base = wider if np.linalg.matrix_rank(wider, tol=1e-6) == wider.shape[1] else base
    return _Design(base, list(range(1, len(levels))), values[:, :-1], values[:, :0], values[:, -1])


def _differences(means: pd.DataFrame, earlier: str, later: str) -> _Design:
    first, second = (
        each.to_numpy() for each in means.xs(earlier, level=1).align(means.xs(later, level=1), "inner")
    )
    if not len(first):
        raise NotEstimableError("nobody has values in both conditions")
    changes, middles = second - first, ((first + second) / 2)[:, :-1]
    controls = (middles - middles.mean(axis=0))[:, middles.std(axis=0) > 1e-12]
    return _Design(np.ones((len(changes), 1)), [0], changes[:, :-1], controls, changes[:, -1])


def _regress(x: Floats, y: Floats, name: str) -> list[Coefficient]:
    units = np.sqrt((x**2).mean(axis=0))
    if units.min() < 1e-50 or np.linalg.matrix_rank(x / units, tol=1e-6) < x.shape[1]:
        raise NotEstimableError("a mediator does not vary apart from the condition and the other mediators")
    inverse, df = np.linalg.inv((x / units).T @ (x / units)) / np.outer(units, units), len(y) - x.shape[1]
    estimates = inverse @ x.T @ y
    sd = math.sqrt(((y - x @ estimates) ** 2).sum() / df)
    if is_negligible(sd / 1e3, y):
        raise NotEstimableError(f"{name} has no variance left to explain")
    return [
        Coefficient(name, t_interval(estimate, se, df), float(se), t_test("Least squares", estimate / se, df))
        for estimate, se in zip(estimates, sd * np.sqrt(np.diag(inverse)), strict=True)
    ]


def _paths(
    design: _Design, names: list[str], resamples: int, seed: int
) -> list[tuple[int, Coefficient, Coefficient, list[Indirect]]]:
    x, n, k = np.column_stack([design.base, design.mediators, design.controls]), *design.base.shape
    if n < x.shape[1] + 3:
        raise NotEstimableError("too few people have every value")
    to_mediators = [
        _regress(design.base, own, name) for own, name in zip(design.mediators.T, names, strict=True)
    ]
    totals, directs = (_regress(own, design.outcome, "the outcome") for own in (design.base, x))
    limits = np.quantile(
        _bootstrap(x, design.outcome, k, len(names), resamples, seed), [TAIL, 1 - TAIL], axis=0
    )

    def indirect(effect: int, place: int) -> Indirect:
        a, b = to_mediators[place][effect], directs[k + place]
        product = a.interval.estimate * b.interval.estimate
        sobel = math.hypot(a.interval.estimate * b.se, b.interval.estimate * a.se)
        interval = Interval(product, *map(float, limits[:, effect, place]))
        return Indirect(names[place], a, b, interval, sobel, float(product / design.outcome.std(ddof=1)))

    return [
        (n, totals[effect], directs[effect], [indirect(effect, place) for place in range(len(names))])
        for effect in design.effects
    ]


def _bootstrap(x: Floats, y: Floats, k: int, count: int, resamples: int, seed: int) -> Floats:
    """a × b by resample, base column and mediator. A resample that lacks a whole condition is passed over."""
    data = np.column_stack([x, y])
    units = np.sqrt((data**2).mean(axis=0))
    (n, width), rng, found = data.shape, np.random.default_rng(seed), []
    products = np.einsum("ni,nj->nij", data / units, data / units).reshape(n, -1)
    for done in range(0, resamples, step := max(_ENTRIES_AT_ONCE // max(n, width**2), 1)):
        size = min(step, resamples - done)
        draws = rng.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        counts = np.bincount(draws.ravel(), minlength=size * n).reshape(size, n)
        cross = (counts / n @ products).reshape(size, width, width)
        cross = cross[np.linalg.eigvalsh(cross[:, :-1, :-1])[:, 0] > 1e-13]
        a = np.linalg.solve(cross[:, :k, :k], cross[:, :k, k : k + count])
        b = np.linalg.solve(cross[:, :-1, :-1], cross[:, :-1, -1:])[:, k : k + count, 0]
        found.append(a * b[:, None, :] * units[-1] / units[:k, None])
    if sum(map(len, found)) < resamples / 2:
        raise NotEstimableError("there are too few people in a condition to resample")
    return np.concatenate(found)
