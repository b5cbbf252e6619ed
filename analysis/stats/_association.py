"""How two variables go together, with the participant as the unit."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from ._findings import chi_square_test, exact_test, t_test
from ._intervals import t_interval
from ._reading import complete_rows, require_columns
from ._results import EffectSize, Interval, NotEstimable, Test
from ._scales import is_negligible

_DRAWS = 10_000
_MOST_CELLS = 1_000


@dataclass(frozen=True)
class Association:
    n: int
    size: EffectSize
    test: Test


def correlate(
    table: pd.DataFrame, first: str, second: str, *, within: bool = False
) -> Association | NotEstimable:
    """Pearson's r of each participant's means, with Fisher's interval.

    With `within`, the repeated-measures correlation: of each row's distance from its participant's means.
    """
    require_columns(table, ["participant", first, second])
    people = pd.factorize(table["participant"])[0]
    rows = complete_rows(table[[first, second]].assign(**{" ": np.where(people < 0, np.nan, people)}))
    _, people, counts = np.unique(rows[:, 2], return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(people, column, len(counts)) / counts for column in rows.T[:2]])
    n, df = (
        (int((counts > 1).sum()), len(rows) - len(counts) - 1) if within else (len(counts), len(counts) - 2)
    )
    if df < 2:
        return NotEstimable("too few people have both values" + " more than once" * within)
    offsets = rows[:, :2] - means[people] if within else means - means.mean(axis=0)
    if any(is_negligible(float(own.std()), raw) for own, raw in zip(offsets.T, rows.T, strict=False)):
        return NotEstimable("one of the two does not vary")
    r = float(np.clip(np.corrcoef(offsets[:, 0], offsets[:, 1])[0, 1], -1 + 1e-15, 1 - 1e-15))
    limits: Interval = t_interval(math.atanh(r), 1 / math.sqrt(df - 1), math.inf)
    size = EffectSize("r", r, *(math.tanh(limit or 0.0) for limit in (limits.low, limits.high)))
    method = "Repeated-measures correlation" if within else "Pearson correlation"
    return Association(n, size, t_test(method, r * math.sqrt(df / (1 - r * r)), df))


def independence(first: pd.Series, second: pd.Series) -> Association | NotEstimable:
    """Pearson's chi-square for two categories of each person, with Cramér's V.

    If an expected count is below 5, p comes from random tables with the same margins and a fixed seed.
    """
    known = (first.notna() & second.notna()).to_numpy()
    (rows, row_names), (columns, column_names) = (pd.factorize(each[known]) for each in (first, second))
    shape = len(row_names), len(column_names)
    if min(shape) < 2:
        return NotEstimable("everyone is in the same category")
    if math.prod(shape) > _MOST_CELLS:
        return NotEstimable("there are too many categories")
    counts = np.bincount(rows * shape[1] + columns, minlength=math.prod(shape)).reshape(shape)
    statistic, _, df, expected = stats.chi2_contingency(counts, correction=False)
    test = chi_square_test("Pearson chi-square test", "chi-square", statistic, df)
    if expected.min() < 5:
        tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0).rvs(_DRAWS)
        as_far = (((tables - expected) ** 2 / expected).sum(axis=(1, 2)) >= statistic - 1e-9).sum()
        test = exact_test(f"Chi-square test ({_DRAWS:,} random tables)", (as_far + 1) / (_DRAWS + 1))
    size = EffectSize("Cramér V", math.sqrt(statistic / len(rows) / (min(shape) - 1)), None, None)
    return Association(len(rows), size, test)
