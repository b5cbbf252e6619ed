"""Comparing choices and rankings across the conditions of a design, with the participant as the unit."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import contingency

from analysis.stats.comparison.compare import compare
from analysis.stats.data.reading import Roles, read_sample, require_columns
from analysis.stats.data.sample import Sample
from analysis.stats.data.scales import Floats, is_zero_or_one
from analysis.stats.descriptive.association import independence
from analysis.stats.inference.findings import Term, terms_of
from analysis.stats.inference.permutation import PERMUTATION, permutation_test
from analysis.stats.one_factor.freeman_halton import freeman_halton
from analysis.stats.results import Comparison, Effect, EffectSize, NotEstimable, Summary, Test

AnswerKind = Literal["category", "several", "ranking"]

_FEWEST_EXPECTED = 5


def option_values(answers: pd.Series, kind: AnswerKind, options: Sequence[str]) -> pd.DataFrame:
    """Return a column for each option: its place in a ranking, or else 1 if it was chosen and 0 if not.

    An answer is an option, or a list of them. A missing answer gives a row of NaN.
    """

    def row(answer: object) -> list[float]:
        if not isinstance(answer, str | list | tuple):
            return [np.nan] * len(options)
        given = [answer] if isinstance(answer, str) else list(answer)
        if kind != "ranking":
            return [float(option in given) for option in options]
        if sorted(given) != sorted(options):
            raise ValueError(f"the ranking {given!r} does not hold each option once")
        return [given.index(option) + 1 for option in options]

    return pd.DataFrame(list(map(row, answers)), answers.index, list(options), dtype=float)


def compare_choices(
    table: pd.DataFrame,
    *,
    kind: AnswerKind,
    options: Sequence[str],
    between: Mapping[str, Sequence[str]] = {},
    within: Mapping[str, Sequence[str]] = {},
    covariates: Sequence[str] = (),
    period: str | None = None,
) -> Comparison:
    """Test whether the answers to a single choice, a multiple choice or a ranking depend on each factor.

    `table` is as for `compare`, but its "value" is an option or a list of options. Each effect has one test
    of all the options together, and no levels or contrasts.
    """
    require_columns(table, ["value"])
    values = option_values(table["value"], kind, options)
    roles = Roles(covariates, period=period)
    # Reading the rows' numbers as the outcome tells which rows the design can use.
    numbered = np.where(values.notna().all(axis=1), np.arange(len(table)), np.nan)
    whole, warnings = read_sample(table.assign(value=numbered), "number", between, within, roles)
    sample = whole.testable()
    rows = values.to_numpy()[sample.rows.values.astype(int)]
    rows = rows[:, (rows != rows[:1]).any(axis=0)]
    effects = [Effect(list(term), *_test(sample, rows, term), [], []) for term in terms_of(whole.factors)]
    method = next((each.test.method for each in effects if isinstance(each.test, Test)), PERMUTATION)
    reason = "Each participant gave one answer, so the answers are counted in a table."
    if method == PERMUTATION:
        reason = (
            "Conditions are shuffled between whole participants, or within each for a within factor, "
            "so the test holds for rare options and for several answers from one person."
        )
    if sample.rows.adjustments:
        reason += f" It is adjusted for {' and '.join(sample.rows.adjustments)}."
    return Comparison(
        kind="binary" if is_zero_or_one(rows) else "number",
        n=sample.n,
        method=method,
        reason=reason,
        overall=Summary(sample.n, None, None, None),
        cells=[],
        effects=effects,
        warnings=warnings,
    )


def _test(sample: Sample, rows: Floats, term: Term) -> tuple[Test | NotEstimable, EffectSize | None]:
    if untested := [factor for factor in term if factor not in sample.factors]:
        return NotEstimable(f"fewer than two levels of {untested[0]} have data"), None
    if not rows.size:
        return NotEstimable("everyone gave the same answer"), None
    is_plain = sample.is_simple and not sample.has_trials and not sample.rows.adjustments
    if is_plain and is_zero_or_one(rows):
        is_single = bool((rows.sum(axis=1) == 1).all())
        is_yes_or_no = rows.shape[1] == 1 or (is_single and rows.shape[1] == 2)
        if is_yes_or_no and len(sample.factors[term[0]]) == 2:
            return _two_by_two(sample, rows[:, -1]), None
        if is_single and sample.between and (counted := _contingency(sample, rows)):
            return counted
    means = _means(sample, _adjusted(sample, rows))
    return permutation_test(means, sample.groups, sample.between, sample.within, term), None


def _two_by_two(sample: Sample, chosen: Floats) -> Test | NotEstimable:
    """Return the exact test of a yes or no at two levels, which is Fisher's or McNemar's."""
    levels = sample.cells_of(sample.rows).astype(str)
    table = pd.DataFrame({"participant": sample.rows.people, "level": levels, "value": chosen})
    design = {"level": ["0", "1"]}
    between, within = (design, {}) if sample.between else ({}, design)
    return compare(table, kind="binary", between=between, within=within, checks=False).effects[0].test


def _contingency(sample: Sample, rows: Floats) -> tuple[Test, EffectSize] | None:
    """Return Pearson's test of one choice from each person, or an exact test if the table is sparse."""
    groups, chosen = sample.groups[sample.rows.people], rows.argmax(axis=1)
    association = independence(pd.Series(groups), pd.Series(chosen))
    if isinstance(association, NotEstimable):
        return None
    counts = pd.crosstab(groups, chosen).to_numpy()
    if min(counts.shape) == 2 and contingency.expected_freq(counts).min() < _FEWEST_EXPECTED:
        two_rows = counts if len(counts) == 2 else counts.T
        return freeman_halton(two_rows[0], two_rows.sum(axis=0)), association.size
    return association.test, association.size


def _adjusted(sample: Sample, rows: Floats) -> Floats:
    """Take out what the covariates and the period explain. The fit ignores the conditions, as it must."""
    if not sample.rows.adjustments:
        return rows
    columns = np.hstack([each.columns for each in sample.rows.adjustments.values()])
    return rows - columns @ np.linalg.lstsq(columns, rows, rcond=None)[0]


def _means(sample: Sample, rows: Floats) -> Floats:
    """Return each person's mean in each within condition, for each option."""
    places = (sample.rows.people, sample.rows.conditions)
    sums, counts = np.zeros((*sample.values.shape, rows.shape[1])), np.zeros(sample.values.shape)
    np.add.at(sums, places, rows)
    np.add.at(counts, places, 1)
    return sums / np.where(counts, counts, np.nan)[:, :, None]


def compare_options(table: pd.DataFrame, *, kind: AnswerKind, options: Sequence[str]) -> Test | NotEstimable:
    """Test whether people favour some options over others, where no factor varies.

    It is the exact counterpart of Friedman's test for a ranking, of Cochran's for a multiple choice, and of
    the chi-square test of equal shares for a single choice.
    """
    require_columns(table, ["participant", "value"])
    values = option_values(table["value"], kind, options).groupby(table["participant"]).mean().dropna()
    if len(values) < 2:
        return NotEstimable("fewer than two people answered")
    groups = np.zeros(len(values), dtype=np.intp)
    return permutation_test(values.to_numpy()[:, :, None], groups, {}, {"option": list(options)}, ("option",))
