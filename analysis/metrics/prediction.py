"""Errors of predicted ratings, and of decisions between relevant and not."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from catalogues.data import Array

_IMBALANCED_FROM = 0.8


def _over(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _columns(actual: ArrayLike, predicted: ArrayLike) -> tuple[Array, Array]:
    first, second = np.asarray(actual, dtype=float), np.asarray(predicted, dtype=float)
    if first.ndim != 1 or first.shape != second.shape:
        raise ValueError("the two sequences must be of the same length")
    if not (np.isfinite(first).all() and np.isfinite(second).all()):
        raise ValueError("every value must be a finite number")
    return first, second


def _yes_or_no(values: Array) -> Array:
    if not np.isin(values, (0, 1)).all():
        raise ValueError("a class must be true or false, or 1 or 0")
    return values == 1


@dataclass(frozen=True)
class RatingErrors:
    n: int
    mae: float | None
    mse: float | None
    rmse: float | None
    r2: float | None
    """1 - MSE / the variance of the actual ratings; undefined if they are all the same."""


def rating_errors(actual: ArrayLike, predicted: ArrayLike) -> RatingErrors:
    given, guessed = _columns(actual, predicted)
    if not len(given):
        return RatingErrors(0, None, None, None, None)
    mse = float(np.mean((guessed - given) ** 2))
    r2 = float(1 - mse / given.var()) if np.ptp(given) else None
    return RatingErrors(len(given), float(np.abs(guessed - given).mean()), mse, math.sqrt(mse), r2)


@dataclass(frozen=True)
class Confusion:
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def rates(self) -> dict[str, float | None]:
        """From 0 to 1. One whose denominator is zero is None."""
        tp, fp, fn, tn = vars(self).values()
        return {
            "accuracy": _over(tp + tn, tp + fp + fn + tn),
            "precision": _over(tp, tp + fp),
            "recall": _over(tp, tp + fn),
            "f1": _over(2 * tp, 2 * tp + fp + fn),
            "false_positive_rate": _over(fp, fp + tn),
            "true_negative_rate": _over(tn, fp + tn),
            "false_negative_rate": _over(fn, tp + fn),
        }

    @property
    def warning(self) -> str | None:
        """If four in five cases are of one class."""
        share = _over(self.true_positives + self.false_negatives, sum(vars(self).values()))
        if share is None or max(share, 1 - share) < _IMBALANCED_FROM:
            return None
        answer = "relevant" if share > 0.5 else "not relevant"
        return (
            f"Accuracy misleads here: always answering “{answer}” would score {max(share, 1 - share):.4f}. "
            "Read precision, recall and AUC."
        )


def confusion(actual: ArrayLike, predicted: ArrayLike) -> Confusion:
    given, guessed = map(_yes_or_no, _columns(actual, predicted))
    return Confusion(
        *(int((row & column).sum()) for row in (guessed, ~guessed) for column in (given, ~given))
    )


@dataclass(frozen=True)
class Roc:
    false_positive_rates: list[float]
    true_positive_rates: list[float]
    auc: float
    """The chance that a relevant case scores above another, with a tie as half."""


def roc(actual: ArrayLike, scores: ArrayLike) -> Roc | None:
    """A point for each distinct score, from the highest down. None unless both classes occur."""
    given, values = _columns(actual, scores)
    is_relevant, levels = _yes_or_no(given), np.unique(-values, return_inverse=True)[1]
    if is_relevant.all() or not is_relevant.any():
        return None
    across, up = (
        np.concatenate([[0], np.bincount(levels, own).cumsum() / own.sum()])
        for own in (~is_relevant, is_relevant)
    )
    return Roc(across.tolist(), up.tolist(), float(np.trapezoid(up, across)))


def false_positive_rates(ranks: Array, candidates: int) -> Array:
    """For each relevant item of one whole ranking, the share of the other items that stand above it."""
    others = candidates - len(ranks)
    return (np.sort(ranks) - np.arange(1, len(ranks) + 1)) / others if others else np.empty(0)
