"""A study's measures as tables for the statistics."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import pandas as pd

from analysis import stats
from analysis.data.design import Design, level_column
from analysis.data.frames import Frames
from analysis.results.variables import Variable
from studies.protocol.analysis_plan import Analysis
from studies.protocol.document import Factor
from studies.protocol.measures import Measure
from studies.protocol.plan_names import WAVE_FACTOR

# A space keeps these apart from every key.
PERIOD, _ITEM, _EVENT = "the order", "the item", "finished in time"


class Variables:
    """Turns a study's measures into variables, with the factors and covariates that apply to each."""

    def __init__(self, design: Design, frames: Frames, plan: Analysis) -> None:
        self.design, self.frames, self.plan = design, frames, plan
        self.measures = design.measures | {name: each.measure for name, each in design.series.items()}

    @cached_property
    def _titles(self) -> Counter[str]:
        return Counter(measure.title for measure in self.design.measures.values() if measure.is_comparable)

    def title(self, measure: Measure) -> str:
        is_unclear = self._titles[measure.title] > 1 or measure.table == "tasks"
        has_step = measure.step in self.design.headings
        return f"{measure.title} ({measure.step})" if is_unclear and has_step else measure.title

    @cached_property
    def _traits(self) -> dict[str, pd.Series]:
        """Each covariate's value for each tester."""
        traits = {}
        for measure in filter(None, map(self.design.measures.get, self.plan.covariates)):
            values = self.frames.rows(measure).groupby("participant")["value"].first()
            traits[measure.full_name] = values if measure.kind == "category" else values.astype(float)
        return traits

    def rows(self, measure: Measure) -> pd.DataFrame:
        if series := self.design.series.get(measure.full_name):
            return pd.concat([self.frames.rows(each) for each in series.by_wave.values()], ignore_index=True)
        return self.frames.rows(measure)

    def read(self, measure: Measure) -> Variable:
        rows, series = self.rows(measure), self.design.series.get(measure.full_name)
        factors = self.design.factors_at(next(iter(series.by_wave.values())).step if series else measure.step)
        between, within = (
            _levels([f for f in factors if f.design == kind]) for kind in ("between", "within")
        )
        columns = {key: rows[level_column(key)] for key in [*between, *within]}
        columns |= {"participant": rows["participant"], "value": rows["value"].astype(float)}
        roles: dict[str, Any] = {}
        if within:
            columns[PERIOD] = rows["period"].astype(float)
            if self.plan.adjust_for_order:
                roles["period"] = PERIOD
        if series:
            waves = {each.step: str(wave) for wave, each in series.by_wave.items()}
            within[WAVE_FACTOR], columns[WAVE_FACTOR] = list(waves.values()), rows["step"].map(waves)
            roles["waves"] = WAVE_FACTOR
        if measure.table != "tasks" and rows["item"].notna().any():
            columns[_ITEM], roles["item"] = rows["item"], _ITEM
        if measure.name in ("seconds", "active_seconds") and measure.table == "tasks":
            columns |= _cut_off(rows, columns["value"], is_once=not within)
            if _EVENT in columns:
                roles["event"] = _EVENT
        if between or within:
            traits = {
                name: values for name, values in self._traits.items() if not self._overlaps(name, measure)
            }
            columns |= {name: rows["participant"].map(values) for name, values in traits.items()}
            if traits:
                roles["covariates"] = list(traits)
        if measure.given:
            columns[f"is {measure.given}"] = rows[measure.given]
        kind = cast(stats.Kind, "ordinal" if measure.is_ordinal else measure.kind)
        return Variable(self.title(measure), measure, kind, pd.DataFrame(columns), between, within, roles)

    def _overlaps(self, covariate: str, measure: Measure) -> bool:
        """Return whether the covariate is the measure itself, which must not be adjusted for."""
        series = self.design.series.get(measure.full_name)
        return any(each.full_name == covariate for each in (series.by_wave.values() if series else [measure]))

    def when_given(self, variable: Variable) -> Variable | None:
        """Keep the rows that meet its condition, such as being solvable. Return None if all do."""
        flags = variable.rows.get(f"is {variable.measure.given}")
        if flags is None or flags.dropna().all():
            return None
        return replace(variable, rows=variable.rows[flags.eq(True)])


def _levels(factors: list[Factor]) -> dict[str, list[str]]:
    return {
        factor.key: [level.key for level in factor.levels] for factor in factors if len(factor.levels) > 1
    }


def _cut_off(rows: pd.DataFrame, times: pd.Series, is_once: bool) -> dict[str, pd.Series]:
    """Return the columns of a survival analysis, if any attempt was cut off.

    Giving up is failure, not censoring, so such a tester never finishes.
    """
    timed_out, gave_up = rows["outcome"].eq("timed_out"), rows["outcome"].eq("gave_up")
    if not (timed_out | gave_up if is_once else timed_out).any():
        return {}
    if not is_once:
        return {_EVENT: (~timed_out).astype(float)}
    limits = rows["time_limit_seconds"].astype(float).fillna(times.max())
    return {
        _EVENT: (~timed_out & ~gave_up).astype(float),
        "value": times.mask(gave_up & times.notna(), limits),
    }
