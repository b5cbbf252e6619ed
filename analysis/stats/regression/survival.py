"""Times of which some were cut off, one for each person: Kaplan-Meier, log-rank and Cox.

The curves are statsmodels'. The rest is computed here:
- `SurvfuncRight.quantile` gives 3 as the median of 1, 2, 3 and 4, where R gives 2.5.
- `survdiff` raises LinAlgError if a group is cut off before anyone finishes.
- `PHReg` takes 100 times as long for 500 people, and returns an estimate for a group that never finishes.
"""

from dataclasses import replace

import numpy as np
from statsmodels.duration.survfunc import SurvfuncRight

from analysis.stats.data.sample import Sample, cross
from analysis.stats.data.scales import Flags, Floats, Indices
from analysis.stats.inference.findings import Finding, Findings, chi_square_test
from analysis.stats.inference.intervals import Z, agreeing
from analysis.stats.regression.design import design_matrix, require_room
from analysis.stats.regression.wald import findings_of, fit_against_first_cell, ratio_difference
from analysis.stats.results import NotEstimable, NotEstimableError, Survival, Test

LOG_RANK = "Log-rank test"
COX = "Cox model (Efron ties)"


def _data(sample: Sample) -> tuple[Floats, Flags, Indices]:
    """Return each person's time, whether they finished, and their group."""
    rows = sample.rows
    finished = np.ones(sample.n, dtype=bool) if rows.finished is None else rows.finished
    # Undoing the logarithm leaves rounding error in the last digits.
    times = np.array([float(f"{time:.13g}") for time in np.exp(rows.values)])
    return times, finished, sample.groups[rows.people]


def _counts(times: Floats, finished: Flags, moments: Floats) -> tuple[Floats, Floats]:
    """Return how many were still at work at each moment, and how many finished then."""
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
    estimate = SurvfuncRight(times, finished)
    moments, shares, errors = estimate.surv_times, estimate.surv_prob, estimate.surv_prob_se
    with np.errstate(divide="ignore", invalid="ignore"):  # a share of zero has NaN as its error and limits
        log_log_margin = Z * errors / shares / -np.log(shares)
        low, high = shares ** np.exp(log_log_margin), shares ** np.exp(-log_log_margin)

    def median(curve: Floats) -> float | None:
        """Return when the curve reaches a half, or if it rests there, the middle of that stretch."""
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
        np.nan_to_num(errors).tolist(),
    )


def _log_rank(times: Floats, finished: Flags, groups: Indices) -> Test | NotEstimable:
    moments = np.unique(times[finished])
    counts = np.array(
        [_counts(times[groups == g], finished[groups == g], moments) for g in np.unique(groups)]
    )
    at_risk, events = counts.sum(axis=0)
    shares, weights = counts[:, 0] / at_risk, events * (at_risk - events) / np.maximum(at_risk - 1, 1)
    excess = (counts[:, 1] - shares * events).sum(axis=1)
    covariance = np.diag(shares @ weights) - (shares * weights) @ shares.T
    if (df := int((np.linalg.eigvalsh(covariance) > 1e-9).sum())) == 0:
        return NotEstimable("nobody finished while several groups were still at work")
    statistic = excess @ np.linalg.pinv(covariance, rcond=1e-10, hermitian=True) @ excess
    return chi_square_test(LOG_RANK, "chi-square", statistic, df)


def log_rank(sample: Sample) -> Findings:
    """Test one factor and its pairs by log-rank tests. The hazard ratios come from one Cox model."""
    times, finished, groups = _data(sample)
    term, test = tuple(sample.factors), _log_rank(times, finished, groups)
    try:
        findings = cox(sample)
    except NotEstimableError as error:
        warning = f"The hazard ratio is not estimable, because {error}."
        return Findings({term: Finding(test)}, [warning], has_pairs=False)
    differences = {}
    for pair, ratio in findings.terms[term].differences.items():
        in_pair = np.isin(groups, pair)
        pair_test = _log_rank(times[in_pair], finished[in_pair], groups[in_pair])
        if isinstance(pair_test, Test):
            differences[pair] = ratio_difference(
                agreeing(ratio.interval, pair_test.p), "hazard ratio", pair_test
            )
    is_one_pair = list(findings.terms[term].differences) == list(differences) == [(0, 1)]
    size = (differences[0, 1] if is_one_pair else findings.terms[term]).effect_size
    return replace(findings, terms={term: Finding(test, size, differences)})


def cox(sample: Sample) -> Findings:
    """Fit a Cox model, and test its terms by Wald tests."""
    matrix, (times, finished, _) = design_matrix(sample, sample.rows), _data(sample)
    estimates, covariance = _partial_likelihood(matrix.x[:, 1:], times, finished)
    return findings_of(sample, matrix, fit_against_first_cell(COX, estimates, covariance, "hazard ratio"))


def _partial_likelihood(x: Floats, times: Floats, finished: Flags) -> tuple[Floats, Floats]:
    """Return β and its covariance, by Newton's method.

    By Efron's rule, the l-th of d who finish together sees the others' risk shrunk by l/d.
    """
    if not finished.any():
        raise NotEstimableError("nobody finished")
    require_room(len(x) * (x.shape[1] + 1) ** 2)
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
