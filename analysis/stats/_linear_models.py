"""Least squares and the mixed model, with type III tests and contrasts of marginal means."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from . import _fits
from ._assumptions import sphericity_warnings, spread_warnings
from ._effect_sizes import eta_squared, standardiser
from ._findings import NO_VARIATION, TOO_FEW_PEOPLE, Findings, Fit, NotEstimableError, terms_of
from ._fits import Matrix
from ._reml import fit_reml
from ._results import EffectSize, Test
from ._sample import Factors, Rows, Sample, cross
from ._scales import Floats, Indices, is_negligible

ANOVA = "Type III ANOVA"
ANCOVA = "Type III ANCOVA"
MIXED_MODEL = "Linear mixed model (REML, Satterthwaite)"
TRIALS_MODEL = "Linear mixed model of trials (REML, Satterthwaite)"
INTERCEPTS_MODEL = "Linear mixed model with intercepts alone (REML, Satterthwaite)"

_MOST_CORRELATED = 3
_MOST_ITEM_EFFECTS = 1_000


def anova(sample: Sample) -> Findings:
    """Between factors only: one variance, pooled on n - columns degrees of freedom."""
    rows = sample.rows.averaged()
    matrix = _fits.design_matrix(sample, rows)
    estimates, residuals = least_squares(sample, matrix, rows)
    df = sample.n - len(estimates)
    variance = float(residuals @ residuals) / df
    spread = np.array([[variance + _explained(matrix, rows, estimates)]])
    fit = Fit(
        ANCOVA if rows.adjustments else ANOVA,
        estimates,
        variance * np.linalg.inv(matrix.x.T @ matrix.x),
        lambda _: df,
        standardiser(sample, spread),
        unit=math.sqrt(variance),
    )
    found = _fits.findings(sample, matrix, fit, _partial_eta_squared, {"residual": variance})
    return replace(found, warnings=found.warnings + spread_warnings(sample))


def least_squares(sample: Sample, matrix: Matrix, rows: Rows) -> tuple[Floats, Floats]:
    """The estimates and the residuals, if some variance is left."""
    if sample.n <= sample.group_count or len(matrix.x) <= matrix.x.shape[1]:
        raise NotEstimableError(TOO_FEW_PEOPLE)
    centre = rows.values.mean()
    estimates = np.linalg.solve(matrix.x.T @ matrix.x, matrix.x.T @ (rows.values - centre))
    residuals = rows.values - centre - matrix.x @ estimates
    if is_negligible(float(residuals.std()), rows.values):
        raise NotEstimableError(NO_VARIATION)
    estimates[: matrix.cell_count] += centre
    return estimates, residuals


def _explained(matrix: Matrix, rows: Rows, estimates: Floats) -> float:
    """The variance that covariates took out. Effect sizes put it back, to compare with other studies."""
    places = [at for name, own in matrix.places.items() if not rows.adjustments[name].is_period for at in own]
    return float((matrix.x[:, places] @ estimates[places]).var())


def _partial_eta_squared(test: Test) -> EffectSize:
    return eta_squared(test.statistic or 0.0, test.df1 or 0.0, test.df2 or 0.0)


@dataclass(frozen=True)
class _PersonEffects:
    columns: Floats  # one row for each within condition
    basis: Floats
    names: dict[str, int]
    """Each variance's name, and a column that has it."""


def _person_effects(within: Factors, has_slopes: bool) -> _PersonEffects:
    """An intercept, and one per level of each within term; of the highest term only where it has trials.

    With within factors a and b that is lme4's (1 | p) + (1 | p:a) + (1 | p:b). The intercept alone would
    take a person's repeats of a, one for each level of b, as independent evidence about a. Trials in two or
    three conditions get correlated slopes, (1 + a | p).
    """
    conditions = cross(within)
    if has_slopes and 1 < len(conditions) <= _MOST_CORRELATED:
        identity = np.eye(len(conditions))
        basis = [np.outer(identity[i], identity[j]) for i, j in np.transpose(np.tril_indices(len(identity)))]
        names = [f"participant's slope for {' '.join(levels.values())}" for levels in conditions[1:]]
        columns = np.column_stack([np.ones(len(identity)), identity[:, 1:]])
        return _PersonEffects(columns, np.array(basis), {n: i for i, n in enumerate(["participant", *names])})
    terms = [(), *terms_of(within)[: None if has_slopes else -1]]
    marks = [
        (term, levels) for term in terms for levels in cross({factor: within[factor] for factor in term})
    ]
    return _PersonEffects(
        np.array([[levels.items() <= own.items() for _, levels in marks] for own in conditions], dtype=float),
        np.array([np.diag([owner == term for owner, _ in marks]) for term in terms], dtype=float),
        {" × ".join(["participant", *term]): place for place, (term, _) in enumerate(marks)},
    )


def _with_trend(effects: _PersonEffects, sample: Sample) -> _PersonEffects:
    """People change at their own pace, so distant waves differ more than neighbours: (1 + time | p)."""
    levels = sample.within.get(sample.waves or "", [])
    if len(levels) < 3 or effects.basis[:, 1:, 0].any():  # correlated slopes already hold a trend
        return effects
    time = [levels.index(own[sample.waves or ""]) / (len(levels) - 1) - 0.5 for own in cross(sample.within)]
    identity = np.eye(effects.columns.shape[1] + 1)
    added = [np.outer(identity[-1], identity[0]), np.outer(identity[-1], identity[-1])]
    return _PersonEffects(
        np.column_stack([effects.columns, time]),
        np.concatenate([np.pad(effects.basis, ((0, 0), (0, 1), (0, 1))), added]),
        effects.names | {"participant's change from the first wave to the last": len(identity) - 1},
    )


def mixed_model(sample: Sample) -> Findings:
    """Of each person's mean in each condition."""
    found = _mixed(sample, sample.rows.averaged(), MIXED_MODEL, has_slopes=False)
    return replace(found, warnings=spread_warnings(sample) + sphericity_warnings(sample) + found.warnings)


def trials_model(sample: Sample, has_slopes: bool = True) -> Findings:
    """Of every row, with effects of items if the rows have items."""
    name = TRIALS_MODEL if sample.has_trials else MIXED_MODEL
    items, warnings = _item_effects(sample, has_slopes)
    found = _mixed(sample, sample.rows, name, has_slopes and sample.has_trials, items)
    return replace(found, warnings=found.warnings + warnings)


def _item_effects(sample: Sample, has_slopes: bool) -> tuple[dict[str, Indices], list[str]]:
    """(1 | item), and (1 | item:a) for each factor under whose levels the same items recur."""
    rows, warnings = sample.rows, list[str]()
    if rows.items is None:
        return {}, warnings
    found = {"item": rows.items}
    cells = sample.groups[rows.people] * sample.values.shape[1] + rows.conditions
    levels = np.unravel_index(cells, [len(own) for own in sample.factors.values()] or [1])
    for factor, own in zip(sample.factors if has_slopes else (), levels, strict=False):
        pairs, codes = np.unique(rows.items * (own.max() + 1) + own, return_inverse=True)
        if not rows.items.max() + 3 < len(pairs) < len(codes) / 1.2:
            continue
        if len(pairs) + sum(each.max() + 1 for each in found.values()) <= _MOST_ITEM_EFFECTS:
            found[f"item × {factor}"] = codes
        else:
            warnings.append(f"There are too many items to let the effect of {factor} vary between them.")
    return found, warnings


def _mixed(
    sample: Sample, rows: Rows, method: str, has_slopes: bool, items: Mapping[str, Indices] = {}
) -> Findings:
    matrix = _fits.design_matrix(sample, rows)
    estimates, residuals = least_squares(sample, matrix, rows)
    effects, unit = _with_trend(_person_effects(sample.within, has_slopes), sample), float(residuals.std())
    # With one row each, people cannot be told from the residual, and only items are left.
    z = effects.columns[rows.conditions] * (len(rows.values) > sample.n or rows.items is None)
    # Fitting standardised residuals makes the optimiser's tolerances free of the unit.
    reml = fit_reml(matrix.x, residuals / unit, rows.people, z, effects.basis, list(items.values()))
    estimates = estimates + unit * reml.estimates
    variances = {name: reml.person_covariance[at, at] for name, at in effects.names.items() if z.any()}
    variances |= dict(zip(items, reml.item_variances, strict=True))
    variances["residual"] = reml.residual_variance
    trials = len(rows.values) / sample.observed.sum()
    spread = effects.columns @ reml.person_covariance @ effects.columns.T * z.any()
    spread = unit**2 * (spread + reml.residual_variance / trials * np.eye(len(spread)))
    size = standardiser(sample, spread + _explained(matrix, rows, estimates))
    fit = Fit(method, estimates, unit**2 * reml.covariance, reml.satterthwaite_df, size, unit=unit)
    scaled = {name: float(unit**2 * value) for name, value in variances.items()}
    found = _fits.findings(sample, matrix, fit, _partial_eta_squared, scaled)
    if reml.singular and z.any():
        found.warnings.append(
            "A variance was estimated at zero, or a correlation at 1 (a singular fit). The tests stand, "
            "unless the conditions compete, so that more in one is less in another: then p can be too small."
        )
    return found
