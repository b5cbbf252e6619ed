"""Times of which some were cut off, one for each person: Kaplan-Meier, log-rank and Cox."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from . import _fits
from ._findings import Difference, Finding, Findings, Fit, NotEstimableError, chi_square_test, pairs_of
from ._intervals import Z
from ._results import NotEstimable, Survival, Test
from ._sample import Sample, cross
from ._scales import Floats, Indices

LOG_RANK = "Log-rank test"
COX = "Cox model (Efron ties)"

Flags = NDArray[np.bool_]


def _data(sample: Sample) -> tuple[Floats, Flags, Indices]:
    rows = sample.rows
    finished = np.ones(sample.n, dtype=bool) if rows.finished is None else rows.finished
    # Undoing the logarithm leaves rounding error in the last digits.
    return (
        np.array([float(f"{time:.13g}") for time in np.exp(rows.values)]),
        finished,
        sample.groups[rows.people],
    )


def _counts(times: Floats, finished: Flags, moments: Floats) -> tuple[Floats, Floats]:
    """How many were still at work at each moment, and how many finished then."""
    at_risk = len(times) - np.searchsorted(np.sort(times), moments)
    events = np.bincount(np.searchsorted(moments, times[finished]), minlength=len(moments))
    return at_risk.astype(float), events.astype(float)


def curves(sample: Sample) -> list[Survival]:
    times, finished, groups = _data(sample)
    return [
        _curve(levels, times[groups == group], finished[groups == group])
        for group, levels in enumerate(cross(sample.between))
        if (groups == group).any()
    ]


def _curve(levels: dict[str, str], times: Floats, finished: Flags) -> Survival:
    moments = np.unique(times[finished])
    at_risk, events = _counts(times, finished, moments)
    shares = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = np.sqrt(np.cumsum(events / (at_risk * (at_risk - events))))
        low, high = (
            np.where(shares > 0, shares ** np.exp(sign * Z * relative / -np.log(shares)), np.nan)
            for sign in (1, -1)
        )
        errors = np.nan_to_num(shares * relative)

    def median(curve: Floats) -> float | None:
        """Where the curve rests on a half, the middle of that stretch."""
        reached, passed = moments[curve <= 0.5 + 1e-9], moments[curve < 0.5 - 1e-9]
        return float(reached[0] + (passed[0] if len(passed) else times.max())) / 2 if len(reached) else None

    return Survival(
        levels,
        len(times),
        int(finished.sum()),
        median(shares),
        median(low),
        median(high),
        float(times.max()),
        moments.tolist(),
        shares.tolist(),
        errors.tolist(),
    )


def _log_rank(times: Floats, finished: Flags, groups: Indices) -> Test | NotEstimable:
    moments = np.unique(times[finished])
    each = np.array([_counts(times[groups == g], finished[groups == g], moments) for g in np.unique(groups)])
    at_risk, events = each.sum(axis=0)
    shares, weights = each[:, 0] / at_risk, events * (at_risk - events) / np.maximum(at_risk - 1, 1)
    excess = (each[:, 1] - shares * events).sum(axis=1)
    covariance = np.diag(shares @ weights) - (shares * weights) @ shares.T
    if (df := int((np.linalg.eigvalsh(covariance) > 1e-9).sum())) == 0:
        return NotEstimable("nobody finished while several groups were still at work")
    statistic = excess @ np.linalg.pinv(covariance, rcond=1e-10, hermitian=True) @ excess
    return chi_square_test(LOG_RANK, "chi-square", statistic, df)


def log_rank(sample: Sample) -> Findings:
    """One factor. Every p is a log-rank test's, and the hazard ratios come from one Cox model."""
    (term, levels), (times, finished, groups) = (tuple(sample.factors), sample.group_count), _data(sample)
    test = _log_rank(times, finished, groups)
    try:
        found = cox(sample)
    except NotEstimableError as error:
        return Findings(
            {term: Finding(test)}, [f"The hazard ratio is not estimable, because {error}."], has_pairs=False
        )
    differences: dict[tuple[int, int], Difference] = {}
    for pair in pairs_of(range(levels)):
        both = np.isin(groups, pair)
        own = _log_rank(times[both], finished[both], groups[both])
        ratio = found.terms[term].differences.get(pair)
        if ratio and isinstance(own, Test):
            differences[pair] = replace(ratio, test=own)
    return replace(found, terms={term: Finding(test, found.terms[term].effect_size, differences)})


def cox(sample: Sample) -> Findings:
    """Wald tests. The first cell is the baseline, at zero."""
    matrix, (times, finished, _) = _fits.design_matrix(sample, sample.rows), _data(sample)
    estimates, covariance = _partial_likelihood(matrix.x[:, 1:], times, finished)
    fit = Fit(
        COX,
        np.append(0.0, estimates),
        linalg.block_diag(0.0, covariance),
        lambda _: math.inf,
        scale="hazard ratio",
    )
    return _fits.findings(sample, matrix, fit)


def _partial_likelihood(x: Floats, times: Floats, finished: Flags) -> tuple[Floats, Floats]:
    """Newton's method. The l-th of d who finish together sees the others' risk shrunk by l/d.

    statsmodels' PHReg loops over the times in Python, and fails silently where a group never finishes.
    """
    if not finished.any():
        raise NotEstimableError("nobody finished")
    _fits.require_room(len(x) * (x.shape[1] + 1) ** 2)
    moments, ties = np.unique(times[finished], return_counts=True)
    last = np.searchsorted(moments, times, side="right")  # how many moments each person was at risk for
    moment = np.repeat(np.arange(len(moments)), ties)
    gone = (np.arange(len(moment)) - (np.cumsum(ties) - ties)[moment]) / ties[moment]
    ones, estimates = np.column_stack([np.ones(len(x)), x]), np.zeros(x.shape[1])
    for _ in range(50):
        terms = np.exp(x @ estimates)[:, None, None] * ones[:, :, None] * ones[:, None, :]
        leaving, tied = np.zeros((2, len(moments) + 1, *terms.shape[1:]))
        np.add.at(leaving, last, terms)
        np.add.at(tied, last[finished], terms[finished])
        sums = np.cumsum(leaving[::-1], axis=0)[::-1][1:][moment] - gone[:, None, None] * tied[1:][moment]
        sums /= sums[:, :1, :1].copy()
        means = sums[:, 0, 1:]
        information = sums[:, 1:, 1:].sum(axis=0) - means.T @ means
        if np.linalg.eigvalsh(information).min() < 1e-3:
            break
        covariance = np.linalg.inv(information)
        step = covariance @ (x[finished].sum(axis=0) - means.sum(axis=0))
        if np.abs(step).max() < 1e-8:
            return estimates, covariance
        estimates = estimates + step / max(np.abs(step).max(), 1)
    raise NotEstimableError("in one condition nobody finished, or everyone before all the others")
