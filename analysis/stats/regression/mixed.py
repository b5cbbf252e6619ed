"""Linear mixed models: the random effects that a design gets, and the tests of the fitted model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.stats.data.sample import Factors, Rows, Sample, cross
from analysis.stats.data.scales import Floats, Indices
from analysis.stats.inference.effect_sizes import standardiser
from analysis.stats.inference.findings import Findings, Fit, terms_of
from analysis.stats.regression.design import design_matrix
from analysis.stats.regression.linear import explained_variance, least_squares, partial_eta_squared
from analysis.stats.regression.reml import fit_reml
from analysis.stats.regression.wald import findings_of

MIXED_MODEL = "Linear mixed model (REML, Satterthwaite)"
TRIALS_MODEL = "Linear mixed model of trials (REML, Satterthwaite)"
INTERCEPTS_MODEL = "Linear mixed model with intercepts alone (REML, Satterthwaite)"
SINGULAR = (
    "A variance was estimated at zero, or a correlation at 1 (a singular fit). The tests stand, unless the "
    "conditions compete, so that more in one is less in another: then p can be too small."
)

_MOST_CORRELATED = 3
_MOST_ITEM_EFFECTS = 1_000


@dataclass(frozen=True)
class _PersonEffects:
    columns: Floats  # one row for each within condition
    basis: Floats
    names: dict[str, int]
    """Each variance's name, and a column that has it."""


def means_model(sample: Sample) -> Findings:
    """Model each person's mean in each condition."""
    return _fit(sample, sample.rows.averaged(), MIXED_MODEL, has_slopes=False)


def trials_model(sample: Sample, has_slopes: bool = True) -> Findings:
    """Model every row, with random effects of items if the rows have items."""
    name = TRIALS_MODEL if sample.has_trials else MIXED_MODEL
    items, warnings = _item_effects(sample, has_slopes)
    findings = _fit(sample, sample.rows, name, has_slopes and sample.has_trials, items)
    findings.warnings.extend(warnings)
    return findings


def _correlated_slopes(conditions: list[dict[str, str]]) -> _PersonEffects:
    """Return lme4's (1 + a | p), for trials in two or three conditions."""
    identity = np.eye(len(conditions))
    columns = np.column_stack([np.ones(len(identity)), identity[:, 1:]])
    basis = [np.outer(identity[i], identity[j]) for i, j in np.transpose(np.tril_indices(len(identity)))]
    slopes = [f"participant's slope for {' '.join(levels.values())}" for levels in conditions[1:]]
    names = {name: place for place, name in enumerate(["participant", *slopes])}
    return _PersonEffects(columns, np.array(basis), names)


def _person_effects(within: Factors, has_slopes: bool) -> _PersonEffects:
    """Return an intercept, and one per level of each within term; of the highest only if it has trials.

    With within factors a and b that is lme4's (1 | p) + (1 | p:a) + (1 | p:b). The intercept alone would
    take a person's repeats of a, one for each level of b, as independent evidence about a.
    """
    conditions = cross(within)
    if has_slopes and 1 < len(conditions) <= _MOST_CORRELATED:
        return _correlated_slopes(conditions)
    terms = [(), *(terms_of(within) if has_slopes else terms_of(within)[:-1])]
    effects = [(term, levels) for term in terms for levels in cross({name: within[name] for name in term})]
    applies = [[levels.items() <= condition.items() for _, levels in effects] for condition in conditions]
    return _PersonEffects(
        np.array(applies, dtype=float),
        np.array([np.diag([owner == term for owner, _ in effects]) for term in terms], dtype=float),
        {" × ".join(["participant", *term]): place for place, (term, _) in enumerate(effects)},
    )


def _with_trend(effects: _PersonEffects, sample: Sample) -> _PersonEffects:
    """Add (1 + time | p). People change at their own pace, so distant waves differ more than neighbours."""
    waves = sample.waves or ""
    levels = sample.within.get(waves, [])
    if len(levels) < 3 or effects.basis[:, 1:, 0].any():  # correlated slopes already hold a trend
        return effects
    time = [levels.index(condition[waves]) / (len(levels) - 1) - 0.5 for condition in cross(sample.within)]
    identity = np.eye(effects.columns.shape[1] + 1)
    added = [np.outer(identity[-1], identity[0]), np.outer(identity[-1], identity[-1])]
    return _PersonEffects(
        np.column_stack([effects.columns, time]),
        np.concatenate([np.pad(effects.basis, ((0, 0), (0, 1), (0, 1))), added]),
        effects.names | {"participant's change from the first wave to the last": len(identity) - 1},
    )


def _item_effects(sample: Sample, has_slopes: bool) -> tuple[dict[str, Indices], list[str]]:
    """Return (1 | item), and (1 | item:a) for each factor under whose levels the same items recur."""
    items, warnings = sample.rows.items, list[str]()
    if items is None:
        return {}, warnings
    groupings = {"item": items}
    if not (has_slopes and sample.factors):
        return groupings, warnings
    shape = [len(levels) for levels in sample.factors.values()]
    for factor, levels in zip(
        sample.factors, np.unravel_index(sample.cells_of(sample.rows), shape), strict=True
    ):
        pairs, codes = np.unique(items * (levels.max() + 1) + levels, return_inverse=True)
        if not items.max() + 3 < len(pairs) < len(codes) / 1.2:
            continue
        if len(pairs) + sum(each.max() + 1 for each in groupings.values()) <= _MOST_ITEM_EFFECTS:
            groupings[f"item × {factor}"] = codes
        else:
            warnings.append(f"There are too many items to let the effect of {factor} vary between them.")
    return groupings, warnings


def _fit(
    sample: Sample, rows: Rows, method: str, has_slopes: bool, items: Mapping[str, Indices] = {}
) -> Findings:
    matrix = design_matrix(sample, rows)
    estimates, residuals = least_squares(sample, matrix, rows)
    effects, unit = _with_trend(_person_effects(sample.within, has_slopes), sample), float(residuals.std())
    # With one row each, people cannot be told from the residual, and only items are left.
    has_person_effects = len(rows.values) > sample.n or rows.items is None
    columns = effects.columns if has_person_effects else np.zeros_like(effects.columns)
    z = columns[rows.conditions]
    # Fitting standardised residuals makes the optimiser's tolerances free of the unit.
    reml = fit_reml(matrix.x, residuals / unit, rows.people, z, effects.basis, list(items.values()))
    estimates = estimates + unit * reml.estimates

    variances = {
        name: reml.person_covariance[at, at] for name, at in effects.names.items() if has_person_effects
    }
    variances |= dict(zip(items, reml.item_variances, strict=True))
    variances["residual"] = reml.residual_variance
    scaled = {name: float(unit**2 * value) for name, value in variances.items()}

    trials = len(rows.values) / sample.observed.sum()
    spread = columns @ reml.person_covariance @ columns.T
    spread = unit**2 * (spread + reml.residual_variance / trials * np.eye(len(spread)))
    size = standardiser(sample, spread + explained_variance(matrix, rows, estimates))
    fit = Fit(method, estimates, unit**2 * reml.covariance, reml.satterthwaite_df, size, unit=unit)
    findings = findings_of(sample, matrix, fit, partial_eta_squared, scaled)
    if reml.singular and has_person_effects:
        findings.warnings.append(SINGULAR)
    return findings
