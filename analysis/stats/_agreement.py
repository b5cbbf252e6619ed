"""Agreement between raters."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from ._intervals import t_interval
from ._results import Interval, NotEstimable
from ._scales import clipped

Level = Literal["nominal", "ordinal", "interval"]


@dataclass(frozen=True)
class Kappa:
    """The weighted forms count categories as evenly spaced in their sorted order."""

    n: int
    agreement: float
    kappa: Interval
    se: float
    linear: float
    quadratic: float


def cohen_kappa(ratings: pd.DataFrame) -> Kappa | NotEstimable:
    """For one row an item and a column for each of two raters, from the items that both rated.

    The standard error is Fleiss, Cohen and Everitt's, for large samples.
    """
    if ratings.shape[1] != 2:
        raise ValueError("Cohen's kappa needs exactly two raters")
    codes, categories = pd.factorize(ratings.dropna().to_numpy().ravel(), sort=True)
    n, k = len(codes) // 2, len(categories)
    if k < 2:
        return NotEstimable("the items that both rated have fewer than two categories")
    shares = np.bincount(codes[::2] * k + codes[1::2], minlength=k * k).reshape(k, k) / n
    rows, columns = shares.sum(axis=1), shares.sum(axis=0)
    apart = np.abs(np.subtract.outer(np.arange(k), np.arange(k)))
    kappa, linear, quadratic = (
        float(1 - (each * shares).sum() / (rows @ each @ columns)) for each in (apart > 0, apart, apart**2)
    )
    chance = rows @ columns
    terms = np.eye(k) - np.add.outer(columns, rows) * (1 - kappa)
    se = math.sqrt(max((shares * terms**2).sum() - (kappa - chance * (1 - kappa)) ** 2, 0) / n) / float(
        1 - chance
    )
    limits = clipped(t_interval(kappa, se, math.inf), -1, 1) if se > 1e-7 else Interval(kappa, None, None)
    return Kappa(n, float(np.trace(shares)), limits, se, linear, quadratic)


def krippendorff_alpha(ratings: pd.DataFrame, level: Level = "nominal") -> float | NotEstimable:
    """For one row an item and one column a rater, with NaN where they did not rate it.

    alpha = 1 - observed / expected disagreement, over the items that have two ratings or more.
    """
    if level not in get_args(Level):
        raise ValueError(f"level must be one of {', '.join(get_args(Level))}, not {level!r}")
    paired = ratings[ratings.notna().sum(axis=1) > 1].to_numpy()
    codes, categories = pd.factorize(paired.ravel(), sort=True)
    if len(categories) < 2:
        return NotEstimable("the items that several rated have fewer than two categories")
    counts = np.zeros((len(paired), len(categories)))
    np.add.at(counts, (np.flatnonzero(codes >= 0) // paired.shape[1], codes[codes >= 0]), 1)
    totals, distances = counts.sum(axis=0), 1 - np.eye(len(categories))
    if level != "nominal":
        places = np.cumsum(totals) - totals / 2 if level == "ordinal" else np.asarray(categories, dtype=float)
        distances = np.subtract.outer(places, places) ** 2
    observed = ((counts @ distances * counts).sum(axis=1) / (counts.sum(axis=1) - 1)).sum()
    return float(1 - observed * (totals.sum() - 1) / (totals @ distances @ totals))
