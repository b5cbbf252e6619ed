"""How a simulated tester answers each type of question."""

import math
from collections.abc import Mapping
from functools import cache, singledispatch
from statistics import NormalDist, fmean

from studies.protocol.questions.question_types import (
    ChoiceSpec,
    FreeTextSpec,
    LikertSpec,
    MultipleSpec,
    NumberSpec,
    QuestionSpec,
    RankingSpec,
    SliderSpec,
)
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.rules import AnswerRule
from studyplatform.simulation.persona import Persona

_SKIP_OPTIONAL = 0.3
_CARELESS = 0.08
_PLANTED = (
    "Each list was slow to load.",
    "I had to wait a long time for every list to load.",
    "There was an annoying delay before the page loaded.",
    "It was so slow that I nearly left.",
)
# For each construct, remarks for when it was felt little and felt strongly.
_REMARKS = {
    "trust": (
        ("I would check these somewhere else first.", "I could not tell why it picked what it did."),
        ("It seemed to have understood my ratings.", "I would happily follow its advice again."),
    ),
    "novelty": (
        ("I knew nearly all of them already.", "Mostly the usual suspects."),
        ("Several were new to me.", "I had never heard of half of these."),
    ),
    "serendipity": (
        ("Nothing made me sit up.", "Safe picks, and a little dull."),
        (
            "One odd pick turned out to be just my thing.",
            "I found something I would never have searched for.",
        ),
    ),
    "": (
        ("Choosing felt like a chore.", "Few of them were for me."),
        ("It was easy to settle on one.", "There was plenty that I liked."),
    ),
}


def fill(
    page: Questionnaire, step: str, persona: Persona, levels: Mapping[str, str]
) -> dict[str, str | list[str]]:
    constructs = {question.key: c.key for c in reversed(page.constructs) for question in page.scale(c.key)}

    @cache
    def tendency(key: str) -> float:
        if key not in constructs:
            return persona.tendency(f"{step}.{key}", levels)
        return tendency(constructs[key]) + persona.shift(f"{step}.{key}", levels)

    for construct in page.constructs:
        persona.felt[construct.key].append(tendency(construct.key))
    asked = (q for q in page.questions if q.required or persona.rng.random() > _SKIP_OPTIONAL)
    given: dict[str, str | list[str]] = {"_asked": "1"}  # being asked once more would not change their mind
    for question in asked:
        value = answer(question, persona, tendency(question.key))
        share = persona.shift(f"{step}.{question.key}", levels)
        if isinstance(question, FreeTextSpec) and share and persona.rng.random() < share:
            value = f"{persona.rng.choice(_PLANTED)} {value}"[: question.max_length]
        given.update(value if isinstance(value, dict) else {question.key: value})
    checks = (q for q in page.questions if q.expected and persona.rng.random() > _CARELESS)
    return given | {question.key: _expected(question) for question in checks}


def _expected(check: QuestionSpec) -> str:
    rule = AnswerRule(question=check.key, one_of=check.expected)
    right = next(each.sample for each in check.answer_ranges([rule]) if check.passes(each.sample))
    return right if isinstance(right, str) else f"{right:.15g}"


@singledispatch
def answer(spec: QuestionSpec, persona: Persona, tendency: float) -> str | list[str] | dict[str, str]:
    """The value of its field, or of each of its fields."""
    raise NotImplementedError(f"Simulated testers cannot answer {spec.type} questions.")


@answer.register
def _likert(spec: LikertSpec, persona: Persona, tendency: float) -> str:
    position = 0.52 + 0.18 * (tendency + 0.65 * persona.rng.gauss())
    return str(spec.scored(min(spec.points, max(1, round(1 + position * (spec.points - 1))))))


@answer.register
def _slider(spec: SliderSpec, persona: Persona, tendency: float) -> str:
    position = min(1, max(0, 0.52 + 0.18 * (tendency + 0.65 * persona.rng.gauss())))
    return str(spec.scored(spec.min + spec.step * round(position * (spec.max - spec.min) / spec.step)))


@answer.register
def _several(spec: MultipleSpec, persona: Persona, tendency: float) -> list[str]:
    keys = [option.key for option in spec.options if not option.exclusive]
    return persona.rng.sample(
        keys, persona.rng.randint(spec.min_choices, min(spec.max_choices or len(keys), len(keys)))
    )


@answer.register
def _ranking(spec: RankingSpec, persona: Persona, tendency: float) -> dict[str, str]:
    ordered = persona.rng.sample(spec.options, len(spec.options))
    return {f"{spec.key}:place:{option.key}": str(place) for place, option in enumerate(ordered, start=1)}


@answer.register
def _choice(spec: ChoiceSpec, persona: Persona, tendency: float) -> str:
    # Long lists of options usually end in the rarer answers.
    weights = [1 if place < max(2, len(spec.options) - 2) else 0.12 for place in range(len(spec.options))]
    return persona.rng.choices(spec.options, weights)[0].key


@answer.register
def _number(spec: NumberSpec, persona: Persona, tendency: float) -> str:
    low = spec.min if spec.min is not None else min(0, (spec.max or 0) - 100)
    high = spec.max if spec.max is not None else max(0, low) + 100
    # A range wide enough to be an age is answered like one, so that age rules admit most but not all.
    if low <= 18 and 65 <= high <= 150:
        value = 36 * math.exp(0.35 * tendency)
    else:
        value = low + (high - low) * NormalDist().cdf(tendency)
    first, last = math.ceil(low), math.floor(high)
    return str(
        min(last, max(first, round(value))) if spec.whole or high - low > 5 else min(high, max(low, value))
    )


@answer.register
def _comment(spec: FreeTextSpec, persona: Persona, tendency: float) -> str:
    feelings = {key: fmean(values) for key, values in persona.felt.items()} or {"": tendency}
    strongest = sorted(feelings, key=lambda key: -abs(feelings[key]))[: persona.rng.randint(1, 2)]
    remarks = (persona.rng.choice(_REMARKS.get(key, _REMARKS[""])[feelings[key] > 0]) for key in strongest)
    return " ".join(dict.fromkeys(remarks))[: spec.max_length]
