"""How long pages are likely to take. These are rules of thumb; a pilot measures the real times."""

from collections import Counter
from collections.abc import Mapping
from functools import singledispatch

from studies.protocol import conditions
from studies.protocol.document import Protocol
from studies.protocol.questions.question_types import FreeTextSpec
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.steps.step_types import StepSpec, SurveySpec, TextSpec
from studies.protocol.steps.tasks import (
    CompareSpec,
    ElicitSpec,
    PrototypeSpec,
    RankSpec,
    RateSpec,
    RevealSpec,
    TaskSpec,
)

_PAGE, _WORD, _QUESTION, _COMMENT = 5, 0.3, 7, 40


def _asked(page: Questionnaire | None) -> float:
    return sum(_COMMENT if isinstance(q, FreeTextSpec) else _QUESTION for q in page.questions) if page else 0


@singledispatch
def _work(step: StepSpec) -> float:
    return 0


@_work.register
def _reading(step: TextSpec) -> float:
    return _WORD * len(step.text.split())


@_work.register
def _tastes(step: ElicitSpec) -> float:
    return 2 * step.length + 4 * step.min_items


@_work.register
def _task(step: TaskSpec) -> float:
    per_item = {RateSpec: 5, RankSpec: 6, RevealSpec: 30}.get(type(step), 3)
    lists = step.lists if isinstance(step, CompareSpec) else 1
    return 10 + per_item * lists * len(step.source_ranks()) + 90 * isinstance(step, PrototypeSpec)


def seconds(step: StepSpec, questionnaires: Mapping[str, Questionnaire]) -> float:
    """Of a step whose variables are filled in."""
    times = (
        min(step.max_items, 1 if step.for_each == "chosen" else 100)
        if isinstance(step, SurveySpec) and step.is_loop()
        else 1
    )
    return min(times * (_PAGE + _work(step) + _asked(step.asks(questionnaires))), step.time_limit() or 10**6)


def minutes_by_wave(protocol: Protocol, between: Mapping[str, str]) -> list[float]:
    """Of a protocol without problems."""
    steps = {placed.step.key: placed.step for placed in protocol.placed_steps()}
    pages = protocol.with_library().questionnaires_by_key()
    total = Counter[int]()
    for page in conditions.full_plan(protocol, between, next(iter(conditions.orders(protocol).values()))):
        total[page["wave"]] += round(
            seconds(steps[page["step"]].resolved(protocol.values(page["levels"])), pages)
        )
    return [each / 60 for each in total.values()]
