"""How far coders agree on whether each code applies to a comment."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from analysis import stats

Decisions = Mapping[int, Mapping[int, bool]]
"""For each comment, what each of its coders decided."""


@dataclass(frozen=True)
class Agreement:
    name: str
    comments: int
    alpha: float | stats.NotEstimable
    kappas: dict[str, stats.Kappa | stats.NotEstimable]
    """For each pair of coders who have read the same comments."""


def of_codes(codes: Mapping[str, Decisions], coders: Mapping[int, str]) -> list[Agreement]:
    """Return the agreement on each code, and then on all decisions together."""
    tables = [
        (name, pd.DataFrame(list(decisions.values()), index=list(decisions), dtype=float))
        for name, decisions in codes.items()
        if decisions
    ]
    # A code that nobody gave would add agreement that took no judgement.
    if len(used := [table for _, table in tables if table.eq(1).any(axis=None)]) > 1:
        tables.append(("All used codes together", pd.concat(used)))
    return [
        Agreement(
            name,
            table.index.nunique(),
            stats.krippendorff_alpha(table),
            {
                f"{coders[first]} and {coders[second]}": stats.cohen_kappa(table[[first, second]])
                for first, second in combinations(sorted(table), 2)
                if len(table[[first, second]].dropna())
            },
        )
        for name, table in tables
    ]
