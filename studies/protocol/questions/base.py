"""What the spec of every type of question has."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from core.registry import Registry
from core.schema.specs import Advanced, Keyed, Line, Pick, Problem, Typed
from studies.protocol.measures import Measure
from studies.protocol.questions import answer_ranges
from studies.protocol.questions.answer_ranges import AnswerRange
from studies.protocol.rules import AnswerRule, AnswerTest, ShowIf

Check = Literal["none", "attention", "comprehension"]


class Option(Keyed):
    """One answer that a question offers."""

    label = "Option"
    shown_texts = ("text",)
    shared_settings = "other exclusive"
    shared_wording = "text"

    text: Line = Field(description="What the tester reads.")
    other: bool = Field(False, title="With a box to write in", description="For one option at most.")
    exclusive: bool = Field(False, title="Rules out the others", description="In a multiple choice.")


class QuestionSpec(Typed, Keyed):
    """A question of the study’s own."""

    registry = Registry("question")
    shown_texts: ClassVar[tuple[str, ...]] = ("text", "hint", "labels")
    shared_settings = (
        "required ask_again not_applicable dont_remember new_page background check expected show_if"
    )
    shared_wording = "text hint"
    without_meaning = "background"

    typical_seconds: ClassVar[float] = 7
    """How long a tester takes to answer it, as a rule of thumb."""
    is_continuous: ClassVar[bool] = False
    """Whether its answers are too many to be groups of their own, unless quotas divide them into bands."""
    has_points: ClassVar[bool] = False
    """Whether it is answered with a point of a rating scale, so that a run of equal answers is suspect."""

    text: Line = Field(
        "",
        description="What the tester reads. It may hold {answer:KEY}, {chosen:STEP} or, in a loop, {item}.",
    )
    hint: Line = Field("", description="Smaller text under the question.")
    required: Annotated[bool, Advanced()] = Field(True, description="Otherwise the tester may leave it out.")
    ask_again: Annotated[bool, Advanced()] = Field(
        False,
        title="If it is optional and left out, ask once more",
        description="The tester may then still leave it out.",
    )
    not_applicable: Annotated[bool, Advanced()] = Field(
        False,
        title="Offer “Not applicable”",
        description="It satisfies a required question, and is a missing answer.",
    )
    dont_remember: Annotated[bool, Advanced()] = Field(
        False,
        title="Offer “I don’t remember”",
        description="It satisfies a required question, and is a missing answer.",
    )
    new_page: Annotated[bool, Advanced()] = Field(
        False,
        title="Start a new page with it",
        description="The page before is stored, and there is no way back.",
    )
    background: Annotated[bool, Advanced()] = Field(
        False,
        title="A fact about the tester, which no condition can change",
        description="It describes the sample and is no outcome. Age, gender and the like count anyway.",
    )
    check: Annotated[Check, Advanced()] = Field(
        "none", description="A check flags the testers who give none of its expected answers."
    )
    expected: Annotated[list[Line], Advanced()] = Field(
        [], title="Expected answers", description="For a check: option keys or numbers."
    )
    show_if: ShowIf = []

    @property
    def wording(self) -> str:
        return self.text

    @property
    def may_be_missing(self) -> bool:
        return not self.required or self.not_applicable or self.dont_remember or bool(self.show_if)

    def passes(self, answer: Any) -> bool:
        """Return whether this answer, or None for a skipped question, raises no flag."""
        return self.check == "none" or self._expectation.holds({self.key: answer})

    @property
    def _expectation(self) -> AnswerRule:
        return AnswerRule(question=self.key, one_of=self.expected)

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        """Return every possible answer, in order, in ranges that none of the rules divides."""
        return []

    def categories(self) -> list[Option]:
        """Return the options, if every answer is exactly one of them."""
        return []

    def name_ranges(self, ranges: Sequence[AnswerRange]) -> str:
        """Return these ranges of answers in words, for a message to the researcher."""
        return answer_ranges.name_numbers(ranges)

    def in_words(self, value: Any, other: str = "") -> str:
        """Return a stored answer as the tester would say it."""
        return value if isinstance(value, str) else f"{value:.15g}"

    def measure(self, step: str) -> Measure:
        """Return the variable that the question records. Exports, the codebook and the report follow it."""
        raise NotImplementedError

    def meaning(self) -> dict[str, Any]:
        """Return what must stay the same between versions for answers under this key to be pooled."""
        return {"type": self.type}

    def written_out(self) -> Self:
        """Return the question with its default wording copied into it, ready to be frozen."""
        return self

    def rule_problems(self, rule: AnswerTest) -> Iterator[Problem]:
        """Yield why `rule` cannot test this question's answers. By default they are numbers."""
        for value in rule.values():
            if not value.removeprefix("-").replace(".", "", 1).isdecimal():
                yield Problem(("one_of",), f"{self.key!r} is answered with a number, and {value!r} is none")

    def problems(self) -> Iterator[Problem]:
        if not self.wording.strip():
            yield Problem(("text",), "the question has no text")
        if self.key == "csrfmiddlewaretoken":
            yield Problem(("key",), "this key is the name of a field that every page has")
        if self.ask_again and self.required:
            yield Problem(
                ("ask_again",), "only an optional question can be asked once more; set required to false"
            )
        if (self.check == "none") == bool(self.expected):
            yield Problem(("expected",), "a check needs its expected answers, and only a check has them")
        elif self.expected:
            rule = self._expectation
            faults = [problem.message for problem in self.rule_problems(rule)]
            if not faults and not any(self.passes(each.sample) for each in self.answer_ranges([rule])):
                faults = ["no tester could give an expected answer"]
            yield from (Problem(("expected",), message) for message in faults)


class ScaleSpec(QuestionSpec):
    """A question that can count towards a construct."""

    shared_settings = "construct reversed"

    construct_key: Annotated[Line, Pick("construct", optional=True)] = Field(
        "", alias="construct", title="Construct", description="The score that this question counts towards."
    )
    reversed: bool = Field(False, description="A higher answer means less of the construct.")

    @property
    def bounds(self) -> tuple[float, float]:
        raise NotImplementedError

    def _coding(self) -> str:
        raise NotImplementedError

    def scored(self, answer: float) -> float:
        """Return the answer as it counts towards the construct: turned round, if the question is reversed."""
        return sum(self.bounds) - answer if self.reversed else answer

    def measure(self, step: str) -> Measure:
        coding, counts = self._coding(), bool(self.construct_key)
        if counts:
            verb = "counts reversed" if self.reversed else "counts"
            coding += f". As answered; {verb} towards {self.construct_key}"
        return Measure(
            step, self.key, self.wording, "number", "answers", coding, self.bounds, is_detail=counts
        )

    def meaning(self) -> dict[str, Any]:
        return self.model_dump(include={"type", "points", "min", "max", "reversed", "construct_key"})

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if self.reversed and not self.construct_key:
            yield Problem(("reversed",), "only a question that belongs to a construct can be reversed")
        if self.construct_key and self.check != "none":
            yield Problem(("construct",), "a check cannot count towards a construct")
