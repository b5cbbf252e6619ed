"""Measures of lists and predictions: pure functions, with None for what is undefined.

The names here are public (docs/reference/metrics.md); the modules behind them are not.
"""

from analysis.metrics.prediction import Confusion, RatingErrors, Roc, confusion, rating_errors, roc
from analysis.metrics.runs import ListScores, score_lists

__all__ = [
    "Confusion",
    "ListScores",
    "RatingErrors",
    "Roc",
    "confusion",
    "rating_errors",
    "roc",
    "score_lists",
]
