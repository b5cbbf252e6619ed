"""Comparing a study's conditions on each outcome."""

from collections.abc import Iterator

import pandas as pd

from analysis.data.design import Design
from analysis.data.frames import by_condition
from analysis.results import likert, measurement, variables
from analysis.results.result_types import Answers, Outcome
from analysis.results.variables import Questions, Variable
from analysis.study_report import threats
from analysis.study_report.plans import Plans
from analysis.study_report.study_variables import Variables
from core.background.jobs import Progress
from studies.protocol.fieldwork.recruitment import Recruitment
from studies.protocol.measures import Measure

_MANY_UNFINISHED = 0.1


def analyse(
    data: Variables, plans: Plans, recruitment: Recruitment, progress: Progress
) -> list[tuple[Outcome, Variable]]:
    """Test the outcomes that a plan names, in its order, and then the exploratory ones."""
    design = data.design
    # A construct from before assignment has nothing to compare, but still needs its score and reliability.
    usable = {
        name: m
        for name, m in data.measures.items()
        if m.is_comparable and (m.step not in design.screening_steps or m.table == "scores")
    }
    named = [name for name in plans.named if name in usable]
    chosen = list(dict.fromkeys([*named, *(name for name, m in usable.items() if not m.is_detail)]))
    robustness, outcomes = threats.RobustnessChecks(data, plans, recruitment), []
    for done, name in enumerate(chosen):
        progress(done / len(chosen), f"Comparing {name}")
        measure = usable[name]
        variable = data.read(measure)
        planned, later = (_possible(each, variable) for each in plans.questions(name))
        outcome = variables.analyse(variable, name, name in plans.registered.primary, planned, later)
        if name in design.measures:
            if measure.table == "scores" and measure.name in design.constructs:
                outcome.reliability = measurement.reliability(design, data.frames, measure)
            if measure.kind == "time" and not (outcome.comparison.survival and outcome.comparison.effects):
                outcome.cautions += _unfinished(design, measure, data.rows(measure))
        if solvable := data.when_given(variable):
            outcome.when_solvable = solvable.briefly()
        if name in (*plans.registered.primary, *plans.newest.primary) and outcome.comparison.effects:
            robustness.examine(outcome, variable)
        outcome.answers = list(_answers(data, outcome, variable))
        outcomes.append((outcome, variable))
    return outcomes


def _answers(data: Variables, outcome: Outcome, variable: Variable) -> Iterator[Answers]:
    """Count the answers to the outcome's own question, or to its construct's questions."""
    if outcome.measure.is_ordinal:
        yield from likert.count(variable, outcome.measure.title, outcome.measure.labels)
    for key in dict.fromkeys(key for scale in outcome.reliability for key in scale.questions):
        if (question := data.measures[f"{outcome.measure.step}.{key}"]).is_ordinal:
            yield from likert.count(data.read(question), f"{key}: {question.title}", question.labels)


def _possible(questions: Questions, variable: Variable) -> Questions:
    """Drop the questions that name levels which no tester's version had, as a newer plan may."""
    factors = variable.between | variable.within
    return Questions(
        [each for each in questions.contrasts if each.weights.keys() <= set(factors.get(each.factor, ()))],
        {factor: bound for factor, bound in questions.bounds.items() if factor in factors},
    )


def _unfinished(design: Design, measure: Measure, rows: pd.DataFrame) -> list[str]:
    """Warn if many attempts in a condition were not finished, because their times mislead."""
    shares = [
        (attempts["completed"].eq(False).mean(), design.label(levels))
        for levels, attempts in by_condition(rows, design.factors, design.conditions(measure.step))
        if len(attempts)
    ]
    share, label = max(shares, default=(0, ""))
    caution = (
        f"In “{label}”, {share:.0%} of attempts were given up or timed out, so less time is not success."
    )
    return [caution] if share >= _MANY_UNFINISHED else []
