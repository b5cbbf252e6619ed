"""Internal consistency of a set of questions."""

import numpy as np
import pandas as pd
from scipy import stats

from ._intervals import TAIL
from ._results import Interval, NotEstimable, Reliability
from ._scales import Floats, is_constant, is_negligible, is_valid


def reliability(answers: pd.DataFrame) -> Reliability | NotEstimable:
    """Cronbach's alpha for one row a person and one column a question, already reversed where needed.

    alpha = k / (k - 1) × (1 - the sum of the questions' variances / the variance of their sum), and
    Feldt's limits are 1 - (1 - alpha) F(n - 1, (n - 1)(k - 1)). Only people who answered every question
    count. Alpha can be negative. A question without variance still counts in k; its item-rest
    correlation is None.
    """
    scores = answers.astype("Float64").to_numpy(dtype=float, na_value=np.nan)
    scores = scores[is_valid(scores, "number").all(axis=1)]
    n, k = scores.shape
    if k < 2:
        return NotEstimable("there are fewer than two questions")
    if n < 3:
        return NotEstimable("fewer than three people answered every question")
    total = scores.sum(axis=1)
    if is_negligible(total.std(), scores):
        return NotEstimable("everyone has the same total score")
    alpha = min(float(k / (k - 1) * (1 - scores.var(axis=0).sum() / total.var())), 1.0)
    low, high = 1 - (1 - alpha) * stats.f.ppf([1 - TAIL, TAIL], n - 1, (n - 1) * (k - 1))
    item_rest = {
        str(name): _correlation(scores[:, column], np.delete(scores, column, axis=1).sum(axis=1))
        for column, name in enumerate(answers.columns)
    }
    return Reliability(n, Interval(alpha, float(low), float(high)), item_rest)


def _correlation(first: Floats, second: Floats) -> float | None:
    if is_constant(first) or is_constant(second):
        return None
    return float(np.corrcoef(first, second)[0, 1])
