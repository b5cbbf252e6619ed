"""Models of every row, for a caller who wants to choose the model themselves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from . import _gee, _linear_models
from ._choice import with_usable_items
from ._findings import Findings, NotEstimableError
from ._reading import Roles, read_sample
from ._results import Check, Kind, Model, NotEstimable
from ._sample import Sample, as_factors


@dataclass(frozen=True)
class Regression:
    """A model, with the type III test of each term, covariate and the period."""

    model: Model
    tests: list[Check]
    warnings: list[str]


def mixed_model(
    table: pd.DataFrame,
    *,
    between: Mapping[str, Sequence[str]] = {},
    within: Mapping[str, Sequence[str]] = {},
    covariates: Sequence[str] = (),
    item: str | None = None,
    period: str | None = None,
    slopes: bool = True,
) -> Regression | NotEstimable:
    """A linear mixed model by REML, with Satterthwaite's df. The arguments are those of `compare`.

    Without `slopes`, people and items have only intercepts, which can make p too small.
    """
    roles = Roles(covariates, item, period)
    return _fitted(table, "number", between, within, roles, lambda s: _linear_models.trials_model(s, slopes))


def gee(
    table: pd.DataFrame,
    *,
    between: Mapping[str, Sequence[str]] = {},
    within: Mapping[str, Sequence[str]] = {},
    covariates: Sequence[str] = (),
    period: str | None = None,
    exchangeable: bool = False,
    bias_reduced: bool = True,
) -> Regression | NotEstimable:
    """Logistic GEE, with an independent or exchangeable working correlation.

    Without `bias_reduced`, it uses the plain sandwich and z, whose p is too small in small samples.
    """
    method = _gee.GEE if bias_reduced else "Logistic GEE (plain sandwich)"

    def run(sample: Sample) -> Findings:
        return _gee.logistic(sample, sample.rows, method, bias_reduced, exchangeable)

    return _fitted(table, "binary", between, within, Roles(covariates, period=period), run)


def _fitted(
    table: pd.DataFrame,
    kind: Kind,
    between: Mapping[str, Sequence[str]],
    within: Mapping[str, Sequence[str]],
    roles: Roles,
    run: Callable[[Sample], Findings],
) -> Regression | NotEstimable:
    sample, warnings = read_sample(table, kind, as_factors(between), as_factors(within), roles)
    if not sample.n:
        return NotEstimable("nobody has a value")
    tested, about_items = with_usable_items(sample.testable())
    try:
        found = run(tested)
    except NotEstimableError as error:
        return NotEstimable(str(error))
    assert found.model is not None
    tests = [Check(list(term), found.model.method, each.test) for term, each in found.terms.items()]
    return Regression(found.model, tests + found.adjustments, warnings + about_items + found.warnings)
