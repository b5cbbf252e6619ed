"""Whether every rule, insertion and loop refers to something that comes before it."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field

from core.schema.specs import Location, Problem, suggestion
from studies.protocol import insertions
from studies.protocol.document import Placed, Protocol
from studies.protocol.questions.base import QuestionSpec
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.references import References
from studies.protocol.rules import ShowRule
from studies.protocol.steps.base import StepSpec


@dataclass
class _Earlier:
    questions: dict[str, QuestionSpec] = field(default_factory=dict)
    steps: dict[str, StepSpec] = field(default_factory=dict)


def blocking(protocol: Protocol, references: References) -> Iterator[Problem]:
    whole, earlier = references.protocol, _Earlier()
    for number, placed in enumerate(whole.placed_steps()):
        step, checker = placed.step, _Checker(whole, placed, earlier)
        if step.shows_if() and (step.key in whole.screening_steps() or not step.may_repeat):
            yield Problem(
                (*placed.location, "show_if"), "every tester sees this step; put rules on its questions"
            )
        yield from checker.faults(placed.location, step.shows_if(), step.insertable(), earlier.questions)
        yield from (Problem(placed.location, text) for text in step.order_problems(earlier.steps))
        if fault := references.lacks_items(step.named_items()):
            yield Problem(placed.location, fault)
        if page := step.asks(whole.questionnaires_by_key()):
            asked = yield from checker.questionnaire(page, protocol)
            if len(page.pages()) > 1 and not (number and step.can_ask_several_pages):
                cause = "on a study's first page" if not number else "beside lists"
                message = (
                    f"{page.key!r} takes several pages, which cannot be asked {cause}; "
                    "use a later survey step"
                )
                yield Problem(placed.location, message)
            if not checker.is_loop:
                earlier.questions = asked
        earlier.steps[step.key] = step


def advice(protocol: Protocol) -> Iterator[Problem]:
    for placed in protocol.placed_steps():
        step, texts = placed.step, placed.step.insertable()
        if page := step.asks(protocol.questionnaires_by_key()):
            texts = [*texts, page.introduction, *(text for q in page.questions for text in (q.text, q.hint))]
        if not step.is_loop() and any(kind == "item" for kind, _ in insertions.found_in(*texts)):
            yield Problem(placed.location, "{item} works only in a loop, so testers will see it as it is")


class _Checker:
    def __init__(self, protocol: Protocol, placed: Placed, earlier: _Earlier) -> None:
        self._protocol, self._placed, self._earlier = protocol, placed, earlier
        self.is_loop = placed.step.is_loop()

    def questionnaire(
        self, page: Questionnaire, draft: Protocol
    ) -> Generator[Problem, None, dict[str, QuestionSpec]]:
        """It returns what has been asked once this has."""
        index = list(draft.questionnaires_by_key()).index(page.key)
        own = [question.key for question in draft.questionnaires_by_key()[page.key].questions]
        here, asked = ("questionnaires", index), dict(self._earlier.questions)
        yield from self.faults(here, [], [page.introduction], asked)
        for question in page.questions:
            location = (*here, "questions", own.index(question.key)) if question.key in own else here
            yield from self.faults(location, question.show_if, [question.text, question.hint], asked)
            asked[question.key] = question
        return asked

    def faults(
        self, location: Location, rules: list[ShowRule], texts: list[str], asked: dict[str, QuestionSpec]
    ) -> Iterator[Problem]:
        found = [text for rule in rules for text in self._of_rule(rule, asked)]
        for kind, key in insertions.found_in(*texts):
            if kind == "answer" and key not in asked:
                found.append(
                    f"{{answer:{key}}} names no earlier question outside a loop; {suggestion(key, asked)}"
                )
            elif kind == "chosen":
                sources = [name for name, step in self._earlier.steps.items() if step.offers("chosen")]
                if key not in sources and (key or not sources):
                    found.append(
                        f"{{chosen}} needs an earlier step in which an item is chosen; "
                        f"{suggestion(key, sources)}"
                    )
        return (Problem(location, text) for text in found)

    def _of_rule(self, rule: ShowRule, asked: dict[str, QuestionSpec]) -> Iterator[str]:
        if rule.question in asked:
            yield from (problem.message for problem in asked[rule.question].rule_problems(rule))
        elif rule.question:
            yield f"a rule can test only an earlier question outside a loop, and {rule.question!r} is none"
        for factor in (each for each in self._protocol.factors if each.key == rule.factor):
            step, levels = self._placed.step, [level.key for level in factor.levels]
            is_known = factor in self._protocol.factors_at(self._placed.within)
            if step.key in self._protocol.screening_steps() or not is_known:
                yield f"{factor.key!r} has no level at the step {step.key!r}"
            for value in (each for each in rule.values() if each not in levels):
                yield f"{factor.key!r} has no level {value!r}; {suggestion(value, levels)}"
