"""From a long table to one value per participant and condition."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _scales
from ._results import Kind
from ._scales import Floats

Factors = dict[str, list[str]]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Sample:
    """One row a person and one column a within condition, on the analysis scale, NaN where missing.

    Groups number the cross of the between factors and columns the cross of the within factors, the last
    factor changing fastest. Everyone has at least one value.
    """

    between: Factors
    within: Factors
    groups: Indices
    values: Floats

    @property
    def factors(self) -> Factors:
        return self.between | self.within

    @property
    def n(self) -> int:
        return len(self.values)

    @property
    def group_count(self) -> int:
        return _size(self.between)

    @property
    def observed(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    def by_group(self) -> list[Floats]:
        return [self.values[self.groups == group] for group in range(self.group_count)]

    def cell_sizes(self) -> Indices:
        """People per group (rows) and within condition (columns)."""
        return np.array([(~np.isnan(block)).sum(axis=0) for block in self.by_group()])

    def cell_means(self) -> Floats:
        """Laid out like `cell_sizes`. No cell may be empty."""
        return np.array([np.nanmean(block, axis=0) for block in self.by_group()])

    def scores(self, levels: Mapping[str, str]) -> Floats:
        """Each person's mean over the conditions that match `levels`, for those who have one."""
        wanted = {factor: [level] for factor, level in levels.items()}
        block = self.values[_matches(self.between, wanted)[self.groups]][:, _matches(self.within, wanted)]
        return np.nanmean(block[~np.isnan(block).all(axis=1)], axis=1)

    def people_at(self, factor: str, levels: Sequence[str]) -> int:
        wanted = {factor: levels}
        rows = _matches(self.between, wanted)[self.groups]
        return int(self.observed[rows][:, _matches(self.within, wanted)].any(axis=1).sum())

    def testable(self) -> "Sample":
        """The same data without empty levels, and then without factors that have one level left."""
        kept = {
            factor: [level for level in levels if self.people_at(factor, [level])]
            for factor, levels in self.factors.items()
        }
        new_groups = np.cumsum(_matches(self.between, kept)) - 1
        return Sample(
            between={factor: kept[factor] for factor in self.between if len(kept[factor]) > 1},
            within={factor: kept[factor] for factor in self.within if len(kept[factor]) > 1},
            groups=new_groups[self.groups],
            values=self.values[:, _matches(self.within, kept)],
        )


def cross(factors: Factors) -> list[dict[str, str]]:
    """Every combination of levels, the last factor changing fastest."""
    return [dict(zip(factors, levels, strict=True)) for levels in itertools.product(*factors.values())]


def read_sample(
    table: pd.DataFrame, kind: Kind, between: Factors, within: Factors
) -> tuple[Sample, list[str]]:
    """The sample, and a warning for each sort of row that had a value but could not be used."""
    _check_design(table, between, within)
    values = table["value"].astype("Float64").to_numpy(dtype=float, na_value=np.nan)
    people = pd.factorize(table["participant"])[0]
    groups, columns = _positions(table, between), _positions(table, within)

    keep, warnings = ~np.isnan(values), []

    def leave_out(faulty: NDArray[np.bool_], why: str) -> None:
        if count := int((keep & faulty).sum()):
            warnings.append(f"{count} {'value was' if count == 1 else 'values were'} left out: {why}.")
        keep[faulty] = False

    leave_out(~_scales.is_valid(values, kind), f"not {_scales.VALID_VALUES[kind]}")
    leave_out(people < 0, "no participant")
    leave_out((groups < 0) | (columns < 0), "not in any condition of the design")
    groups_joined = pd.Series(groups[keep]).groupby(people[keep]).nunique()
    leave_out(np.isin(people, groups_joined.index[groups_joined > 1]), "the participant is in several groups")

    _, first_rows, rows = np.unique(people[keep], return_index=True, return_inverse=True)
    totals = np.zeros((len(first_rows), _size(within)))
    counts = np.zeros_like(totals)
    np.add.at(totals, (rows, columns[keep]), _scales.to_analysis_scale(values[keep], kind))
    np.add.at(counts, (rows, columns[keep]), 1)
    means = np.divide(totals, counts, out=np.full_like(totals, np.nan), where=counts > 0)
    return Sample(between, within, groups[keep][first_rows], means), warnings


def _check_design(table: pd.DataFrame, between: Factors, within: Factors) -> None:
    columns = ["participant", "value", *between, *within]
    for column in columns:
        if columns.count(column) > 1:
            raise ValueError(f"the column {column!r} has two roles in the design")
        if column not in table.columns:
            raise ValueError(f"the table has no column {column!r}")
    for factor, levels in (between | within).items():
        if len(set(levels)) < len(levels):
            raise ValueError(f"the factor {factor!r} lists a level twice")


def _positions(table: pd.DataFrame, factors: Factors) -> Indices:
    """Each row's place in the cross of the factors, or -1 where it has a level that is not listed."""
    positions = np.zeros(len(table), dtype=np.intp)
    for factor, levels in factors.items():
        codes = pd.Index(levels, dtype=object).get_indexer(table[factor].astype(str).astype(object))
        known = (positions >= 0) & (codes >= 0) & table[factor].notna().to_numpy()
        positions = np.where(known, positions * len(levels) + codes, -1)
    return positions


def _matches(factors: Factors, wanted: Mapping[str, Sequence[str]]) -> NDArray[np.bool_]:
    matches = np.ones(1, dtype=bool)
    for factor, levels in factors.items():
        allowed = np.array([level in wanted.get(factor, levels) for level in levels], dtype=bool)
        matches = np.outer(matches, allowed).ravel()
    return matches


def _size(factors: Factors) -> int:
    return math.prod(len(levels) for levels in factors.values())
