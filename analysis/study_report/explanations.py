"""Why a condition worked: mediation, and what was measured against what was perceived."""

from collections.abc import Iterator

import pandas as pd

from analysis import stats
from analysis.data.design import level_column
from analysis.results import measurement, variables
from analysis.results.result_types import Explanation, Perception
from analysis.study_report.plans import Plans
from analysis.study_report.study_variables import Variables
from studies.protocol.analysis_plan import MediationModel
from studies.protocol.measures import Measure

# By the keys of the library's constructs, which a study's own may share.
_ACCURACY = ("precision", "ndcg", "mean_rating", "correct")
_MEASURED = {
    "novelty": ("novelty",),
    "diversity": ("diversity",),
    "serendipity": ("unexpectedness", "serendipity"),
    "perceived_accuracy": _ACCURACY,
    "accuracy": _ACCURACY,
}
_PERCEPTIONS = (*_MEASURED, "trust", "transparency", "control", "choice_difficulty")


def mediations(data: Variables, plans: Plans) -> list[Explanation]:
    """Fit the plan's mediation models, or the usual ones if it has none."""
    planned = plans.registered.mediation
    models = [*planned, *(each for each in plans.newest.mediation if each not in planned)]
    fitted = []
    for model in models or _usual_models(data):
        if all(name in data.measures for name in (model.outcome, *model.through)):
            outcome, *mediators = (data.read(data.measures[name]) for name in (model.outcome, *model.through))
            if all(model.factor in each.between | each.within for each in (outcome, *mediators)):
                seed = plans.registered.seed
                fitted.append(variables.explain(model.factor, mediators, outcome, model in planned, seed))
    return fitted


def _usual_models(data: Variables) -> Iterator[MediationModel]:
    """Yield a model from each factor, through the perceptions asked beside it, to satisfaction."""
    design = data.design
    scores = [each for each in measurement.constructs(design) if each.is_comparable]
    for outcome in (each for each in scores if each.name == "satisfaction"):
        beside = [each for each in scores if each.name in _PERCEPTIONS and _is_beside(data, each, outcome)]
        for factor in data.factors_of(outcome):
            if through := [each.full_name for each in beside if factor in data.factors_of(each)]:
                yield MediationModel(
                    key="usual", factor=factor.key, through=through, outcome=outcome.full_name
                )


def _is_beside(data: Variables, one: Measure, other: Measure) -> bool:
    """Return whether two measures were taken in the same wave and under the same conditions."""
    design = data.design
    steps = (one.step, other.step)
    return (
        design.screening_steps.isdisjoint(steps)
        and design.covers(one, other)
        and (
            design.waves[one.step] == design.waves[other.step]
            and design.within(one.step) == design.within(other.step)
        )
    )


def perceptions(data: Variables) -> list[Perception]:
    """Correlate each construct with the lists that came before it under the same conditions."""
    design, correlations = data.design, []
    order = list(design.headings)
    for felt in measurement.constructs(design):
        names = _MEASURED.get(felt.name.removesuffix("_versus"), ())
        if felt.kind == "versus":
            pairs = [
                (name, _side_by_side(data, felt, name))
                for name in names
                if f"{felt.step}.a_{name}" in design.measures
            ]
        else:
            pairs = [
                (data.title(each), _joined(data, felt, each))
                for each in design.measures.values()
                if each.table == "tasks" and each.name in names and _is_beside(data, each, felt)
                if order.index(each.step) < order.index(felt.step)
            ]
        for title, table in pairs:
            title = f"Measured {title}, list B minus list A" if felt.kind == "versus" else title
            within = (
                stats.correlate(table, "felt", "measured", within=True) if design.within(felt.step) else None
            )
            correlations.append(
                Perception(data.title(felt), title, stats.correlate(table, "felt", "measured"), within)
            )
    return correlations


def _means(data: Variables, measure: Measure) -> pd.Series:
    rows = data.rows(measure)
    keys = ["participant", *(level_column(f.key) for f in data.design.within(measure.step))]
    return rows["value"].astype(float).groupby([rows[key] for key in keys]).mean()


def _joined(data: Variables, felt: Measure, measured: Measure) -> pd.DataFrame:
    return pd.DataFrame({"felt": _means(data, felt), "measured": _means(data, measured)}).reset_index()


def _side_by_side(data: Variables, felt: Measure, name: str) -> pd.DataFrame:
    first, second = (_means(data, data.measures[f"{felt.step}.{side}_{name}"]) for side in "ab")
    return pd.DataFrame({"felt": _means(data, felt), "measured": second - first}).reset_index()
