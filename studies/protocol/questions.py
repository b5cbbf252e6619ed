"""Questionnaires, their constructs and the types of question."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SerializeAsAny

from core.registry import Registry
from core.specs import Keyed, Line, Markdown, Number, Pick, Problem, Typed, suggestion
from studies.protocol import answer_ranges
from studies.protocol.answer_ranges import AnswerRange
from studies.protocol.measures import Measure
from studies.protocol.rules import AnswerRule, range_problems

_AGREEMENT = {
    5: ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
    7: [
        "Strongly disagree",
        "Disagree",
        "Somewhat disagree",
        "Neither agree nor disagree",
        "Somewhat agree",
        "Agree",
        "Strongly agree",
    ],
}


class QuestionSpec(Typed, Keyed):
    """A question of the study’s own."""

    registry = Registry("question")

    text: Line = Field("", description="What the tester reads.")
    hint: Line = Field("", description="Smaller text under the question.")
    required: bool = True
    check: Literal["none", "attention", "comprehension"] = Field(
        "none", description="A check flags the testers who give none of its expected answers."
    )
    expected: list[Line] = Field(
        [], title="Expected answers", description="For a check: option keys or numbers."
    )

    def passes(self, answer: Any) -> bool:
        """Whether this answer, or None for a skipped question, raises no flag."""
        return self.check == "none" or self._expectation.holds({self.key: answer})

    @property
    def _expectation(self) -> AnswerRule:
        return AnswerRule(question=self.key, one_of=self.expected)

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        """Every possible answer, in order, in pieces that none of the rules divides."""
        return []

    def name_ranges(self, ranges: Sequence[AnswerRange]) -> str:
        return answer_ranges.name_numbers(ranges)

    def measure(self, step: str) -> Measure:
        raise NotImplementedError

    def meaning(self) -> dict[str, Any]:
        """What must stay the same for answers under this key to be pooled."""
        return {"type": self.type}

    def written_out(self) -> Self:
        """The question with any default wording copied into it, for freezing."""
        return self

    def rule_problems(self, rule: AnswerRule) -> Iterator[Problem]:
        """Why `rule` cannot test this question's answers. By default they are numbers."""
        for value in rule.one_of:
            if not value.removeprefix("-").replace(".", "", 1).isdecimal():
                yield Problem(("one_of",), f"{self.key!r} is answered with a number, and {value!r} is none")

    def problems(self) -> Iterator[Problem]:
        if not self.text.strip():
            yield Problem(("text",), "the question has no text")
        if self.key == "csrfmiddlewaretoken":
            yield Problem(("key",), "this key is the name of a field that every page has")
        if (self.check == "none") == bool(self.expected):
            yield Problem(("expected",), "a check needs its expected answers, and only a check has them")
        elif self.expected:
            rule = self._expectation
            found = [problem.message for problem in self.rule_problems(rule)]
            if not found and not any(self.passes(each.sample) for each in self.answer_ranges([rule])):
                found = ["no tester could give an expected answer"]
            yield from (Problem(("expected",), message) for message in found)


class LikertSpec(QuestionSpec, name="likert"):
    """A statement with a scale from 1 to its number of points."""

    label = "Likert scale"

    points: int = Field(7, ge=2, le=11)
    labels: list[Line] = Field(
        [], description="One for each point, or two for the ends. Leave empty for disagree to agree."
    )
    construct_key: Annotated[Line, Pick("construct", optional=True)] = Field(
        "", alias="construct", title="Construct", description="The score that this question counts towards."
    )
    reversed: bool = Field(False, description="Agreeing means less of the construct.")

    def _usual_labels(self) -> list[str]:
        return _AGREEMENT.get(self.points, ["Strongly disagree", "Strongly agree"])

    def point_labels(self) -> list[str]:
        labels = self.labels or self._usual_labels()
        return labels if len(labels) == self.points else [labels[0], *[""] * (self.points - 2), labels[-1]]

    def written_out(self) -> Self:
        return self if self.labels else self.model_copy(update={"labels": self.point_labels()})

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return answer_ranges.of_numbers(rules, 1, self.points, whole=True)

    def scored(self, answer: int) -> int:
        return self.points + 1 - answer if self.reversed else answer

    def measure(self, step: str) -> Measure:
        labels = enumerate(self.point_labels(), start=1)
        coding = "; ".join(f"{point} = {label}" for point, label in labels if label)
        if self.construct_key:
            coding += f". As answered; counts {'reversed ' * self.reversed}towards {self.construct_key}"
        bounds, is_detail = (1, self.points), bool(self.construct_key)
        return Measure(step, self.key, self.text, "number", "answers", coding, bounds, is_detail=is_detail)

    def meaning(self) -> dict[str, Any]:
        # A label may be reworded, but one that moves to another point turns the scale round.
        labels = {f"{label!r} at point": point for point, label in enumerate(self.point_labels(), 1) if label}
        return {**self.model_dump(include={"type", "points", "reversed", "construct_key"}), **labels}

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if len(self.labels) not in (0, 2, self.points):
            yield Problem(("labels",), f"give {self.points} labels, or two for the ends, or none")
        if self.reversed and not self.construct_key:
            yield Problem(("reversed",), "only a question that belongs to a construct can be reversed")
        if self.construct_key and self.check != "none":
            yield Problem(("construct",), "a check cannot count towards a construct")


class VersusSpec(LikertSpec, name="versus"):
    """For two lists side by side: a scale from list A to list B, which the report turns into recommenders."""

    label = "A versus B"

    points: int = Field(5, ge=2, le=11)
    labels: list[Line] = Field([], description="One for each point, or two for the ends, from A to B.")

    def _usual_labels(self) -> list[str]:
        five = ["Clearly A", "Rather A", "No difference", "Rather B", "Clearly B"]
        return five if self.points == len(five) else [five[0], five[-1]]

    def measure(self, step: str) -> Measure:
        return replace(super().measure(step), kind="versus")


class Option(Keyed):
    label = "Option"

    text: Line


class ChoiceSpec(QuestionSpec, name="choice"):
    """One of several options."""

    label = "Single choice"

    options: list[Option] = []

    def measure(self, step: str) -> Measure:
        options = tuple((option.key, option.text) for option in self.options)
        coding = "; ".join(f"{key} = {text}" for key, text in options)
        return Measure(step, self.key, self.text, "category", "answers", coding, options=options)

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return [AnswerRange(option.key) for option in self.options]

    def name_ranges(self, ranges: Sequence[AnswerRange]) -> str:
        texts = {option.key: option.text for option in self.options}
        return " or ".join(f"“{texts[str(each.sample)]}”" for each in ranges)

    def rule_problems(self, rule: AnswerRule) -> Iterator[Problem]:
        keys = [option.key for option in self.options]
        if rule.min is not None or rule.max is not None:
            yield Problem((), f"{self.key!r} is a choice, so test it with one_of, not min or max")
        for value in rule.one_of:
            if value not in keys:
                yield Problem(("one_of",), f"{self.key!r} has no option {value!r}; {suggestion(value, keys)}")

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if len(self.options) < 2:
            yield Problem(("options",), "a choice needs at least two options")


class NumberSpec(QuestionSpec, name="number"):
    """A number that the tester types."""

    label = "Number"

    min: Number | None = Field(None, title="Lowest answer")
    max: Number | None = Field(None, title="Highest answer")
    whole: bool = Field(False, title="Whole numbers only")

    def measure(self, step: str) -> Measure:
        return Measure(step, self.key, self.text, "number", "answers")

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return answer_ranges.of_numbers(rules, self.min, self.max, self.whole)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        yield from range_problems(self.min, self.max)


class FreeTextSpec(QuestionSpec, name="text"):
    """A comment in the tester's own words."""

    label = "Free text"

    max_length: int = Field(10_000, ge=1, le=50_000, description="In characters.")

    def measure(self, step: str) -> Measure:
        return Measure(step, self.key, self.text, "text", "answers")

    def rule_problems(self, rule: AnswerRule) -> Iterator[Problem]:
        yield Problem(("question",), f"{self.key!r} is free text, which a rule cannot test")


class Construct(Keyed):
    """What several Likert questions measure together. Its score is the mean of their answers."""

    label = "Construct"

    title: Line = ""
    definition: Line = ""
    origin: Line = Field("", description="Where the wording comes from. Reports repeat it.")


class Questionnaire(Keyed):
    """One page of questions. Library entries come first, then its own questions."""

    label = "Questionnaire"

    introduction: Markdown = Field("", description="Shown above the questions. Markdown works here.")
    library: Annotated[list[Line], Pick("library entry")] = Field(
        [], description="Ready-made constructs, model-written and not yet validated."
    )
    constructs: list[Construct] = []
    questions: list[Annotated[SerializeAsAny[QuestionSpec], QuestionSpec.of_its_type()]] = Field(
        [], max_length=500
    )

    def scale(self, construct: str) -> list[LikertSpec]:
        """The questions that count towards a construct."""
        return [q for q in self.questions if isinstance(q, LikertSpec) and q.construct_key == construct]

    def measures(self, step: str) -> Iterator[Measure]:
        for construct in self.constructs:
            if scale := self.scale(construct.key):
                keys = ", ".join(q.key + " (reversed)" * q.reversed for q in scale)
                title, bounds = construct.title or construct.key, (1, scale[0].points)
                kind = scale[0].measure(step).kind
                yield Measure(step, construct.key, title, kind, "scores", f"Mean of {keys}", bounds)
        for question in self.questions:
            measure = question.measure(step)
            yield measure if question.check == "none" else replace(measure, is_detail=True)

    def with_library(self) -> Self:
        """The questionnaire with library wording and scoring copied in. Unknown entries stay named."""
        entries = [LIBRARY[name] for name in self.library if name in LIBRARY]
        sources: list[Questionnaire] = [*entries, self]
        update = {
            "library": [name for name in self.library if name not in LIBRARY],
            "constructs": [construct for source in sources for construct in source.constructs],
            "questions": [question.written_out() for source in sources for question in source.questions],
        }
        return self.model_copy(update=update)

    def problems(self) -> Iterator[Problem]:
        if not self.questions and not self.library:
            yield Problem((), "the questionnaire has no questions")
        whole = self.with_library()
        owners = {part.key: name for name in self.library if name in LIBRARY for part in LIBRARY[name]._keyed}
        if len(set(self.library)) < len(self.library):
            yield Problem(("library",), "a library entry is named twice")
        for field in ("constructs", "questions"):
            for index, part in enumerate(getattr(self, field)):
                if part.key in owners:
                    message = f"the library entry {owners[part.key]!r} already uses the key {part.key!r}"
                    yield Problem((field, index, "key"), message)
        for index, construct in enumerate(self.constructs):
            if not whole.scale(construct.key):
                yield Problem(("constructs", index), f"no question counts towards {construct.key!r}")
            if any(question.key == construct.key for question in self.questions):
                yield Problem(("constructs", index, "key"), f"{construct.key!r} is also a question's key")
        for construct in whole.constructs:
            if len({question.points for question in whole.scale(construct.key)}) > 1:
                yield Problem((), f"the questions of {construct.key!r} must have the same number of points")
            if len({question.type for question in whole.scale(construct.key)}) > 1:
                yield Problem((), f"the questions of {construct.key!r} must be of one type")

    @property
    def _keyed(self) -> list[Keyed]:
        return [*self.constructs, *self.questions]


LIBRARY: Registry[Questionnaire] = Registry("library entry")
"""Filled by `surveys.library`."""
