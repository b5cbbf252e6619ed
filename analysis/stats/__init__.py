"""Statistics for user studies: pure functions on tables, with the participant as the unit."""

from ._comparison import compare
from ._multiplicity import holm
from ._reliability import reliability
from ._results import (
    Cell,
    Comparison,
    Contrast,
    Effect,
    EffectSize,
    Interval,
    Kind,
    NotEstimable,
    Reliability,
    Summary,
    Test,
)
from ._summaries import describe

__all__ = [
    "Cell",
    "Comparison",
    "Contrast",
    "Effect",
    "EffectSize",
    "Interval",
    "Kind",
    "NotEstimable",
    "Reliability",
    "Summary",
    "Test",
    "compare",
    "describe",
    "holm",
    "reliability",
]
