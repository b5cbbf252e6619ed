"""Comparing a study's conditions on its choices and rankings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from analysis import stats
from analysis.data.design import options_by_version
from analysis.results.result_types import ALPHA, OPTION_FACTOR, Choice, OptionEffect
from analysis.results.variables import Variable, holm_of
from analysis.stats.comparison.categorical import (
    AnswerKind,
    compare_choices,
    compare_options,
    option_values,
)
from analysis.study_report.plans import Plans
from analysis.study_report.study_variables import Variables
from studies.protocol.measures import Measure

_MOST_OPTIONS_IN_PAIRS = 8


def analyse(data: Variables, plans: Plans) -> list[Choice]:
    """Test the choices and rankings that a plan names, in its order, and then the exploratory ones."""
    usable = {name: measure for name, measure in data.measures.items() if measure.is_categorical}
    others = [name for name, each in usable.items() if not (each.is_detail or data.describes_sample(each))]
    names = dict.fromkeys([*(name for name in plans.named if name in usable), *others])
    return [_choice(data, usable[name], name in plans.registered.primary) for name in names]


def _options(data: Variables, measure: Measure) -> list[str]:
    """Return the options to test. In a multiple choice, they are those that every tester was offered."""
    parts = data.parts(measure)
    options = list(dict.fromkeys(key for part in parts for key, _ in part.options))
    if measure.kind != "several":
        return options
    offered = options_by_version({version.number: version.protocol for version in data.versions})
    shown = {(number, part.full_name) for part in parts for number in data.frames.rows(part)["version"]}
    return [key for key in options if all(key in offered.get(each, options) for each in shown)]


def compare(data: Variables, variable: Variable) -> stats.Comparison:
    """Test all the options together against each of the variable's factors."""
    measure = variable.measure
    roles: dict[str, Any] = {
        key: variable.roles[key] for key in variable.roles.keys() & {"covariates", "period"}
    }
    return compare_choices(
        variable.rows,
        kind=cast(AnswerKind, measure.kind),
        options=_options(data, measure),
        between=variable.between,
        within=variable.within,
        **roles,
    )


def _choice(data: Variables, measure: Measure, is_primary: bool) -> Choice:
    variable, options = data.read(measure), _options(data, measure)
    choice = Choice(measure.full_name, variable.title, measure, is_primary, compare(data, variable))
    if not choice.comparison.effects:
        _compare_options(choice, variable, options)
    elif is_primary or _is_clear(choice.comparison.effects):
        choice.options = list(_by_option(variable, options))
    return choice


def _is_clear(effects: list[stats.Effect]) -> bool:
    return any(isinstance(each.test, stats.Test) and each.test.p < ALPHA for each in effects)


def _by_option(variable: Variable, options: list[str]) -> Iterator[OptionEffect]:
    """Compare each option's share or place, with Holm's correction over the options of each factor."""
    values = option_values(variable.rows["value"], cast(AnswerKind, variable.measure.kind), options)
    compared = {
        option: replace(variable, rows=variable.rows.assign(value=values[option])).briefly()
        for option in options
        if values[option].nunique() > 1
    }
    for factor in variable.between | variable.within:
        effects = {
            option: next(each for each in comparison.effects if each.factors == [factor])
            for option, comparison in compared.items()
        }
        adjusted = holm_of([getattr(effect.test, "p", None) for effect in effects.values()])
        for (option, effect), p_holm in zip(effects.items(), adjusted, strict=True):
            yield OptionEffect(option, effect, p_holm)


def _compare_options(choice: Choice, variable: Variable, options: list[str]) -> None:
    """Test the options against each other, which is the only question left where no factor varies."""
    kind, rows = cast(AnswerKind, variable.measure.kind), variable.rows
    test, pairs = compare_options(rows, kind=kind, options=options), []
    if isinstance(test, stats.Test) and len(options) <= _MOST_OPTIONS_IN_PAIRS:
        values = option_values(rows["value"], kind, options).set_axis(rows["participant"])
        table = values.rename_axis(columns=OPTION_FACTOR).stack().rename("value").reset_index()
        by_option = stats.compare(table, kind=variable.kind, within={OPTION_FACTOR: options}, checks=False)
        pairs = by_option.effects[0].contrasts
    choice.comparison = replace(
        choice.comparison,
        kind=variable.kind,
        reason="No factor varies here, so the options are tested against each other, by shuffling them "
        "within each participant.",
        effects=[stats.Effect([OPTION_FACTOR], test, None, [], pairs)],
    )
