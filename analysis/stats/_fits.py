"""What the regression models share: a design matrix with a free mean in every cell, and Wald tests."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ._findings import (
    Difference,
    Finding,
    Findings,
    Fit,
    NotEstimableError,
    Term,
    chi_square_test,
    f_test,
    pairs_of,
    t_test,
    terms_of,
)
from ._hypotheses import pair_weights, require_every_cell, term_weights
from ._intervals import t_interval
from ._results import Check, Coefficient, EffectSize, Model, NotEstimable, Test
from ._sample import Rows, Sample
from ._scales import Floats, Indices, exponentiated

_NO_VARIANCE = 1e-12
_MOST_ENTRIES = 30_000_000


@dataclass(frozen=True)
class Matrix:
    """The cells' columns, then those of the adjustments at a standard deviation of 1."""

    x: Floats
    cells: Indices
    cell_count: int
    places: dict[str, list[int]] = field(default_factory=dict)
    """Each adjustment's columns."""
    units: dict[int, tuple[str, float]] = field(default_factory=dict)
    """Each such column's label, and what it was divided by."""
    warnings: list[str] = field(default_factory=list)


def design_matrix(sample: Sample, rows: Rows) -> Matrix:
    """A column that the ones before it determine is left out."""
    require_every_cell(sample)
    count = sample.group_count * sample.values.shape[1]
    require_room(len(rows.values) * count)
    cells = sample.groups[rows.people] * sample.values.shape[1] + rows.conditions
    x, places, units, warnings = np.eye(count)[cells], dict[str, list[int]](), {}, []
    for name, adjustment in rows.adjustments.items():
        for label, column in zip(adjustment.labels, adjustment.columns.T, strict=True):
            unit = float(column.std()) or 1.0
            scaled = (column - column.mean()) / unit
            if (scaled - x @ np.linalg.solve(x.T @ x, x.T @ scaled)).std() > 1e-5:
                places.setdefault(name, []).append(x.shape[1])
                units[x.shape[1]] = label, unit
                x = np.column_stack([x, scaled])
        if len(places.get(name, ())) < len(adjustment.labels):
            extent = "not fully" if name in places else "not"
            warnings.append(
                f"The conditions or other covariates determine {name}, so the results are {extent} adjusted "
                "for it, and its effect may be mixed up with theirs."
            )
    return Matrix(x, cells, count, places, units, warnings)


def require_room(entries: int) -> None:
    if entries > _MOST_ENTRIES:
        raise NotEstimableError("the model has too many conditions for this many rows")


def weighted(fit: Fit, weights: Floats) -> tuple[float, float, float] | None:
    """A weighted sum of the estimates, its standard error and its df; None if it does not vary."""
    weights = _padded(fit, weights[None])[0]
    variance = float(weights @ fit.covariance @ weights)
    if not variance > _least_variance(fit, weights[None]):
        return None
    return float(weights @ fit.estimates), math.sqrt(variance), fit.df(weights)


def wald(fit: Fit, weights: Floats) -> Test | NotEstimable:
    """F is the mean squared t of the uncorrelated contrasts. With infinite df it becomes chi-square.

    A sandwich covariance is itself estimated, so there F is scaled like Hotelling's T².
    """
    weights = _padded(fit, weights)
    variances, rotation = np.linalg.eigh(weights @ fit.covariance @ weights.T)
    contrasts, q = rotation.T @ weights, len(weights)
    thin = NotEstimable("too few people's outcomes differ between the conditions")
    if not variances.min() > max(_least_variance(fit, weights), _NO_VARIANCE * variances.max()):
        return thin
    f = float(np.mean((contrasts @ fit.estimates) ** 2 / variances))
    df = _pooled_df(np.array([fit.df(contrast) for contrast in contrasts]))
    if math.isinf(df):
        return chi_square_test(fit.method, "Wald chi-square", f * q, q)
    if not fit.is_sandwich:
        return f_test(fit.method, f, q, df)
    if q == 1:
        return t_test(fit.method, float(weights[0] @ fit.estimates) / math.sqrt(variances[0]), df)
    return thin if q > df else f_test(fit.method, f * (df - q + 1) / df, q, df - q + 1)


def _padded(fit: Fit, weights: Floats) -> Floats:
    padded = np.zeros((len(weights), len(fit.estimates)))
    padded[:, : weights.shape[1]] = weights
    return padded


def _least_variance(fit: Fit, weights: Floats) -> float:
    """Anything less is rounding error."""
    return _NO_VARIANCE * max(float((weights**2 @ np.diag(fit.covariance)).max()), fit.unit**2 * 1e-6)


def _pooled_df(dfs: Floats) -> float:
    """The df that gives F the same mean as the squared t values: 2E / (E - q), E = Σ df / (df - 2)."""
    if np.isinf(dfs).all() or np.ptp(dfs) <= 1e-8 * dfs[0]:
        return float(dfs.mean())
    if dfs.min() <= 2:
        return 2.0
    expectation = (dfs / (dfs - 2)).sum()
    return float(2 * expectation / (expectation - len(dfs)))


def difference(fit: Fit, factor: str, weights: Floats) -> Difference | None:
    """On a scale of odds or hazards, the ratio is also the effect size."""
    if not (found := weighted(fit, weights)):
        return None
    estimate, error, df = found
    interval, test = t_interval(estimate, error, df), t_test(fit.method, estimate / error, df)
    if fit.scale == "difference":
        return Difference(interval, fit.size(factor, weights, *found), test)
    ratio = exponentiated(interval)
    return Difference(interval, EffectSize(fit.scale, ratio.estimate, ratio.low, ratio.high), test)


def findings(
    sample: Sample,
    matrix: Matrix,
    fit: Fit,
    size_of: Callable[[Test], EffectSize] | None = None,
    variances: dict[str, float] | None = None,
    figures: dict[str, float] | None = None,
) -> Findings:
    """Every term, pair and adjustment.

    Without `size_of`, a factor of two levels has its pair's effect size, and any other term has Cohen's w.
    """

    def of_term(term: Term) -> Finding:
        pairs = pairs_of(sample.factors[term[0]]) if len(term) == 1 else []
        found = {
            pair: difference(fit, term[0], pair_weights(sample.factors, term[0], pair)) for pair in pairs
        }
        differences = {pair: each for pair, each in found.items() if each}
        test = wald(fit, term_weights(sample.factors, term))
        if size_of and isinstance(test, Test):
            return Finding(test, size_of(test), differences)
        if len(pairs) == 1 == len(differences):
            return Finding(test, differences[0, 1].effect_size, differences)
        return Finding(test, _cohens_w(test, sample.n), differences)

    identity = np.eye(len(fit.estimates))
    return Findings(
        {term: of_term(term) for term in terms_of(sample.factors)},
        list(matrix.warnings),
        fit,
        [Check([name], fit.method, wald(fit, identity[places])) for name, places in matrix.places.items()],
        Model(
            fit.method,
            sample.n,
            len(matrix.x),
            _coefficients(sample, matrix, fit),
            variances or {},
            figures or {},
        ),
    )


def _cohens_w(test: Test | NotEstimable, n: int) -> EffectSize | None:
    if isinstance(test, NotEstimable) or test.statistic is None or test.df1 is None:
        return None
    chi_square = {"t": test.statistic**2, "F": test.statistic * test.df1}.get(
        test.statistic_name, test.statistic
    )
    return EffectSize("Cohen w", math.sqrt(chi_square / n), None, None)


def _coefficients(sample: Sample, matrix: Matrix, fit: Fit) -> list[Coefficient]:
    wanted = [
        (f"{factor}: {level} against {levels[0]}", pair_weights(sample.factors, factor, (0, place)))
        for factor, levels in sample.factors.items()
        for place, level in enumerate(levels[1:], start=1)
    ]
    wanted += [(label, np.eye(len(fit.estimates))[at] / unit) for at, (label, unit) in matrix.units.items()]
    return [
        Coefficient(name, t_interval(*found), found[1], t_test(fit.method, found[0] / found[1], found[2]))
        for name, weights in wanted
        if (found := weighted(fit, weights))
    ]
