"""The types of question, as a document describes them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from core.registry import Registry
from core.schema.specs import Advanced, Keyed, Line, Number, Pick, Problem, Typed, suggestion
from studies.protocol.measures import Measure
from studies.protocol.questions import answer_ranges
from studies.protocol.questions.answer_ranges import AnswerRange
from studies.protocol.rules import AnswerRule, AnswerTest, ShowIf, range_problems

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
_MOST_RANKED = 50
Check = Literal["none", "attention", "comprehension"]


class QuestionSpec(Typed, Keyed):
    """A question of the study’s own."""

    registry = Registry("question")
    shown_texts: ClassVar[tuple[str, ...]] = ("text", "hint", "labels")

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

    def in_words(self, value: Any, other: str = "") -> str:
        """A stored answer as the tester would say it."""
        return value if isinstance(value, str) else f"{value:.15g}"

    def measure(self, step: str) -> Measure:
        raise NotImplementedError

    def meaning(self) -> dict[str, Any]:
        """What must stay the same for answers under this key to be pooled."""
        return {"type": self.type}

    def written_out(self) -> Self:
        """The question with any default wording copied into it, for freezing."""
        return self

    def rule_problems(self, rule: AnswerTest) -> Iterator[Problem]:
        """Why `rule` cannot test this question's answers. By default they are numbers."""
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
            found = [problem.message for problem in self.rule_problems(rule)]
            if not found and not any(self.passes(each.sample) for each in self.answer_ranges([rule])):
                found = ["no tester could give an expected answer"]
            yield from (Problem(("expected",), message) for message in found)


class ScaleSpec(QuestionSpec):
    """A question that can count towards a construct."""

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
        return sum(self.bounds) - answer if self.reversed else answer

    def measure(self, step: str) -> Measure:
        coding, counts = self._coding(), bool(self.construct_key)
        if counts:
            coding += f". As answered; counts {'reversed ' * self.reversed}towards {self.construct_key}"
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


class LikertSpec(ScaleSpec, name="likert"):
    """A statement with a scale from 1 to its number of points."""

    label = "Likert scale"

    points: int = Field(7, ge=2, le=11, description="Answers run from 1 to this.")
    labels: list[Line] = Field(
        [], description="One for each point, or two for the ends. Leave empty for disagree to agree."
    )

    @property
    def bounds(self) -> tuple[float, float]:
        return 1, self.points

    def measure(self, step: str) -> Measure:
        return replace(super().measure(step), is_ordinal=True, labels=tuple(self.point_labels()))

    def _usual_labels(self) -> list[str]:
        return _AGREEMENT.get(self.points, ["Strongly disagree", "Strongly agree"])

    def point_labels(self) -> list[str]:
        labels = self.labels or self._usual_labels()
        return labels if len(labels) == self.points else [labels[0], *[""] * (self.points - 2), labels[-1]]

    def in_words(self, value: Any, other: str = "") -> str:
        return self.point_labels()[value - 1] or str(value)

    def written_out(self) -> Self:
        return self if self.labels else self.model_copy(update={"labels": self.point_labels()})

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return answer_ranges.of_numbers(rules, 1, self.points, whole=True)

    def _coding(self) -> str:
        return "; ".join(f"{point} = {label}" for point, label in enumerate(self.point_labels(), 1) if label)

    def meaning(self) -> dict[str, Any]:
        # A label may be reworded, but one that moves to another point turns the scale round.
        labels = {f"{label!r} at point": point for point, label in enumerate(self.point_labels(), 1) if label}
        return super().meaning() | labels

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if len(self.labels) not in (0, 2, self.points):
            yield Problem(("labels",), f"give {self.points} labels, or two for the ends, or none")


class DifferentialSpec(LikertSpec, name="differential"):
    """A scale between two opposite words."""

    label = "Semantic differential"

    labels: list[Line] = Field([], title="The two opposites", description="The first is 1.")

    @property
    def wording(self) -> str:
        return self.text or " – ".join(self.labels)

    def written_out(self) -> Self:
        return self

    def problems(self) -> Iterator[Problem]:
        if len(self.labels) != 2:
            yield Problem(("labels",), "give the two opposites")
        else:
            yield from super().problems()


class VersusSpec(LikertSpec, name="versus"):
    """For two lists side by side: a scale from list A to list B, which the report turns into recommenders."""

    label = "A versus B"

    points: int = Field(5, ge=2, le=11, description="Answers run from 1, for list A, to this.")
    labels: list[Line] = Field([], description="One for each point, or two for the ends, from A to B.")

    def _usual_labels(self) -> list[str]:
        five = ["Clearly A", "Rather A", "No difference", "Rather B", "Clearly B"]
        return five if self.points == len(five) else [five[0], five[-1]]

    def measure(self, step: str) -> Measure:
        return replace(super().measure(step), kind="versus")


class InstructedSpec(LikertSpec, name="instructed"):
    """An attention check that looks like the statements around it, and says which answer to give."""

    label = "Instructed response"

    text: Line = Field(
        "To show that you are reading, choose “{expected}” here.",
        description="{expected} is that answer's label.",
    )
    check: Annotated[Check, Advanced()] = Field(
        "attention", description="The flag that another answer raises."
    )
    expected: list[Line] = Field(["2"], title="Expected answer", description="Its point on the scale.")

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if len(self.expected) != 1 or not self.expected[0].isdecimal():
            yield Problem(("expected",), "give the one point that the tester is told to choose")


class SliderSpec(ScaleSpec, name="slider"):
    """A number on a line. It has no answer until the tester touches it."""

    label = "Slider"

    min: int = Field(0, ge=-(10**6), le=10**6, title="Lowest answer", description="Where the line begins.")
    max: int = Field(100, ge=-(10**6), le=10**6, title="Highest answer", description="Where the line ends.")
    step: int = Field(1, ge=1, le=10**6, description="The distance between two possible answers.")
    labels: list[Line] = Field([], description="Two, for the ends, or none.")

    @property
    def bounds(self) -> tuple[float, float]:
        return self.min, self.max

    def _coding(self) -> str:
        ends = zip(self.bounds, self.labels, strict=False)
        return "; ".join(f"{end} = {label}" for end, label in ends) or f"From {self.min} to {self.max}"

    def meaning(self) -> dict[str, Any]:
        return super().meaning() | {f"{label!r} at end": end for end, label in enumerate(self.labels, 1)}

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return answer_ranges.of_numbers(rules, self.min, self.max, whole=True)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if self.min >= self.max or (self.max - self.min) % self.step:
            yield Problem(("step",), "whole steps must lead from the lowest answer up to the highest")
        if len(self.labels) not in (0, 2):
            yield Problem(("labels",), "give two labels, for the ends, or none")


class Option(Keyed):
    """One answer that a question offers."""

    label = "Option"
    shown_texts = ("text",)

    text: Line = Field(description="What the tester reads.")
    other: bool = Field(False, title="With a box to write in", description="For one option at most.")
    exclusive: bool = Field(False, title="Rules out the others", description="In a multiple choice.")


class OptionsSpec(QuestionSpec):
    """A question that is answered from a list of options."""

    options: list[Option] = Field([], description="At least two.")
    shuffle: bool = Field(
        False,
        title="Shuffle the options",
        description="Those with a box, or that rule out the others, stay last.",
    )

    def in_words(self, value: Any, other: str = "") -> str:
        texts = {option.key: (other if option.other and other else option.text) for option in self.options}
        return ", ".join(str(texts.get(key, key)) for key in (value if isinstance(value, list) else [value]))

    def meaning(self) -> dict[str, Any]:
        # An option may be reworded, but words that move to another key would be counted under the wrong one.
        uses = Counter(option.text for option in self.options)
        return super().meaning() | {f"{o.text!r} as option": o.key for o in self.options if uses[o.text] == 1}

    def measure(self, step: str) -> Measure:
        options = tuple((option.key, option.text) for option in self.options)
        coding = "; ".join(f"{key} = {text}" for key, text in options)
        return Measure(step, self.key, self.text, "category", "answers", coding, options=options)

    def rule_problems(self, rule: AnswerTest) -> Iterator[Problem]:
        keys = [option.key for option in self.options]
        if rule.min is not None or rule.max is not None:
            yield Problem((), f"{self.key!r} is a choice, so test it with one_of, not min or max")
        for value in rule.values():
            if value not in keys:
                yield Problem(("one_of",), f"{self.key!r} has no option {value!r}; {suggestion(value, keys)}")

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if len(self.options) < 2:
            yield Problem(("options",), "a choice needs at least two options")
        if sum(option.other for option in self.options) > 1:
            yield Problem(("options",), "only one option can have a box to write in")


class ChoiceSpec(OptionsSpec, name="choice"):
    """One of several options."""

    label = "Single choice"

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return [AnswerRange(option.key) for option in self.options]

    def name_ranges(self, ranges: Sequence[AnswerRange]) -> str:
        texts = {option.key: option.text for option in self.options}
        return " or ".join(f"“{texts[str(each.sample)]}”" for each in ranges)


class DropdownSpec(ChoiceSpec, name="dropdown"):
    """One of many options, from a list that opens."""

    label = "Drop-down"


class MultipleSpec(OptionsSpec, name="multiple"):
    """Any number of options."""

    label = "Multiple choice"

    min_choices: int = Field(
        1,
        ge=1,
        le=300,
        title="Fewest to choose",
        description="An option that rules out the others is enough alone.",
    )
    max_choices: int | None = Field(
        None, ge=1, le=300, title="Most to choose", description="Empty means any number."
    )

    def measure(self, step: str) -> Measure:
        measure = super().measure(step)
        return replace(measure, kind="several", coding=f"{measure.coding}. Those chosen are joined with |")

    def rule_problems(self, rule: AnswerTest) -> Iterator[Problem]:
        if isinstance(rule, AnswerRule):
            yield Problem(("question",), f"{self.key!r} can have several answers, so it cannot sort testers")
        yield from super().rule_problems(rule)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        combinable = sum(not option.exclusive for option in self.options)
        if self.options and self.min_choices > min(self.max_choices or combinable, combinable):
            yield Problem(("min_choices",), "no tester could choose that many")


class RankingSpec(OptionsSpec, name="ranking"):
    """Options to put in order."""

    label = "Ranking"

    def measure(self, step: str) -> Measure:
        measure = super().measure(step)
        return replace(
            measure, kind="ranking", coding=f"{measure.coding}. Joined with |, the first place first"
        )

    def meaning(self) -> dict[str, Any]:
        return super().meaning() | {"the options": sorted(option.key for option in self.options)}

    def rule_problems(self, rule: AnswerTest) -> Iterator[Problem]:
        yield Problem(("question",), f"{self.key!r} is a ranking, which a rule cannot test")

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if any(option.other or option.exclusive for option in self.options):
            yield Problem(("options",), "the options of a ranking have no box and rule out nothing")
        if len(self.options) > _MOST_RANKED:
            yield Problem(("options",), f"a ranking can have at most {_MOST_RANKED} options")


class NumberSpec(QuestionSpec, name="number"):
    """A number that the tester types."""

    label = "Number"

    min: Number | None = Field(None, title="Lowest answer", description="Empty means no limit.")
    max: Number | None = Field(None, title="Highest answer", description="Empty means no limit.")
    whole: bool = Field(
        False, title="Whole numbers only", description="Use it for an age, or 34.5 falls between two bands."
    )

    def measure(self, step: str) -> Measure:
        return Measure(step, self.key, self.text, "number", "answers")

    def answer_ranges(self, rules: Sequence[AnswerRule]) -> list[AnswerRange]:
        return answer_ranges.of_numbers(rules, self.min, self.max, self.whole)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        yield from range_problems(self.min, self.max)


class FreeTextSpec(QuestionSpec, name="text"):
    """A comment in the tester's own words."""

    label = "Long text"

    max_length: int = Field(10_000, ge=1, le=50_000, description="In characters.")

    def measure(self, step: str) -> Measure:
        return Measure(step, self.key, self.text, "text", "answers")

    def rule_problems(self, rule: AnswerTest) -> Iterator[Problem]:
        yield Problem(("question",), f"{self.key!r} is free text, which a rule cannot test")


class ShortTextSpec(FreeTextSpec, name="short_text"):
    """A few words, on one line."""

    label = "Short text"

    max_length: int = Field(200, ge=1, le=2_000, description="In characters.")
