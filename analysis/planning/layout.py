"""The design behind one planned test, and the method that the report will choose for it.

The choice mirrors `analysis.stats.comparison.choice`, which cannot be imported here because it loads pandas.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

WELCH_T = "Welch t test"
WELCH_ANOVA = "Welch ANOVA"
PAIRED_T = "Paired t test"
GREENHOUSE_GEISSER = "Repeated-measures ANOVA (Greenhouse-Geisser)"
ROBUST = "Robust ANOVA-type F test"
ROBUST_RANKS = "Robust ANOVA-type F test of ranks"
SHARED_ITEMS = "Mixed model with items or robust test, whichever has the larger p"
LOG_RANK = "Log-rank test"
COX = "Cox model (Efron ties)"
FISHER = "Fisher exact test"
CHI_SQUARE = "Pearson chi-square test"
MCNEMAR = "Exact McNemar test"
COCHRAN = "Cochran Q test"
GEE = "Logistic GEE (bias-reduced)"
PERMUTATION = "Permutation test"

KINDS = {
    "number": "A score, number or time",
    "ordinal": "One Likert question",
    "binary": "Yes or no",
    "cut_off": "A time that some do not finish",
    "items": "Answers about items that testers share",
}

_LARGEST_STEP = 50


@dataclass(frozen=True, kw_only=True)
class Layout:
    """One factor's place in a design, and the kind of outcome that it is tested on."""

    design: str = "between"
    levels: int = 2
    weights: tuple[float, ...] = ()
    """Each level's share of the testers, for a between factor. Empty means equal shares."""
    groups: int = 1
    """How many conditions the other between factors make."""
    group_weights: tuple[float, ...] = ()
    repeats: int = 1
    """How many conditions the other within factors make."""
    covariates: int = 0
    adjusts_for_order: bool = False
    kind: str = "number"
    options: int = 2
    """How many there are, if the kind is a study's `category`, `several` or `ranking`."""
    baseline: float | None = None
    """For yes or no, the share at the first level. Without it, the shares lie around a half."""
    correlation: float = 0
    """For yes or no within testers, the correlation of one tester's outcomes."""

    @property
    def is_within(self) -> bool:
        return self.design == "within"

    @property
    def is_binary(self) -> bool:
        return self.kind == "binary" or self.baseline is not None

    @property
    def is_choice(self) -> bool:
        return self.kind in ("category", "several", "ranking")

    @property
    def cells(self) -> int:
        """How many between conditions there are."""
        return self.groups * (1 if self.is_within else self.levels)

    @property
    def shares(self) -> list[list[float]]:
        """Each between condition's share of the testers, by level and group. A within factor has one row."""
        of_levels = (1,) if self.is_within else self.weights or (1,) * self.levels
        of_groups = self.group_weights or (1,) * self.groups
        total = sum(of_levels) * sum(of_groups)
        return [[level * group / total for group in of_groups] for level in of_levels]

    @property
    def is_balanced(self) -> bool:
        return len({share for row in self.shares for share in row}) == 1

    def sizes(self, most: int) -> range:
        """Return the sample sizes up to `most` that give each condition two testers or more.

        They divide among the conditions without a remainder, unless the weights are too odd for that.
        """
        shares = {share for row in self.shares for share in row}
        step = math.lcm(*(Fraction(share).limit_denominator(10**6).denominator for share in shares))
        if step > _LARGEST_STEP and not self.is_balanced:
            step = 1
        return range(step * math.ceil(2 / min(shares) / step - 1e-9), most + 1, step)

    @property
    def method(self) -> str:
        """The name of the report's method, if no tester lacks a value."""
        is_simple = self.groups == self.repeats == 1 and not (self.covariates or self.adjusts_for_order)
        if self.kind == "items":
            return SHARED_ITEMS
        if self.is_choice:
            return CHI_SQUARE if is_simple and self.kind == "category" and not self.is_within else PERMUTATION
        if self.is_binary:
            between, within = (FISHER, MCNEMAR) if self.levels == 2 else (CHI_SQUARE, COCHRAN)
            return (within if self.is_within else between) if is_simple else GEE
        if self.kind == "ordinal" and self.cells > 1:
            return ROBUST_RANKS
        if self.kind == "cut_off" and not self.is_within and self.repeats == 1:
            return LOG_RANK if is_simple else COX
        between, within = (WELCH_T, PAIRED_T) if self.levels == 2 else (WELCH_ANOVA, GREENHOUSE_GEISSER)
        return (within if self.is_within else between) if is_simple else ROBUST

    def effect_of(self, difference: float) -> float:
        """Return the effect size if two levels differ by this d or d_z, and any others lie midway."""
        if self.levels == 2:
            return difference
        return difference / math.sqrt(self.levels - 1 if self.is_within else 2 * self.levels)
