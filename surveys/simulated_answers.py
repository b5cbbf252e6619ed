"""How a simulated tester fills in a questionnaire. Each type of question gives its own answer."""

from functools import cache

from studies.protocol.questions.base import QuestionSpec
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.rules import AnswerRule
from studies.simulated_testers.scene import Scene
from surveys.paging import REMINDED
from surveys.questions.base import QUESTION_TYPES, Fields

_SHARE_WHO_SKIP = 0.3
_SHARE_WHO_MISS_A_CHECK = 0.08


def fill(questionnaire: Questionnaire, scene: Scene) -> Fields:
    """Return the fields of every question. The questions of a construct share one tendency."""
    persona = scene.persona
    construct_of = {
        question.key: construct.key
        for construct in reversed(questionnaire.constructs)
        for question in questionnaire.scale(construct.key)
    }

    @cache
    def tendency(key: str) -> float:
        if key not in construct_of:
            return scene.tendency(key)
        return tendency(construct_of[key]) + scene.shift(key)

    for construct in questionnaire.constructs:
        persona.felt[construct.key].append(tendency(construct.key))
    fields: Fields = {REMINDED: "1"}  # Being asked once more would not change their mind.
    for question in questionnaire.questions:
        if question.required or persona.rng.random() > _SHARE_WHO_SKIP:
            kind = QUESTION_TYPES[question.type]
            fields |= kind.simulate(question, persona, tendency(question.key), scene.shift(question.key))
    for question in questionnaire.questions:
        if question.expected and persona.rng.random() > _SHARE_WHO_MISS_A_CHECK:
            fields[question.key] = _passing_answer(question)
    return fields


def _passing_answer(check: QuestionSpec) -> str:
    rule = AnswerRule(question=check.key, one_of=check.expected)
    answer = next(each.sample for each in check.answer_ranges([rule]) if check.passes(each.sample))
    return answer if isinstance(answer, str) else f"{answer:.15g}"
